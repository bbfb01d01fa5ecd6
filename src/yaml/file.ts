import type { z } from "zod";
import { fit, type YamlPath } from "./fit.js";
import { describe, flatten, UNWORDED } from "./issues.js";
import { FileError, type Place, type Problem } from "./problems.js";
import { readText } from "./text-file.js";
import { parseTree, type Tree } from "./tree.js";

export type { YamlPath };

export interface YamlOptions {
  /** The file holds secrets: no message repeats its text, and a value that a comment may have cut is refused. */
  secret?: boolean;
}

/**
 * A YAML file that a person wrote. `decode` checks it against a zod schema; after that, the caller's own checks
 * `report` by path, and `check` throws all that was found as one `FileError`.
 */
export class YamlFile {
  /** What is doubtful, and no reason to refuse the file. */
  readonly warnings: Problem[] = [];
  private readonly tree: Tree;
  private readonly secret: boolean;
  private readonly found = new Map<string, { place: Place; tree: Tree }>();
  private readonly problems: Problem[] = [];

  /** `name` is what messages call the file. Throws `FileError` for bad syntax, or past a limit. */
  constructor(
    readonly text: string,
    readonly name: string,
    { secret = false }: YamlOptions = {},
  ) {
    this.secret = secret;
    this.tree = parseTree(text, name, secret);
  }

  static read(path: string, options?: YamlOptions): YamlFile {
    return new YamlFile(readText(path), path, options);
  }

  /** The file's value. A key that the schema does not list is an error, unless the object has a `catchall`. */
  decode<Schema extends z.ZodType>(schema: Schema): z.output<Schema> {
    if (this.tree.kind === "scalar" && this.tree.value === null) this.fail([], "the file is empty.");
    this.found.set(keyOf([]), { place: this.tree, tree: this.tree });
    const value = fit(this.tree, schema, [], {
      secret: this.secret,
      found: (path, place, tree) => this.found.set(keyOf(path), { place, tree }),
      refuse: (place, message) => this.reportAt(place, message),
    });
    const hasBadKeys = this.problems.length > 0;
    const result = schema.safeParse(value, { error: () => UNWORDED });
    for (const issue of result.error?.issues.flatMap(flatten) ?? []) {
      const tree = this.found.get(keyOf(issue.path))?.tree;
      // A missing key is most likely the misspelt one.
      if (tree || !hasBadKeys) this.report(issue.path, describe(issue, tree, this.secret));
    }
    this.check();
    return result.data as z.output<Schema>;
  }

  /** Where a decoded value is written, or else the nearest value around it. */
  placeOf(path: YamlPath): Place {
    const place = this.found.get(keyOf(path))?.place;
    if (place) return { line: place.line, column: place.column };
    return path.length > 0 ? this.placeOf(path.slice(0, -1)) : { line: 1, column: 1 };
  }

  /** Notes a problem and goes on. The message gives the cause and the way out. */
  report(path: YamlPath, message: string): void {
    this.reportAt(this.placeOf(path), message);
  }

  /** Devices of one kind share their lines, and each line is warned of once. */
  warn(path: YamlPath, message: string): void {
    const place = this.placeOf(path);
    if (!this.warnings.some((known) => known.line === place.line && known.message === message))
      this.warnings.push({ file: this.name, ...place, message });
  }

  check(): void {
    if (this.problems.length > 0) throw new FileError(this.problems);
  }

  /** Reports a problem and stops. */
  fail(path: YamlPath, message: string): never {
    this.report(path, message);
    throw new FileError(this.problems);
  }

  private reportAt({ line, column }: Place, message: string): void {
    this.problems.push({ file: this.name, line, column, message });
  }
}

function keyOf(path: YamlPath): string {
  return path.map(String).join("\0");
}
