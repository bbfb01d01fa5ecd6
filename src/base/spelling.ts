import { distance } from "fastest-levenshtein";
import { printable, quote } from "./words.js";

/** Comparing takes time by the product of the lengths, and no choice is this long. */
const TYPED_LENGTH_MAX = 60;
const CHOICES_SHOWN = 16;
const BEGUN_LENGTH_MIN = 3;

/** Two spellings with one fold are the same name: it ignores letter case and how accents are encoded. */
export function fold(text: string): string {
  return text.trim().normalize("NFC").toLowerCase();
}

/** The declared spelling of a name that is referred to. */
export function findName(wanted: string, names: Iterable<string>): string | undefined {
  const folded = fold(wanted);
  return [...names].find((name) => fold(name) === folded);
}

/** One wrong letter, or a swapped pair, or in a longer word one letter in four. */
function isSlip(typed: string, word: string, edits: number): boolean {
  const letters = (text: string): string => [...text].sort().join("");
  const length = Math.max(typed.length, word.length);
  return (
    edits < typed.length && (edits <= Math.max(1, length / 4) || (edits === 2 && letters(typed) === letters(word)))
  );
}

/** The way out after a word that is not among `choices`: `Did you mean "x"?`, or else the list. */
export function suggest(word: string, choices: Iterable<string>): string {
  const all = [...choices];
  const typed = fold(word).slice(0, TYPED_LENGTH_MAX);
  const [nearest] = all.map((text) => ({ text, edits: distance(typed, fold(text)) })).sort((a, b) => a.edits - b.edits);
  if (!nearest) return "None is defined.";
  const begun = all.filter((text) => typed.length >= BEGUN_LENGTH_MIN && fold(text).startsWith(typed));
  const meant = isSlip(typed, fold(nearest.text), nearest.edits) ? nearest.text : begun.length === 1 && begun[0];
  if (meant) return `Did you mean ${quote(meant)}?`;
  return `Choose from: ${printable(all.slice(0, CHOICES_SHOWN).join(", "))}${all.length > CHOICES_SHOWN ? ", ..." : "."}`;
}

/** Why a name is refused, with the way out. `what` says what it should have named. */
export function notAmong(wanted: string, names: string[], what: string): string {
  return `${quote(wanted)} is not ${what}. ${suggest(wanted, names)}`;
}
