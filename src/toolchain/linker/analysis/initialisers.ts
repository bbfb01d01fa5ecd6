// Which fields are sure to be set as their object is made, and which reads may come before that.
import type { Node, Procedure } from "../code.js";
import { contains, isField, isJump, isString, MAIN, Op, RESULT, slotWritten, walkAll } from "../code.js";
import { placesOfLabels } from "../flow.js";
import { textOf } from "../image.js";
import { baseOf } from "./definitions.js";
import type { Thing } from "./values.js";
import type { World } from "./world.js";

/** One statement in the making of an object. */
export interface Step {
  procedure: Procedure;
  at: number;
  statement: Node;
}

/** The statements from `from` on that each run once, unless an exception leaves the function first. */
export function certainFrom(body: Node[], from: number): Set<number> {
  const labels = placesOfLabels(body);
  const loops = loopsOf(body);
  const certain = new Set<number>();
  for (let at = from, skippedTo = from; at < body.length; at++) {
    const statement = body[at];
    if (at >= skippedTo && !loops.some(([top, end]) => top >= from && top <= at && at <= end)) certain.add(at);
    const target = isJump(statement) ? (labels.get(statement.n) as number) : at;
    if (statement.op === Op.Return || target < from) break;
    skippedTo = Math.max(skippedTo, target);
  }
  return certain;
}

/** Each jump backwards, from its target to itself. Whatever can run twice in one call lies within one. */
export function loopsOf(body: Node[]): [top: number, end: number][] {
  const labels = placesOfLabels(body);
  return body.flatMap((statement, at): [number, number][] => {
    const top = isJump(statement) ? (labels.get(statement.n) as number) : Infinity;
    return top <= at ? [[top, at]] : [];
  });
}

/** A literal's fields are set before anything else names the object. */
export function initialiseLiteral(world: World, thing: Thing, body: Node[], birth: number): void {
  // It starts in the result register. Unless all of it is made there, the next statement copies it to a local.
  const { op, n, args } = body[birth + 1];
  const slot = op === Op.StoreLocal && args[0].op === Op.Result ? n : undefined;
  const from = birth + (slot === undefined ? 1 : 2);
  const certain = certainFrom(body, from);
  // A handler in this function could see it half made.
  const labels = placesOfLabels(body);
  if (body.some(({ op, n }, at) => op === Op.Try && at < birth && (labels.get(n) as number) > birth)) return;
  let [isInResult, mayBeInResult] = [true, true];
  const isAmong = (part: Node, withResult: boolean): boolean =>
    part.op === Op.Result ? withResult : part.op === Op.Local && part.n === slot;
  const mayBeSelf = (part: Node): boolean => isAmong(part, mayBeInResult);
  for (let at = from; at < body.length; at++) {
    const statement = body[at];
    const [owner, key, value] = statement.args;
    const written = slotWritten(statement);
    if (statement.op === Op.IndexSet && isAmong(owner, isInResult) && isString(key) && !contains(value, mayBeSelf)) {
      const name = textOf(world.image, key) as string;
      if (certain.has(at) && !thing.initialisers.has(name)) thing.initialisers.set(name, statement);
    } else if (contains(statement, mayBeSelf) || (written !== undefined && written === slot)) return;
    if (written === RESULT || statement.op === Op.Label) isInResult = false;
    if (written === RESULT && certain.has(at)) mayBeInResult = false;
  }
}

/** A constructor's statements, with those of its base class in the place of `super(...)`. */
export function stepsOf(world: World, procedure: Procedure, set?: (name: string, store: Node) => void): Step[] {
  const body = world.bodyOf(procedure);
  const certain = certainFrom(body, 0);
  return body.flatMap((statement, at) => {
    const step = { procedure, at, statement };
    const [owner, key] = statement.args;
    const base = baseOf(statement);
    if (base !== undefined && isThis(owner.args[1])) {
      const inherited = world.image.procedures.get(base) as Procedure;
      return [step, ...stepsOf(world, inherited, certain.has(at) ? set : undefined)];
    }
    if (certain.has(at) && statement.op === Op.IndexSet && isThis(owner) && isString(key))
      set?.(textOf(world.image, key) as string, statement);
    return [step];
  });
}

const isThis = ({ op, n }: Node): boolean => (op === Op.Local || op === Op.Shared) && n === 0;

export function initialiseInstance(world: World, instance: Thing): void {
  stepsOf(world, instance.maker?.procedure as Procedure, (name, store) => {
    if (!instance.initialisers.has(name)) instance.initialisers.set(name, store);
  });
}

export function initialiseGlobals(world: World): void {
  const body = world.bodyOf(world.image.procedures.get(MAIN) as Procedure);
  const { initialisers } = world.globals;
  for (const at of certainFrom(body, 0)) {
    const { op, n } = body[at];
    if (op === Op.StoreGlobal && !initialisers.has(`${n}`)) initialisers.set(`${n}`, body[at]);
  }
}

/** Whether a constructor's statement lets other code get at its object. */
export function leaksThis({ procedure, statement }: Step, givesFunction: (read: Node) => boolean): boolean {
  const leaks = (part: Node): boolean => {
    if (isThis(part)) return true;
    if (part.op === Op.MakeClosure) return procedure.shared.has(0);
    if (isField(part) && isThis(part.args[0])) return givesFunction(part);
    return part.args.some(leaks);
  };
  const [first, ...others] = statement.args;
  const isOwn = statement.op === Op.IndexSet ? isThis(first) : baseOf(statement) !== undefined;
  return (isOwn ? others : statement.args).some(leaks);
}

/** Whether a local that closures share is set before the function reads it, or makes a closure that may. */
export function isSetBeforeUse(world: World, { body }: Procedure, slot: number): boolean {
  const store = body.findIndex(({ op, n }) => op === Op.StoreShared && n === slot);
  if (store < 0 || !certainFrom(body, 0).has(store)) return false;
  const mayUse = ({ op, n }: Node): boolean => {
    if (op !== Op.MakeClosure) return (op === Op.Shared || op === Op.LoadClosure) && n === slot;
    let isUsed = false;
    walkAll(world.image.procedures.get(n) as Procedure, (part) => (isUsed ||= mayUse(part)));
    return isUsed;
  };
  return !body.slice(0, store + 1).some((statement) => contains(statement, mayUse));
}
