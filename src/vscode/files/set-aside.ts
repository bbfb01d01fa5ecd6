// A fleet file is read in stages, and an error in one ends the reading. An editor should mark those of the later stages
// too, so each faulty entry is blanked, in a copy, until the last stage is reached.
import { type Document, isMap, isNode, isPair, isScalar, isSeq, parseDocument } from "yaml";
import type { Problem } from "../../yaml/problems.js";

/** Only a file that lacks these cannot be mended by blanking. */
const STAND_INS: Record<string, string> = { version: "1", fleet: "unnamed" };

export interface SetAside {
  /** Every other line and column is where it was. */
  text: string;
  /** The keys that were blanked. A later problem that names one may be only a consequence. */
  keys: string[];
}

/** An unclosed quote or bracket is reported where the parser gives up, which is below it. */
const LINES_TRIED_MAX = 40;

const parsed = (text: string): Document => parseDocument(text, { uniqueKeys: false });

export function setAside(text: string, problems: Problem[]): SetAside {
  const document = parsed(text);
  if (document.errors.length > 0) return withoutBadLine(text, problems[0].line);
  const lineStarts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
  const keys: string[] = [];
  let rest = text;
  for (const { line, column, message } of problems) {
    const [, missing = ""] = /^"(\w+)" is missing/.exec(message) ?? [];
    const entry = entryAt(document.contents, lineStarts[line - 1] + column - 1);
    if (Object.hasOwn(STAND_INS, missing)) rest += `\n${missing}: ${STAND_INS[missing]}\n`;
    else if (entry) {
      rest = blank(rest, ...entry.span);
      keys.push(entry.key, ...(/Did you mean "(.+)"\?/.exec(message)?.slice(1) ?? []));
    }
  }
  return { text: rest, keys };
}

/** The nearest line at or above a syntax error without which there is none. */
function withoutBadLine(text: string, reported: number): SetAside {
  const lines = text.split("\n");
  for (let line = Math.min(reported, lines.length); line > Math.max(0, reported - LINES_TRIED_MAX); line--) {
    const rest = lines.with(line - 1, "").join("\n");
    if (parsed(rest).errors.length === 0) return { text: rest, keys: [lines[line - 1].split(":")[0].trim()] };
  }
  return { text, keys: [] };
}

/** The innermost `key: value` around a place. */
function entryAt(node: unknown, offset: number): { key: string; span: [number, number] } | undefined {
  for (const item of isMap(node) || isSeq(node) ? node.items : []) {
    const inner = entryAt(isPair(item) ? item.value : item, offset);
    if (inner) return inner;
    if (!isPair(item) || !isScalar(item.key) || !item.key.range) continue;
    const [from, to] = [item.key.range[0], (isNode(item.value) && item.value.range?.[1]) || item.key.range[1] + 1];
    if (offset >= from && offset <= to - 1) return { key: String(item.key.value), span: [from, to] };
  }
  return undefined;
}

/** Within braces, its comma goes with it. */
function blank(text: string, from: number, to: number): string {
  const end = to + (/^ *,/.exec(text.slice(to))?.[0].length ?? 0);
  return text.slice(0, from) + text.slice(from, end).replace(/[^\r\n]/g, " ") + text.slice(end);
}
