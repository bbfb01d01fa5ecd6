import { Composer, type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, Parser } from "yaml";
import type { Alias, CST, Node, YAMLError, YAMLMap } from "yaml";
import { quote, withoutKeys } from "../base/words.js";
import { FileError, type Place } from "./problems.js";
import { FILE_BYTES_MAX, tooLarge } from "./text-file.js";

const NESTING_MAX = 24;
/** Counted with every alias written out, so that a few lines cannot expand into gigabytes. */
const VALUES_MAX = 200_000;

/** A YAML value with its place in the file. Aliases and merge keys are already resolved. */
export type Tree = Place &
  (
    | { kind: "scalar"; value: unknown; source: string; cutByComment: boolean }
    | { kind: "list"; items: Tree[] }
    | { kind: "map"; entries: Entry[] }
  );

export interface Entry extends Place {
  key: string;
  value: Tree;
}

const TOO_DEEP = `the nesting is too deep: the limit is ${NESTING_MAX} levels.`;
const SYNTAX_CAUSES: Partial<Record<YAMLError["code"], string>> = {
  TAB_AS_INDENT: "this line is indented with a tab. YAML needs spaces.",
  BLOCK_AS_IMPLICIT_KEY: 'this is not valid YAML. Check the indentation, and put text that holds ": " in quotes.',
  MULTILINE_IMPLICIT_KEY: 'this is not valid YAML. Write "key: value", with a colon and a space.',
};

/** With `secret`, no message repeats any of the text. */
export function parseTree(text: string, file: string, secret: boolean): Tree {
  if (text.length > FILE_BYTES_MAX) throw tooLarge(file);
  return new TreeReader(file, secret).read(tidy(text));
}

/** Undoes what editors do to line ends, and what copying from a web page adds. Lines and columns do not move. */
function tidy(text: string): string {
  return text
    .replace(/^\ufeff+/, "")
    .replace(/\r\n?/g, "\n")
    .replace(/^[ \u00a0]+/gm, (indent) => " ".repeat(indent.length))
    .replace(/^( *(?:- )?[^\s:#"']+:| *-)\u00a0/gm, "$1 ")
    .replace(/^```\w* *$/gm, "");
}

class TreeReader {
  private readonly lines = new LineCounter();
  private readonly anchors = new Map<string, Node>();
  private readonly targets = new Map<Alias, Node | undefined>();
  private count = 0;

  constructor(
    private readonly file: string,
    private readonly secret: boolean,
  ) {}

  read(text: string): Tree {
    const tokens = [...new Parser(this.lines.addNewLine).parse(text)];
    for (const token of tokens) if (token.type === "document") this.checkNesting(token.value, 0);
    const documents = [...new Composer({ uniqueKeys: false }).compose(tokens, true, text.length)];
    for (const { errors } of documents) if (errors.length > 0) this.fail(errors[0].pos[0], this.causeOf(errors[0]));
    const [document, second] = documents.filter(hasContent);
    if (second) this.fail(second.range[0], 'a second document starts here. Remove the "---" or split the file.');
    return this.convert(document?.contents, 0, 0, false);
  }

  /** Before composing, which recurses without a bound. */
  private checkNesting(token: CST.Token | null | undefined, depth: number): void {
    if (!token || !("items" in token)) return;
    if (depth >= NESTING_MAX) this.fail(token.offset, TOO_DEEP);
    for (const item of token.items) {
      this.checkNesting(item.key, depth + 1);
      this.checkNesting(item.value, depth + 1);
    }
  }

  private causeOf(error: YAMLError): string {
    if (this.secret) return "this is not valid YAML. Put the value in single quotes, and double any ' in it.";
    return SYNTAX_CAUSES[error.code] ?? `this is not valid YAML: ${withoutKeys(error.message).slice(0, 200)}.`;
  }

  private convert(node: unknown, fallback: number, depth: number, aliased: boolean): Tree {
    const offset = isNode(node) && node.range ? node.range[0] : fallback;
    if (depth > NESTING_MAX) this.fail(offset, aliased ? `an alias refers to itself, or ${TOO_DEEP}` : TOO_DEEP);
    if (++this.count > VALUES_MAX) this.fail(offset, `aliases expand the file past its limit of ${VALUES_MAX} values.`);
    if (isAlias(node)) return this.convert(this.targetOf(node, offset), offset, depth, true);
    if (isNode(node) && node.anchor && !aliased) this.anchors.set(node.anchor, node);
    const place = this.placeOf(offset);
    if (isMap(node)) return { ...place, kind: "map", entries: this.entriesOf(node, offset, depth, aliased) };
    if (isSeq(node))
      return {
        ...place,
        kind: "list",
        items: node.items.map((item) => this.convert(item, offset, depth + 1, aliased)),
      };
    if (!isScalar(node)) return { ...place, kind: "scalar", value: null, source: "", cutByComment: false };
    if (this.secret && (node.tag ?? node.anchor)) this.fail(offset, "put this value in single quotes.");
    const cutByComment = node.type === "PLAIN" && node.comment !== undefined;
    return { ...place, kind: "scalar", value: node.value, source: node.source ?? "", cutByComment };
  }

  private targetOf(alias: Alias, offset: number): Node {
    if (!this.targets.has(alias)) this.targets.set(alias, this.anchors.get(alias.source));
    const cause = "a value that starts with * is an alias, and no anchor has this name. Put text in quotes.";
    return this.targets.get(alias) ?? this.fail(offset, cause);
  }

  private entriesOf(map: YAMLMap, offset: number, depth: number, aliased: boolean): Entry[] {
    const own = new Map<string, Entry>();
    const merged: Entry[] = [];
    for (const pair of map.items) {
      const at = isNode(pair.key) && pair.key.range ? pair.key.range[0] : offset;
      const name = this.convert(pair.key, at, depth + 1, aliased);
      if (name.kind !== "scalar") this.fail(at, "a key must be plain text.");
      const value = this.convert(pair.value, at, depth + 1, aliased);
      const key = name.source.trim().normalize("NFC");
      const first = own.get(key);
      if (first) this.fail(at, duplicateCause(this.secret ? "this key" : quote(key), first.line));
      if (key !== "<<") own.set(key, { ...this.placeOf(at), key, value });
      else
        for (const base of value.kind === "list" ? value.items : [value])
          merged.push(...(base.kind === "map" ? base.entries : this.fail(at, "<< merges only maps.")));
    }
    for (const entry of merged) if (!own.has(entry.key)) own.set(entry.key, entry);
    return [...own.values()];
  }

  private placeOf(offset: number): Place {
    const { line, col } = this.lines.linePos(offset);
    return { line: Math.max(1, line), column: Math.max(1, col) };
  }

  private fail(offset: number, message: string): never {
    throw new FileError([{ file: this.file, ...this.placeOf(offset), message }]);
  }
}

export function duplicateCause(subject: string, firstLine: number): string {
  return `${subject} is a duplicate: it is already on line ${firstLine}. Rename or remove one.`;
}

function hasContent({ contents }: Document.Parsed): boolean {
  return contents !== null && !(isScalar(contents) && contents.value === null);
}
