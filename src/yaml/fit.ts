import type { z } from "zod";
import { quote } from "../base/words.js";
import { fold, suggest } from "../base/spelling.js";
import { type Place } from "./problems.js";
import { duplicateCause, type Entry, type Tree } from "./tree.js";

export type YamlPath = readonly PropertyKey[];
type Schema = z.core.$ZodType;
type Definition = z.core.$ZodTypes["_zod"]["def"];

/** Hears where each value lies, under the schema's spelling of its path, and what is wrong with the keys. */
export interface FitListener {
  secret: boolean;
  found(path: YamlPath, place: Place, tree: Tree): void;
  refuse(place: Place, message: string): void;
}

const TRUTH = new Map(Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }));
const NUMBER = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)$/;
const KEY = /^[0-9a-f]{64}$/i;

/**
 * Turns a tree into the plain value that `schema` should judge, forgiving what has only one meaning: keys and
 * keywords in another letter case, a quoted number, `yes` for true, a name made of digits, one item for a list.
 */
export function fit(tree: Tree, schema: Schema | undefined, path: YamlPath, listener: FitListener): unknown {
  const definition = schema && choose(schema, tree);
  if (tree.kind === "map") return fitMap(tree.entries, definition, path, listener);
  if (tree.kind === "list") return fitList(tree.items, definition, path, listener);
  // Only free text can hold a " #". A keyword or a key that was cut short is refused as such.
  if (tree.cutByComment && listener.secret && definition?.type === "string" && !KEY.test(tree.source))
    listener.refuse(tree, 'a " #" starts a comment, which would cut this value short. Put the value in quotes.');
  if (tree.value === null && (tree.source === "" || !listener.secret)) return emptyOf(definition);
  if (definition?.type === "array") return fitList([tree], definition, path, listener);
  return fitScalar(tree.value, tree.source, definition);
}

function emptyOf(definition: Definition | undefined): unknown {
  if (definition?.type === "object" || definition?.type === "record") return {};
  if (definition?.type === "array") return [];
  return definition && definition.type !== "null" ? undefined : null;
}

function fitScalar(value: unknown, source: string, definition: Definition | undefined): unknown {
  switch (definition?.type) {
    case "string":
      return source;
    case "number":
      return typeof value === "string" && NUMBER.test(value.trim()) ? Number(value) : value;
    case "boolean":
      return TRUTH.get(fold(source)) ?? value;
    case "enum":
    case "literal":
      return keywordOf(source, definition) ?? value;
    default:
      return value;
  }
}

function fitList(items: Tree[], definition: Definition | undefined, path: YamlPath, listener: FitListener): unknown[] {
  return items.map((item, index) => {
    listener.found([...path, index], item, item);
    const inTuple = definition?.type === "tuple" ? (definition.items[index] ?? definition.rest) : undefined;
    return fit(
      item,
      definition?.type === "array" ? definition.element : (inTuple ?? undefined),
      [...path, index],
      listener,
    );
  });
}

function fitMap(entries: Entry[], definition: Definition | undefined, path: YamlPath, listener: FitListener): object {
  const shape = definition?.type === "object" ? definition.shape : {};
  const rest = restOf(definition);
  const known = new Map(Object.keys(shape).map((key) => [squash(key), key]));
  const seen = new Map<string, Entry>();
  const pairs: [string, unknown][] = [];
  for (const entry of entries) {
    // Such a key holds anchors, as in ESPHome and Docker Compose. The tree has resolved them.
    if (path.length === 0 && !rest && /^(?:\.|x-)/.test(entry.key)) continue;
    const keyword = known.get(squash(entry.key));
    const key = keyword ?? entry.key;
    const subject = listener.secret ? "this" : quote(entry.key);
    const first = seen.get(fold(key));
    seen.set(fold(key), entry);
    if (first) listener.refuse(entry, duplicateCause(subject, first.line));
    else if (key === "__proto__") listener.refuse(entry, `${subject} cannot be a key. Rename it.`);
    else if (definition?.type === "object" && !keyword && !rest)
      listener.refuse(entry, `${subject} is not a known key here. ${keyHint(entry.key, Object.keys(shape))}`);
    else {
      listener.found([...path, key], entry, entry.value);
      const value = fit(entry.value, keyword ? shape[keyword] : rest, [...path, key], listener);
      if (value !== undefined || !keyword) pairs.push([key, value]);
    }
  }
  return Object.fromEntries(pairs);
}

