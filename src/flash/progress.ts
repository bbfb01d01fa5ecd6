/** How flashing tells the user what it is doing. */
export interface Progress {
  step(text: string): void;
  warn(text: string): void;
  /** A piece of the flashing tool's own output, with its progress bar. */
  output(text: string): void;
}
