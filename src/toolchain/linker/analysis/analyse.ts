// Finds, for the whole program, which statements can run and what each expression can give. It reads only bytecode,
// so a cast or an `any` in the source cannot mislead it.
import type { Node, Procedure } from "../code.js";
import { DEFINITIONS, MAIN, Op } from "../code.js";
import type { Image } from "../image.js";
import { textOf } from "../image.js";
import { Calls } from "./calls.js";
import { classOf, isDefinition, subclassOf } from "./definitions.js";
import { Heap } from "./heap.js";
import { initialiseGlobals, initialiseInstance } from "./initialisers.js";
import { Interpreter } from "./interpreter.js";
import { CALLED_BY_RUNTIME } from "./native-table.js";
import { Timing } from "./timing.js";
import type { Thing, Value } from "./values.js";
import { Kind, NATIVE } from "./values.js";
import { Named, World } from "./world.js";

export interface Analysis {
  world: World;
  timing: Timing;
  /** The statements that define a method, each with the object that it puts it on. */
  definitions: Map<Node, Thing>;
}

function ownerOf(world: World, owner: Node): Value {
  const index = classOf(owner);
  if (index !== undefined) return world.prototypeOf(index);
  if (owner.op === Op.Function) return world.staticsOf(owner.n);
  return world.builtIn(owner.op === Op.BuiltInObject ? owner.n : Named.AnyPrototype);
}

function define(world: World, heap: Heap): Map<Node, Thing> {
  const body = world.bodyOf(world.image.procedures.get(DEFINITIONS) as Procedure);
  const links = body.filter((statement) => subclassOf(statement) !== undefined);
  for (const link of links) world.subclasses.add(subclassOf(link) as number);
  for (const link of links) world.prototypeOf(subclassOf(link) as number).parents.add(ownerOf(world, link.args[2]));
  const definitions = new Map<Node, Thing>();
  for (const node of body.filter(isDefinition)) {
    const [owner, key, method] = node.args;
    const holder = heap.holderOf(ownerOf(world, owner)) as Thing;
    const name = textOf(world.image, key) as string;
    holder.initialisers.set(name, node);
    holder.field(name).add(world.functionAt(method.n).unbound);
    definitions.set(node, holder);
  }
  return definitions;
}

function startRoots(world: World, calls: Calls): void {
  const start = (value: Value): void => {
    if (value.kind !== Kind.Function) return;
    const { activation } = value;
    activation.isRoot = true;
    activation.slot(0).add(NATIVE);
    for (let slot = 0; slot < activation.procedure.parameters; slot++) world.anything.feed(activation.slot(slot));
    calls.start(activation);
  };
  for (const holder of [world.nativeFields, world.nativeMethods])
    for (const name of CALLED_BY_RUNTIME) {
      holder.namesRead.add(name);
      holder.field(name).feed(start);
    }
}

/** `prepare` may reshape a function before it is first looked at. */
export function analyse(image: Image, prepare: (procedure: Procedure) => void): Analysis {
  const world = new World(image, prepare);
  const heap = new Heap(world);
  const definitions = define(world, heap);
  const isDefined = (statement: Node): boolean => definitions.has(statement) || subclassOf(statement) !== undefined;
  const calls: Calls = new Calls(
    world,
    heap,
    (activation) =>
      new Interpreter(world, heap, calls, activation, activation.index === DEFINITIONS ? isDefined : undefined).run(),
    (instance) => initialiseInstance(world, instance),
  );
  initialiseGlobals(world);
  // The runtime gives what is thrown a field for its stack, and prints it if nobody catches it.
  world.thrown.feed((value) => heap.print(value, true));
  startRoots(world, calls);
  calls.start(world.functionAt(MAIN));
  for (;;) {
    world.solve();
    const timing = new Timing(world);
    const early = new Set(world.postponed.filter((read) => timing.mayComeEarly(read)));
    if (early.size === 0) return { world, timing, definitions };
    world.postponed = world.postponed.filter((read) => !early.has(read));
    for (const { access, resume } of early) {
      access.isVolatile = true;
      resume();
    }
  }
}
