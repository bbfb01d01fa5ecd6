import { dirname } from "node:path";
import { stringify } from "yaml";
import { listBoards } from "../../fleet/hardware/boards.js";
import { MEMBERS_MAX } from "../../protocol/base/limits.js";
import { type Cursor, cursorAt, isMarker } from "./cursor.js";
import { choicesOf, type JsonSchema, schemasAt, valueAt } from "./json-schema.js";
import { type FileKind, jsonSchemaOf } from "./kinds.js";

/** A scenario's keys that take a device's name. */
const DEVICE_KEYS = new Set(
  "crash start reboot halt freeze partition cut readdress sensor add remove leave cede interest send request release want device by to".split(
    " ",
  ),
);

/** Keys that refer to an entry of a top-level map. */
const REFERENCES = new Map([
  ["kind", "kinds"],
  ["floor", "floors"],
  ["subscription", "subscriptions"],
]);

export interface Suggestion {
  label: string;
  /** What replaces the text from `start` to `end`. */
  insert: string;
  start: number;
  end: number;
  isKey: boolean;
  help?: string;
}

/** The keys and values that may be written at `offset`. */
export function suggestionsAt(kind: FileKind, path: string, text: string, offset: number): Suggestion[] {
  const cursor = cursorAt(text, offset);
  if (!cursor) return [];
  const { start, end, hasColon } = cursor;
  const schemas = schemasAt(jsonSchemaOf(kind), cursor.value, cursor.path);
  // After a list's dash, a word may become a value or a map's first key.
  const mayBeKey = cursor.isKey || typeof cursor.path.at(-1) === "number";
  const keys = (mayBeKey ? keysOf(schemas, cursor) : []).map(([label, { description }]) => {
    return { label, insert: hasColon ? label : `${label}: `, isKey: true, help: description };
  });
  const fixed = schemas.flatMap((schema) => [...choicesOf(schema), ...(schema.examples ?? [])]);
  const values = (cursor.isKey ? [] : [...fixed, ...namesFor(kind, path, cursor)]).map((value) => {
    // As an item of a flow list, so that a name is quoted wherever it could be misread.
    const insert = stringify([value], { collectionStyle: "flow", flowCollectionPadding: false }).trim().slice(1, -1);
    return { label: String(value), insert, isKey: false };
  });
  const distinct = new Map([...keys, ...values].map((item) => [item.insert, { ...item, start, end }]));
  return [...distinct.values()];
}

function keysOf(schemas: JsonSchema[], cursor: Cursor): [string, JsonSchema][] {
  const written = keysIn(valueAt(cursor.value, cursor.path));
  const entries = schemas.flatMap((schema) => Object.entries(schema.properties ?? {}));
  return entries.filter(([key, schema]) => !written.includes(key) && !schema.not);
}

/** Names that the file itself, or the project, defines. */
function namesFor(kind: FileKind, file: string, { path, value }: Cursor): string[] {
  const key = String(path.findLast((step) => typeof step === "string"));
  const section = REFERENCES.get(key);
  if (section && path.length > 1) return keysIn(valueAt(value, [section]));
  if (kind === "fleet" && key === "board") return [...listBoards(dirname(file)).keys()];
  if (kind === "fleet" && key === "voters") return [...devicesIn(value), ...namesIn(valueAt(value, ["hosts"]))];
  if (key === "voters" || key === "members" || (key === "topology" && path.length > 1)) return devicesIn(value);
  if (path[0] !== "events" || !DEVICE_KEYS.has(key)) return [];
  return [...devicesIn(value), "possessor", "holder", ...(["crash", "start", "cut"].includes(key) ? ["all"] : [])];
}

function devicesIn(document: unknown): string[] {
  const devices = valueAt(document, ["devices"]);
  if (typeof devices !== "number") return [...namesIn(devices), ...keysIn(devices)];
  return Array.from({ length: Math.min(devices, MEMBERS_MAX) }, (_, index) => `d${index + 1}`);
}

function namesIn(list: unknown): string[] {
  const names: unknown[] = Array.isArray(list) ? list.map((entry) => entry?.name ?? entry) : [];
  return names.filter((name): name is string => typeof name === "string" && !isMarker(name));
}

function keysIn(map: unknown): string[] {
  return map && typeof map === "object" && !Array.isArray(map) ? Object.keys(map) : [];
}
