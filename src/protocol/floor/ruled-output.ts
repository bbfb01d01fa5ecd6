import type { OutputConfig, OutputHome } from "./output.js";
import { Output, Time } from "./output.js";
import { SWITCH_MS } from "./rules.js";

export interface RuledOutputConfig extends OutputConfig {
  /** A run lasts this long, though the wish ends. */
  minOnMs?: number;
  /** Among those that wait for its floor, the higher is served first. */
  priority?: number;
  /** Outputs of this device that it is never on with, each with the least time between the two. They list it too. */
  interlocks?: { name: string; deadMs: number }[];
}

/** An output with a least run, a priority or interlocks. */
export class RuledOutput extends Output {
  readonly priority: number | undefined;
  /** When it last switched. At a start it has just been switched off. */
  private switchedAtMs: number;
  private isWanted = false;

  /** `siblings` will hold all the device's outputs. */
  constructor(
    home: OutputHome,
    private readonly config: RuledOutputConfig,
    onSwitch: (on: boolean) => void,
    private readonly siblings: RuledOutput[],
  ) {
    super(home, config, onSwitch);
    this.priority = config.priority;
    this.switchedAtMs = home.member.context.nowMs;
  }

  override want(on: boolean): void {
    const minOnMs = this.config.minOnMs;
    this.isWanted = on;
    // A wish against it shows that the program lives, so the run goes on as if wished for, up to its least time.
    const untilMs = on ? Infinity : this.on && minOnMs !== undefined ? this.switchedAtMs + minOnMs : 0;
    this.times[Time.WishUntil] = Math.min(this.lapsesAtMs(), untilMs);
    this.poll();
  }

  override freeAtMs(): number {
    let atMs = this.times[Time.RestUntil];
    for (const lock of this.config.interlocks || [])
      for (const other of this.siblings)
        if (other.name === lock.name)
          atMs = Math.max(atMs, other.on ? Infinity : other.switchedAtMs + lock.deadMs + SWITCH_MS);
    return atMs;
  }

  override noteSwitch(): void {
    this.switchedAtMs = this.carrier.context.nowMs;
    // A run that was cut short is not taken up again against the wish.
    if (!this.isWanted) this.times[Time.WishUntil] = 0;
    this.carrier.readings.setOutput(this.id, this.on);
  }
}