function keyHint(key: string, keys: string[]): string {
  return key.includes(":") ? "Put a space after the colon." : suggest(key, keys);
}

/** The schema of keys that are not listed, if any are allowed. */
function restOf(definition: Definition | undefined): Schema | undefined {
  if (definition?.type === "record") return definition.valueType;
  if (definition?.type !== "object" || definition.catchall?._zod.def.type === "never") return undefined;
  return definition.catchall;
}

/** `maxOn`, `max_on` and `MAX-ON` are one keyword. */
function squash(text: string): string {
  return fold(text).replace(/(?<=\w)[-_ ]+/g, "");
}

function keywordOf(source: string, definition: Definition): unknown {
  if (definition.type !== "enum" && definition.type !== "literal") return undefined;
  const values: unknown[] = definition.type === "enum" ? Object.values(definition.entries) : definition.values;
  return values.find((value) =>
    typeof value === "boolean" ? TRUTH.get(fold(source)) === value : squash(String(value)) === squash(source),
  );
}

/** Looks through wrappers and unions for the part of the schema that the tree is meant to be. */
function choose(schema: Schema, tree: Tree): Definition | undefined {
  const all = alternativesOf(schema);
  if (all.length === 1) return all[0];
  const ofType = (...types: string[]): Definition | undefined => all.find(({ type }) => types.includes(type));
  if (tree.kind === "list") return ofType("array", "tuple");
  if (tree.kind === "map") return all.find((one) => isTagged(one, tree.entries)) ?? widest(all, tree.entries);
  const { value, source } = tree;
  return (
    all.find((one) => keywordOf(source, one) !== undefined) ??
    (value === null ? ofType("null", "object", "record", "array") : undefined) ??
    (typeof value === "number" || NUMBER.test(source) ? ofType("number", "nan") : undefined) ??
    (TRUTH.has(fold(source)) ? ofType("boolean") : undefined) ??
    ofType("string")
  );
}

function alternativesOf(schema: Schema): Definition[] {
  const definition = schema._zod.def as Definition;
  if (definition.type === "union") return definition.options.flatMap(alternativesOf);
  if (definition.type === "lazy") return alternativesOf(definition.getter());
  if (definition.type === "pipe")
    return alternativesOf(definition.in._zod.def.type === "transform" ? definition.out : definition.in);
  if ("innerType" in definition) return alternativesOf(definition.innerType);
  return ["any", "unknown"].includes(definition.type) ? [] : [definition];
}

/** Whether the map holds the keyword that selects this alternative, as `driver: analog` does. */
function isTagged(definition: Definition, entries: Entry[]): boolean {
  if (definition.type !== "object") return false;
  return Object.entries(definition.shape).some(([key, schema]) => {
    const value = entries.find((entry) => squash(entry.key) === squash(key))?.value;
    return value?.kind === "scalar" && keywordOf(value.source, schema._zod.def as Definition) !== undefined;
  });
}

/** The alternative that knows most of the map's keys. */
function widest(all: Definition[], entries: Entry[]): Definition | undefined {
  const knownBy = (one: Definition): number => {
    const keys = one.type === "object" ? Object.keys(one.shape).map(squash) : [];
    return entries.filter((entry) => keys.includes(squash(entry.key))).length;
  };
  return all.filter(({ type }) => type === "object" || type === "record").sort((a, b) => knownBy(b) - knownBy(a))[0];
}
