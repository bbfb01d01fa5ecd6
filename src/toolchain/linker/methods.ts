// Whole-program facts about property names.
import type { Node, Procedure } from "./code.js";
import { FLAG, isCall, isSingleton, node, Op, walk, walkAll } from "./code.js";
import type { Image } from "./image.js";
import { fieldNamed, specNames, stringNamed } from "./image.js";
import type { Facts } from "./receivers.js";
import { websOf } from "./slots.js";
import type { IsFixed } from "./temporaries.js";

/** "prototype", among the runtime's own strings. */
const PROTOTYPE = 52;

function countStrings({ procedures }: Image): Map<number, number> {
  const counts = new Map<number, number>();
  for (const procedure of procedures.values())
    walkAll(procedure, ({ op, n }) => op === Op.AsciiString && counts.set(n, (counts.get(n) ?? 0) + 1));
  return counts;
}

/** `Class.prototype.name = method`. */
export function isMethodDefinition({ op, args: [owner, , method] }: Node): boolean {
  if (op !== Op.IndexSet || method.op !== Op.Function) return false;
  return owner.op === Op.BuiltInField && owner.n === PROTOTYPE && owner.args[0].op === Op.Function;
}

/** For each property that is read only to be called, the call. The stock compiler may park it in a local first. */
function callsByCallee(procedure: Procedure): Map<Node, Node> {
  const calls = new Map(procedure.body.filter(isCall).map((call) => [call.args[0], call]));
  if (procedure.tryFrames > 0 || ![...calls.keys()].some(({ op }) => op === Op.Local)) return calls;
  for (const { stores, reads, isInitial } of websOf(procedure)) {
    const call = reads.length === 1 && stores.length === 1 && !isInitial ? calls.get(reads[0]) : undefined;
    if (call && stores[0].op === Op.StoreLocal) calls.set(stores[0].args[0], call);
  }
  return calls;
}

/** Names that belong to one method of Systole's and to nothing else in the program, even behind an interface. */
function uniqueNames(image: Image, definitions: Node[]): [name: number, method: number][] {
  const strings = countStrings(image);
  const clientMembers = specNames(image);
  return definitions
    .filter(
      ({ args: [, name] }) => name.op === Op.AsciiString && strings.get(name.n) === 1 && !clientMembers.has(name.n),
    )
    .filter(({ args: [, , method] }) => image.procedures.get(method.n)?.origin === "systole")
    .map(({ args: [, name, method] }) => [name.n, method.n]);
}

/**
 * Turns a method into a plain function, if every read of it is known and is a call.
 * That saves its entry in the prototype, which is on the heap, and lets it be inlined.
 */
export function devirtualise(image: Image, { tags, sealed }: Facts): void {
  const procedures = [...image.procedures.values()];
  const methodAt = (index: number): Procedure => image.procedures.get(index) as Procedure;
  const definitions = procedures.flatMap(({ body }) => body).filter(isMethodDefinition);
  const unique = uniqueNames(image, definitions);
  const methods = new Map([...tags, ...unique]);
  const known = [...sealed, ...unique.map(([, method]) => method)];
  const plain = new Set(known.filter((method) => methodAt(method).flags === FLAG.needsThis));

  const reads: [read: Node, method: number, call: Node | undefined][] = [];
  for (const procedure of procedures) {
    const calls = callsByCallee(procedure);
    walkAll(procedure, (read) => {
      const assigned = read.op === Op.AsciiString ? tags.get(read.n) : undefined;
      if (assigned !== undefined) {
        plain.delete(assigned);
        Object.assign(read, stringNamed(methodAt(assigned).name));
      }
      const method = read.op === Op.AsciiField ? methods.get(read.n) : undefined;
      if (method === undefined) return;
      const call = calls.get(read);
      reads.push([read, method, call]);
      if (!call || call.op === Op.Call8) plain.delete(method);
    });
  }
  for (const [read, method, call] of reads) {
    const isPlain = call && plain.has(method);
    Object.assign(read, isPlain ? read.args[0] : fieldNamed(methodAt(method).name));
    if (isPlain) Object.assign(call, node(call.op + 1, 0, [node(Op.Function, method), ...call.args]));
  }
  for (const method of plain) methodAt(method).flags = 0;
  const dropped = new Set(definitions.filter(({ args: [, , method] }) => plain.has(method.n)));
  for (const procedure of procedures) procedure.body = procedure.body.filter((statement) => !dropped.has(statement));
}

/** A field is fixed if the only code that names it for a write is a constructor, on its own object. */
export function fixedFields(image: Image): IsFixed {
  const strings = countStrings(image);
  const inConstructors = new Map<number, number>();
  for (const { body, flags } of image.procedures.values()) {
    for (const statement of flags & FLAG.isConstructor ? body : []) {
      const [owner, name] = statement.args;
      const isOwn = statement.op === Op.IndexSet && (owner.op === Op.Local || owner.op === Op.Shared) && owner.n === 0;
      if (isOwn)
        walk(name, ({ op, n }) => op === Op.AsciiString && inConstructors.set(n, (inConstructors.get(n) ?? 0) + 1));
    }
  }
  return (read) =>
    isSingleton(read) ||
    (read.op === Op.AsciiField && inConstructors.has(read.n) && inConstructors.get(read.n) === strings.get(read.n));
}
