/** Simulated time counts from 0, so anything past the year 2001 is a host's clock. */
const UNIX_MS_MIN = 1e12;
const NAMES_SHOWN_MAX = 4;

/** Puts d2 before d10. */
export const compareNames = new Intl.Collator("en", { numeric: true }).compare;

export function listNames(names: string[]): string {
  const sorted = names.toSorted(compareNames);
  const rest = sorted.length > NAMES_SHOWN_MAX ? sorted.splice(NAMES_SHOWN_MAX - 1) : [];
  const last = rest.length > 0 ? `${rest.length} more` : (sorted.pop() ?? "");
  return sorted.length > 0 ? `${sorted.join(", ")} and ${last}` : last;
}

export function isUnixTime(ms: number): boolean {
  return ms >= UNIX_MS_MIN;
}

/** The local time of day for a host's clock, and `m:ss` or `h:mm:ss` for a simulation's. */
export function formatTime(ms: number, decimals = 0): string {
  const two = (value: number): string => String(value).padStart(2, "0");
  const fraction = decimals > 0 ? `.${String(1000 + (Math.floor(ms) % 1000)).slice(1, 1 + decimals)}` : "";
  const date = new Date(ms);
  if (isUnixTime(ms)) return `${two(date.getHours())}:${two(date.getMinutes())}:${two(date.getSeconds())}${fraction}`;
  const hours = Math.floor(ms / 3_600_000);
  const minutes = hours > 0 ? `${hours}:${two(date.getUTCMinutes())}` : date.getUTCMinutes();
  return `${minutes}:${two(date.getUTCSeconds())}${fraction}`;
}

/** A 32-bit float prints with noise in its last digits. Null is a fault. */
export function formatReading(value: number | null, unit = ""): string {
  if (value === null) return "fault";
  return `${Math.abs(value) >= 1000 ? Math.round(value) : Number(value.toPrecision(3))} ${unit}`.trim();
}

export function formatShare(share: number): string {
  return `${Math.round(share * 1000) / 10}%`;
}

/** A sensor whose name nobody has told is known by its id. */
export function isUnlisted(sensor: string): boolean {
  return /^#[0-9a-f]{8}$/.test(sensor);
}

export function sensorLabel(sensor: string): string {
  return isUnlisted(sensor) ? "unlisted sensor" : sensor;
}

/** These checks are named for what should hold, which reads as a denial beside the error itself. */
const PROGRAM_CHECK = /^(?:No error in a program: |No panic, and no oversized datagram: (?=.* panicked: ))/;

export function isOfProgram(violation: string): boolean {
  return PROGRAM_CHECK.test(violation);
}

export function violationText(violation: string): string {
  return violation.replace(PROGRAM_CHECK, "");
}
