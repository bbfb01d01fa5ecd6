const UNIT_MS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const SPELLINGS: Record<string, string[]> = {
  d: ["day"],
  h: ["hr", "hour"],
  m: ["min", "minute"],
  s: ["sec", "second"],
  ms: ["msec", "millisec", "millisecond"],
};
const TEXT_LENGTH_MAX = 400;

function unitMs(word: string): number {
  const isSpelt = (unit: string): boolean => SPELLINGS[unit].some((one) => word === one || word === `${one}s`);
  return UNIT_MS[Object.keys(UNIT_MS).find((unit) => unit === word || isSpelt(unit)) ?? ""] ?? NaN;
}

/** Each part must have a smaller unit than the one before: `5m5m` is a slip. */
function sumOfParts(text: string): number {
  let [sum, lastMs, rest] = [0, Infinity, text];
  do {
    const [part, count, word] = /^(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)[\s,]*(?:and\s+)?/.exec(rest) ?? [];
    if (!part || !(unitMs(word) < lastMs)) return NaN;
    lastMs = unitMs(word);
    sum += Number(count) * lastMs;
    rest = rest.slice(part.length);
  } while (rest !== "");
  return sum;
}

/**
 * Reads `250ms`, `1.5 S`, `10min`, `2 hours`, `1h30m` or `00:05:00` as milliseconds. A bare number has no unit, and
 * `05:00` may be hours or minutes, so neither is a time.
 */
export function parseDuration(written: string): number | undefined {
  if (written.length > TEXT_LENGTH_MAX) return undefined;
  const text = written.trim().toLowerCase();
  const ms = sumOfParts(text.replace(/^(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$/, "$1h$2m$3s"));
  return Number.isFinite(ms * 1000) ? Math.round(ms * 1000) / 1000 : undefined;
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
