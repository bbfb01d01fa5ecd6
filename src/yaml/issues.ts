import type { z } from "zod";
import { quote } from "../base/words.js";
import { suggest } from "../base/spelling.js";
import type { YamlPath } from "./fit.js";
import type { Tree } from "./tree.js";

type Issue = z.core.$ZodIssue;

/** Stands in for zod's own wording, so that a message which the schema's author wrote can be told from it. */
export const UNWORDED = "\0";

const TYPE_WORDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  tuple: "a list",
  object: 'a map of "key: value" lines',
  record: 'a map of "name: value" lines',
};

/** Replaces a failed union by the issues of the alternative that the value came closest to. */
export function flatten(issue: Issue): Issue[] {
  const nested = (issues: Issue[]): Issue[] =>
    issues.flatMap((inner) => flatten({ ...inner, path: [...issue.path, ...inner.path] }));
  if (issue.code === "invalid_key") return nested(issue.issues);
  if (issue.code !== "invalid_union") return [issue];
  const near = issue.errors.filter((issues) => !issues.some(isOtherShape)).sort((a, b) => a.length - b.length);
  return near.length > 0 ? nested(near[0]) : [issue];
}

function isOtherShape({ code, path }: Issue): boolean {
  return path.length === 0 && (code === "invalid_type" || code === "invalid_value" || code === "invalid_union");
}

/** Words an issue for someone who has never heard of the schema. `tree` is what they wrote there, if anything. */
export function describe(issue: Issue, tree: Tree | undefined, secret: boolean): string {
  const key = labelOf(issue.path);
  const written = tree?.kind === "scalar" && !secret ? tree.source : undefined;
  const isEmpty = tree?.kind === "scalar" && tree.value === null;
  if (issue.code === "custom" && issue.message !== UNWORDED) return issue.message;
  if (!tree) return `${key} is missing. Add it.`;
  if (isEmpty) return `${key} has no value. Give it one.`;
  if (issue.message !== UNWORDED) return issue.message;
  const choices = choicesOf(issue);
  if (written !== undefined && choices.words.length > 0 && choices.types.length === 0)
    return `${quote(written)} is not a choice for ${key}. ${suggest(written, choices.words)}`;
  const demand = demandOf(issue) ?? [...new Set([...choices.types, ...choices.words])].join(" or ");
  if (!demand) return `${key} is not valid here.`;
  const hint = /^\d+,\d+$/.test(written ?? "") ? " Write decimals with a point, and no thousands separator." : "";
  return `${key} must be ${demand}${written === undefined ? "" : `, not ${quote(written)}`}.${hint}`;
}

function labelOf(path: YamlPath): string {
  const key = path.findLast((part) => typeof part === "string");
  if (key === undefined) return "the file";
  return typeof path.at(-1) === "number" ? `an item of ${quote(key)}` : quote(key);
}

function choicesOf(issue: Issue): { types: string[]; words: string[] } {
  if (issue.code === "invalid_type") return { types: [TYPE_WORDS[issue.expected] ?? issue.expected], words: [] };
  if (issue.code === "invalid_value") return { types: [], words: issue.values.map(String) };
  if (issue.code !== "invalid_union") return { types: [], words: [] };
  const inner = issue.errors.flat().map(choicesOf);
  const tags = "options" in issue && Array.isArray(issue.options) ? issue.options.map(String) : [];
  return { types: inner.flatMap(({ types }) => types), words: [...tags, ...inner.flatMap(({ words }) => words)] };
}

function demandOf(issue: Issue): string | undefined {
  if (issue.code === "too_big") return sized(issue.origin, issue.inclusive ? "at most" : "below", issue.maximum);
  if (issue.code === "too_small") return sized(issue.origin, issue.inclusive ? "at least" : "above", issue.minimum);
  return undefined;
}

function sized(origin: string, relation: string, bound: number | bigint): string {
  if (origin === "array") return `a list of ${relation} ${bound}`;
  return origin === "string" ? `${relation} ${bound} characters long` : `${relation} ${bound}`;
}
