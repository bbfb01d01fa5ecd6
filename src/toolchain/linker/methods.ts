// Finds the methods that can become plain functions. That saves an entry in a prototype, which is on the heap, and
// lets them be inlined.
import type { Analysis } from "./analysis/analyse.js";
import { classOf } from "./analysis/definitions.js";
import type { Access, Activation } from "./analysis/values.js";
import { Kind } from "./analysis/values.js";
import { remember } from "./analysis/world.js";
import type { Node, Procedure } from "./code.js";
import { depthOf, FLAG, isCall, isField, Op, STACK_VALUES_MAX } from "./code.js";
import { websOf } from "./slots.js";

export interface Methods {
  /** They take `this` as their first argument from now on. */
  plain: Set<number>;
  /** The function that each read of such a method gives. */
  reads: Map<Node, number>;
  /** The function that each call of one means. */
  calls: Map<Node, number>;
}

/** For each property that is read only to be called, the call. The stock compiler may park it in a local first. */
function callsByCallee(procedure: Procedure): Map<Node, Node> {
  const calls = new Map(procedure.body.filter(isCall).map((call) => [call.args[0], call]));
  const isParked = ({ op }: Node): boolean => op === Op.Local;
  if (procedure.tryFrames > 0 || ![...calls.keys()].some(isParked)) return calls;
  for (const { stores, reads, isInitial } of websOf(procedure)) {
    const call = reads.length === 1 && stores.length === 1 && !isInitial ? calls.get(reads[0]) : undefined;
    if (call && stores[0].op === Op.StoreLocal) calls.set(stores[0].args[0], call);
  }
  return calls;
}

/** A method is plain if every read that can give it gives nothing else, and is called at once. */
export function findMethods({ world, definitions }: Analysis): Methods {
  const methods: Methods = { plain: new Set(), reads: new Map(), calls: new Map() };
  const known = new Map<Procedure, Map<Node, Node>>();
  const callOf = ({ node, activation: { procedure } }: Access, method: Activation): Node | undefined => {
    const isSure = world.valuesOf(node).every((value) => value.kind === Kind.Function && value.activation === method);
    const call =
      isSure && isField(node) ? remember(known, procedure, () => callsByCallee(procedure)).get(node) : undefined;
    return call && call.op !== Op.Call8 && depthOf(call) < STACK_VALUES_MAX - 1 ? call : undefined;
  };
  const references = new Map<number, number>();
  for (const { op, n } of [...world.results.keys(), ...[...definitions.keys()].map(({ args }) => args[2])])
    if (op === Op.Function) references.set(n, (references.get(n) ?? 0) + 1);

  for (const [{ args }, holder] of definitions) {
    const method = world.functionAt(args[2].n);
    const { origin, flags } = method.procedure;
    if (classOf(args[0]) === undefined || holder.isReflected || references.get(method.index) !== 1) continue;
    if (origin === "user" || (flags & ~FLAG.hasRest) !== FLAG.needsThis) continue;
    const calls = [...method.binders].map((read) => [read.node, callOf(read, method)]);
    if (calls.some(([, call]) => !call)) continue;
    methods.plain.add(method.index);
    for (const [read, call] of calls as Node[][]) {
      methods.reads.set(read, method.index);
      methods.calls.set(call, method.index);
    }
  }
  return methods;
}
