// Writes on each read what the analysis has proved of it, for the passes that move and drop code.
import type { Node } from "./code.js";
import { Op, Trait } from "./code.js";
import type { Access, Value } from "./analysis/values.js";
import { Kind } from "./analysis/values.js";
import type { World } from "./analysis/world.js";
import { Named } from "./analysis/world.js";

const PLAIN_BUILT_INS = [Named.Math, Named.Object, Named.Array, Named.Buffer, Named.DeviceScript, Named.Json];

/** The runtime's properties throw where they are read from the wrong kind of object. */
function canBeRead(receiver: Value): boolean {
  if (receiver.kind === Kind.Map) return !receiver.natives && !receiver.isReshaped;
  if (receiver.kind === Kind.BuiltIn) return PLAIN_BUILT_INS.includes(receiver.id);
  return receiver.kind === Kind.Array || (receiver.kind > Kind.Null && receiver.kind <= Kind.Buffer);
}

function isStable({ name, holders, isVolatile }: Access): boolean {
  if (name === undefined || isVolatile) return false;
  return holders.every(
    ({ changed, others, isReshaped }) => !changed.has(name) && !isReshaped && others.values.length === 0,
  );
}

function traitsOf(world: World, read: Node): number {
  const isOnly = (expression: Node, ...kinds: Kind[]): boolean =>
    world.valuesOf(expression).every(({ kind }) => kinds.includes(kind));
  if (read.op === Op.LoadBuffer) return isOnly(read.args[0], Kind.Buffer, Kind.Text) ? Trait.NeverThrows : 0;
  const mayBeBuffer = (arg: Node): boolean => world.valuesOf(arg).some(({ kind }) => kind === Kind.Buffer);
  if (read.op === Op.Add) return read.args.some(mayBeBuffer) ? 0 : Trait.Stable;
  const accesses = world.accesses.get(read);
  if (!accesses) return 0;
  const neverThrows = accesses.every(({ receivers }) => receivers.values.every(canBeRead));
  const mayBind = world
    .valuesOf(read)
    .some(({ kind }) => kind === Kind.Function || kind === Kind.Native || kind === Kind.NativeFunction);
  return (
    (neverThrows ? Trait.NeverThrows : 0) |
    (accesses.every(isStable) ? Trait.Stable : 0) |
    (mayBind ? 0 : Trait.Repeatable)
  );
}

export function markTraits(world: World): void {
  for (const read of world.results.keys()) read.traits = traitsOf(world, read);
}
