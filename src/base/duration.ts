const UNIT_MS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** Reads `250ms`, `2s`, `1.5 S`, `5m`, `1h` or `25d` as milliseconds. A bare number has no unit, so it is no time. */
export function parseDuration(text: string): number | undefined {
  const match = /^(\d+(?:\.\d+)?|\.\d+)\s*(ms|s|m|h|d)$/.exec(text.trim().toLowerCase());
  const ms = match ? Math.round(Number(match[1]) * UNIT_MS[match[2]] * 1000) / 1000 : NaN;
  return Number.isFinite(ms) ? ms : undefined;
}

/** Writes a time in the largest unit that keeps it whole. */
export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(UNIT_MS).find(([, size]) => ms >= size && ms % size === 0) ?? ["ms", 1];
  return `${ms / size}${unit}`;
}

/** A time in one unit, rounded down, for a person to read. */
export function roughly(ms: number): string {
  const unit = ["d", "h", "m"].find((larger) => ms >= 2 * UNIT_MS[larger]) ?? "s";
  return `${Math.floor(ms / UNIT_MS[unit])}${unit}`;
}
