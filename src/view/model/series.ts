import { READINGS_MAX } from "../../protocol/base/limits.js";
import type { Column } from "./columns.js";
import { compareNames, isUnlisted } from "./words.js";

/** Past this many waits between two pulses, at least one was missed by all, and no line should bridge that. */
const GAP_WAITS = 1.5;

/** One sensor's readings on every device that has it. Null is a gap: a fault, or a member that was not heard. */
export interface SensorSeries {
  sensor: string;
  timesMs: number[];
  lines: { device: string; values: (number | null)[] }[];
}

export function seriesOf(columns: Column[]): SensorSeries[] {
  // The latest round has no readings until its replies are in.
  const over = columns.at(-1)?.lead.isClosed === false ? columns.slice(0, -1) : columns;
  const slots = over.flatMap((column, index): { atMs: number; cells?: Column["cells"] }[] => {
    const { atMs, lead } = column;
    const isLate = (over[index + 1]?.atMs ?? atMs) - atMs > GAP_WAITS * lead.waitMs;
    return isLate ? [column, { atMs: atMs + lead.waitMs }] : [column];
  });
  const sensors = new Map<string, Map<string, (number | null)[]>>();
  slots.forEach(({ cells }, slot) => {
    for (const [device, { round, index }] of cells ?? []) {
      for (const [sensor, value] of Object.entries(round.readings[index] ?? {})) {
        const lines = sensors.get(sensor) ?? new Map<string, (number | null)[]>();
        const values = lines.get(device) ?? slots.map(() => null);
        values[slot] = value;
        sensors.set(sensor, lines.set(device, values));
      }
    }
  });
  const timesMs = slots.map(({ atMs }) => atMs);
  const byName = <T>(map: Map<string, T>): [string, T][] => [...map].sort(([a], [b]) => compareNames(a, b));
  // An id stands for a sensor only until its name is known.
  const latest = [...(over.at(-1)?.cells.values() ?? [])].map(({ round, index }) => round.readings[index] ?? {});
  // What most devices measure comes first.
  return byName(sensors)
    .filter(([sensor]) => !isUnlisted(sensor) || latest.some((readings) => Object.hasOwn(readings, sensor)))
    .sort(([one, a], [other, b]) => Number(isUnlisted(one)) - Number(isUnlisted(other)) || b.size - a.size)
    .slice(0, READINGS_MAX)
    .map(([sensor, lines]) => ({
      sensor,
      timesMs,
      lines: byName(lines).map(([device, values]) => ({ device, values })),
    }));
}
