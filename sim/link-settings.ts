export interface LinkSettings {
  loss: number;
  delayMs: number;
  jitterMs: number;
  duplicate: number;
}
