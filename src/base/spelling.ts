import { distance } from "fastest-levenshtein";
import { printable, quote } from "./words.js";

/** Comparing takes time by the product of the lengths, and no choice is this long. */
const TYPED_LENGTH_MAX = 60;
const CHOICES_SHOWN = 16;

/** Two spellings with one fold are the same name: it ignores letter case and how accents are encoded. */
export function fold(text: string): string {
  return text.trim().normalize("NFC").toLowerCase();
}

/** The declared spelling of a name that is referred to. */
export function findName(wanted: string, names: Iterable<string>): string | undefined {
  const folded = fold(wanted);
  return [...names].find((name) => fold(name) === folded);
}

/** The way out after a word that is not among `choices`: `Did you mean "x"?`, or else the list. */
export function suggest(word: string, choices: Iterable<string>): string {
  const all = [...choices];
  const typed = fold(word).slice(0, TYPED_LENGTH_MAX);
  const [nearest] = all.map((text) => ({ text, edits: distance(typed, fold(text)) })).sort((a, b) => a.edits - b.edits);
  if (!nearest) return "None is defined.";
  if (nearest.edits <= Math.max(2, typed.length / 3) && nearest.edits < typed.length)
    return `Did you mean ${quote(nearest.text)}?`;
  return `Choose from: ${printable(all.slice(0, CHOICES_SHOWN).join(", "))}${all.length > CHOICES_SHOWN ? ", ..." : "."}`;
}

/** Why a name is refused, with the way out. `what` says what it should have named. */
export function notAmong(wanted: string, names: string[], what: string): string {
  return `${quote(wanted)} is not ${what}. ${suggest(wanted, names)}`;
}
