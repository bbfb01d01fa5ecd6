import { isMap, isScalar, isSeq, parseDocument } from "yaml";
import type { Path } from "./json-schema.js";

/** Stands for the word being typed, so that the parser itself says where that is. */
const MARKER = "systolecursormarker";

export interface Cursor {
  /** Of the map that gets the key, or of the value. */
  path: Path;
  isKey: boolean;
  /** The document, as far as it can be read. */
  value: unknown;
  /** Where the word under the cursor starts and ends. */
  start: number;
  end: number;
  hasColon: boolean;
}

/** Undefined in a comment, or where the text is too broken to tell. */
export function cursorAt(text: string, offset: number): Cursor | undefined {
  const lineStart = text.slice(0, offset).lastIndexOf("\n") + 1;
  const before = text.slice(lineStart, offset);
  const typed = (before.split(/[^\p{L}\p{N}_.-]/u).at(-1) ?? "").replace(/^[.-]+/, "");
  const lead = before.slice(0, before.length - typed.length);
  const start = offset - typed.length;
  const end = offset + (/^[\p{L}\p{N}_.-]*/u.exec(text.slice(offset))?.[0].length ?? 0);
  const hasColon = /^ *:/.test(text.slice(end));
  // A word alone on its line would otherwise be read as more of the value above it.
  const marked = /^ *$/.test(lead) && !hasColon ? `${MARKER}: ` : MARKER;
  try {
    const document = parseDocument(text.slice(0, start) + marked + text.slice(end), {
      uniqueKeys: false,
      logLevel: "silent",
    });
    const place = findMarker(document.contents, []);
    return place && { ...place, value: document.toJS(), start, end, hasColon };
  } catch {
    return undefined;
  }
}

function findMarker(node: unknown, path: Path): { path: Path; isKey: boolean } | undefined {
  if (isScalar(node)) return node.value === MARKER ? { path, isKey: false } : undefined;
  if (isSeq(node)) return node.items.map((item, index) => findMarker(item, [...path, index])).find(Boolean);
  if (!isMap(node)) return undefined;
  return node.items
    .map(({ key, value }) => {
      const name = String(isScalar(key) ? key.value : "");
      return name === MARKER ? { path, isKey: true } : findMarker(value, [...path, name]);
    })
    .find(Boolean);
}

export function isMarker(word: unknown): boolean {
  return word === MARKER;
}
