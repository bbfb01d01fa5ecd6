// What is left of classes once their methods are plain functions.
import type { Node, Procedure } from "./code.js";
import { FLAG, node, Op, RESULT, walk, walkAll } from "./code.js";
import { directCalls } from "./constants.js";
import { Flow, has } from "./flow.js";
import type { Image } from "./image.js";
import { asciiIndex } from "./image.js";
import { calleeOf } from "./inlining.js";
import { isMethodDefinition } from "./methods.js";
import type { Layouts } from "./packing.js";

/** Stock packages make objects at their top level, such as `spi`, that most programs never use. */
export function dropIdleObjects({ procedures }: Image): void {
  const top = procedures.get(0) as Procedure;
  if (top.tryFrames > 0) return;
  const { liveOut } = new Flow(top);
  top.body = top.body.filter((statement, at) => {
    const callee = procedures.get(calleeOf(statement) ?? -1);
    return callee?.body[0].op !== Op.Return || has(liveOut[at], RESULT);
  });
}

/** Drops library methods whose class is never made, or whose name is never read. */
export function dropIdleMethods(image: Image): void {
  const { procedures } = image;
  // The stock Jacdac servers look their methods up by computed names.
  const namesAreKnown = asciiIndex(image, "ControlServer") < 0;
  const reached = new Set<number>();
  const names = new Set<number>();
  const waiting = new Set<Node>();
  const scan = (root: Node): void =>
    walk(root, ({ op, n }) => {
      if (op === Op.AsciiField || op === Op.AsciiString) names.add(n);
      if ((op !== Op.Function && op !== Op.MakeClosure) || reached.has(n)) return;
      reached.add(n);
      for (const statement of (procedures.get(n) as Procedure).body) {
        const isOptional = isMethodDefinition(statement) && procedures.get(statement.args[2].n)?.origin !== "user";
        if (isOptional) waiting.add(statement);
        else scan(statement);
      }
    });
  const isNeeded = ({ args: [owner, name] }: Node): boolean =>
    reached.has(owner.args[0].n) && (name.op !== Op.AsciiString || names.has(name.n) || !namesAreKnown);

  scan(node(Op.Function, 0));
  for (let needed = [...waiting].filter(isNeeded); needed.length > 0; needed = [...waiting].filter(isNeeded)) {
    for (const statement of needed) waiting.delete(statement);
    needed.forEach(scan);
  }
  for (const procedure of procedures.values()) procedure.body = procedure.body.filter((one) => !waiting.has(one));
}

export const canBePlain = ({ origin, flags, shared, tryFrames }: Procedure): boolean =>
  origin === "systole" && flags === (FLAG.needsThis | FLAG.isConstructor) && shared.size === 0 && tryFrames === 0;

/**
 * A class without methods needs no prototype, which takes 100 bytes of heap: its constructor makes a plain object, or
 * an array if it has a layout.
 */
export function dropPrototypes(image: Image, layouts: Layouts): void {
  for (const index of directCalls(image).keys()) {
    const procedure = image.procedures.get(index) as Procedure;
    if (!canBePlain(procedure)) continue;
    const self = procedure.slots - 1;
    walkAll(procedure, (part) => {
      if (part.op === Op.Local || part.op === Op.StoreLocal) part.n = part.n === 0 ? self : part.n - 1;
      if (part.op === Op.Return) part.args = [node(Op.Local, self)];
    });
    const fields = layouts.get(index);
    const allocation = fields ? node(Op.AllocArray, 0, [node(Op.Integer, fields.length)]) : node(Op.AllocMap);
    procedure.body.unshift(allocation, node(Op.StoreLocal, self, [node(Op.Result)]));
    procedure.parameters--;
    procedure.flags = 0;
  }
}
