import { idOfName } from "../../host/names.js";
import { quote } from "../../base/words.js";
import { findName, fold, notAmong } from "../../base/spelling.js";
import type { YamlFile, YamlPath } from "../../yaml/file.js";
import { duplicateCause } from "../../yaml/tree.js";

/** A value with the path where it is written, which for a device may be in its kind. */
export interface Located<T> {
  value: T;
  path: YamlPath;
}

/** Reports names that a reader, or the wire, could not tell apart. */
export function checkDistinct(file: YamlFile, names: Located<string>[]): void {
  const byFold = new Map<string, Located<string>>();
  const byId = new Map<number, string>();
  for (const name of names) {
    const id = idOfName(name.value);
    const twin = byFold.get(fold(name.value));
    const rival = byId.get(id);
    if (twin) file.report(name.path, duplicateCause(quote(name.value), file.placeOf(twin.path).line));
    else if (rival !== undefined)
      file.report(
        name.path,
        `${quote(name.value)} and ${quote(rival)} happen to have the same id on the wire. Rename one.`,
      );
    byFold.set(fold(name.value), twin ?? name);
    byId.set(id, name.value);
  }
}

/** The declared spelling of the name that `reference` means. If there is none, it reports that. */
export function lookUp(file: YamlFile, reference: Located<string>, names: string[], what: string): string | undefined {
  const name = findName(reference.value, names);
  if (name === undefined) file.report(reference.path, notAmong(reference.value, names, what));
  return name;
}

export function locateAll<T>(values: T[], path: YamlPath): Located<T>[] {
  return values.map((value, index) => ({ value, path: [...path, index] }));
}

export function locateKeys(record: object, path: YamlPath): Located<string>[] {
  return Object.keys(record).map((value) => ({ value, path: [...path, value] }));
}
