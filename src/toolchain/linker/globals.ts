// Globals that nothing reads, or that only ever hold one literal. Each costs 8 bytes of heap.
import type { Node, Procedure } from "./code.js";
import { copyOf, isOpen, isSingleton, Op, Trait, walkAll } from "./code.js";
import { checksOf, isLiteral } from "./effects.js";
import { sizeOf } from "./encoding.js";
import type { Image } from "./image.js";
import { watchedGlobals } from "./image.js";

/** No longer than the read of a global with a long number. */
const LITERAL_BYTES_MAX = 3;

/** It gives the functions that changed. */
export function simplifyGlobals(image: Image): Procedure[] {
  const procedures = [...image.procedures.values()];
  const changed = new Set<Procedure>();
  const stored = new Map<number, Node | undefined>();
  for (const { body } of procedures)
    for (const { op, n, args } of body) if (op === Op.StoreGlobal) stored.set(n, stored.has(n) ? undefined : args[0]);
  const read = new Set(watchedGlobals(image));
  for (const procedure of procedures)
    walkAll(procedure, (part) => {
      if (part.op !== Op.Global) return;
      // A stable read comes after the one store.
      const value =
        part.traits & Trait.Stable && procedure.origin !== "user" && !isSingleton(part) && stored.get(part.n);
      if (value && isLiteral(value) && sizeOf(value) <= LITERAL_BYTES_MAX) {
        Object.assign(part, copyOf(value));
        changed.add(procedure);
      }
      if (part.op === Op.Global) read.add(part.n);
    });
  const isIdle = ({ op, n }: Node): boolean => op === Op.StoreGlobal && !read.has(n);
  for (const procedure of procedures.filter(({ body }) => body.some(isIdle))) {
    procedure.body = procedure.body.flatMap((one) => (isIdle(one) ? checksOf(one.args, procedure, one.place) : [one]));
    changed.add(procedure);
  }
  return [...changed].filter(isOpen);
}
