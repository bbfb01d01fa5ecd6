// What is left of classes once their methods are plain functions. A prototype takes 100 bytes of heap.
import type { Analysis } from "./analysis/analyse.js";
import { baseOf, classOf, subclassOf } from "./analysis/definitions.js";
import type { Thing, Value } from "./analysis/values.js";
import { isNullish, isThing } from "./analysis/values.js";
import type { World } from "./analysis/world.js";
import { chainOf } from "./analysis/world.js";
import type { Node, Procedure } from "./code.js";
import { calleeOf, DEFINITIONS, depthOf, FLAG, node, Op, STACK_VALUES_MAX, walkAll } from "./code.js";
import { textOf } from "./image.js";
import type { Methods } from "./methods.js";

export interface Classes {
  /** The definitions of methods that nothing reads, and the links between prototypes that nothing follows. */
  idle: Set<Node>;
  /** Constructors that need no prototype, and so can make their object themselves. */
  makers: Set<number>;
  /** Constructors that run only as `super(...)`, and so can take `this` as an argument. */
  bases: Set<number>;
}

/** Only a library's methods go: the user's stay as the stock compiler made them. */
function idleDefinitions({ world, definitions }: Analysis, { plain }: Methods): Set<Node> {
  const idle = [...definitions].filter(([{ args }, holder]) => {
    const isRead = holder.isReflected || holder.namesRead.has(textOf(world.image, args[1]) as string);
    return plain.has(args[2].n) || (!isRead && world.functionAt(args[2].n).procedure.origin !== "user");
  });
  return new Set(idle.map(([statement]) => statement));
}

/** The prototypes that the program can tell are there. */
function neededPrototypes({ world, definitions }: Analysis, idle: Set<Node>): Set<Value> {
  const withMethods = new Set([...definitions].filter(([one]) => !idle.has(one)).map(([, holder]) => holder));
  const isEvident = (link: Value): boolean => {
    if (isNullish(link) || link === world.objectPrototype) return false;
    if (!isThing(link) || link.isReflected) return true;
    return !link.maker && (link.isTested || withMethods.has(link) || link.namesRead.has("constructor"));
  };
  const chains = world.things.filter((thing) => thing.births.length === 0 || thing.maker).map(chainOf);
  return new Set(
    chains.filter((chain) => ((chain[0] as Thing).maker ? chain.some(isEvident) : isEvident(chain[0]))).flat(),
  );
}

/** How each function is named by the statements that can run. */
function usesOf(world: World): { made: Set<number>; extended: Set<number>; other: Set<number> } {
  const uses = { made: new Set<number>(), extended: new Set<number>(), other: new Set<number>() };
  const known = new Set<Node>();
  for (const statement of world.reached) {
    const [made, base] = [calleeOf(statement), baseOf(statement)];
    const hasRoom = base !== undefined && statement.op !== Op.Call8 && depthOf(statement) < STACK_VALUES_MAX - 1;
    if (made !== undefined) uses.made.add(made);
    if (hasRoom) uses.extended.add(base);
    if (made !== undefined || hasRoom) known.add(hasRoom ? statement.args[0].args[0] : statement.args[0]);
  }
  for (const part of world.results.keys()) if (part.op === Op.Function && !known.has(part)) uses.other.add(part.n);
  return uses;
}

export function findClasses(analysis: Analysis, methods: Methods): Classes {
  const { world } = analysis;
  const idle = idleDefinitions(analysis, methods);
  const needed = neededPrototypes(analysis, idle);
  const isBare = (index: number): boolean =>
    !needed.has(world.prototypeOf(index)) && world.functionAt(index).procedure.origin !== "user";
  const { body } = world.image.procedures.get(DEFINITIONS) as Procedure;
  for (const link of body) if (subclassOf(link) !== undefined && isBare(subclassOf(link) as number)) idle.add(link);

  const { made, extended, other } = usesOf(world);
  for (const statement of body.filter((one) => !idle.has(one)))
    for (const index of statement.args.map(classOf)) if (index !== undefined) other.add(index);
  const canBePlain = (index: number): boolean =>
    world.functionAt(index).procedure.flags === (FLAG.needsThis | FLAG.isConstructor) &&
    !other.has(index) &&
    isBare(index);
  const canShift = (index: number): boolean => {
    const { procedure, returned } = world.functionAt(index);
    return procedure.shared.size === 0 && returned.values.length === 0;
  };
  return {
    idle,
    makers: new Set([...made].filter((index) => canBePlain(index) && canShift(index) && !extended.has(index))),
    bases: new Set([...extended].filter((index) => canBePlain(index) && !made.has(index))),
  };
}

/** Turns a constructor into a function that makes its object itself, by `allocation`. */
export function makeOwnObject(procedure: Procedure, allocation: Node): void {
  const self = procedure.slots - 1;
  walkAll(procedure, (part) => {
    if (part.op === Op.Local || part.op === Op.StoreLocal) part.n = part.n === 0 ? self : part.n - 1;
    if (part.op === Op.Return) part.args = [node(Op.Local, self)];
  });
  procedure.body.unshift(allocation, node(Op.StoreLocal, self, [node(Op.Result)]));
  procedure.parameters--;
  procedure.flags = 0;
}
