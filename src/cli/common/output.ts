import { printable } from "../../base/words.js";

/** Names and bodies come from the network, so no control character of theirs reaches the terminal. */
export function print(line = ""): void {
  console.log(printable(line));
}

export function warn(line: string): void {
  console.error(printable(line));
}

/** One line. Its `\u` escapes are JSON's own, so the value stays the same. */
export function printJson(value: unknown): void {
  print(JSON.stringify(value));
}

export function printTable(rows: string[][]): void {
  const cells = rows.map((row) => row.map(printable));
  const widths = cells[0].map((_, column) => Math.max(...cells.map((row) => [...row[column]].length)));
  const pad = (cell: string, column: number): string => cell + " ".repeat(widths[column] - [...cell].length);
  for (const row of cells) console.log(row.map(pad).join("  ").trimEnd());
}

/** As in `soil 31.5, pump on`. */
export function formatValues(values: Record<string, number | boolean | string | null>, wordForNull: string): string {
  const wordFor = (value: number | boolean | string | null): string =>
    typeof value === "boolean" ? (value ? "on" : "off") : String(value ?? wordForNull);
  return Object.entries(values)
    .map(([name, value]) => `${name} ${wordFor(value)}`)
    .join(", ");
}
