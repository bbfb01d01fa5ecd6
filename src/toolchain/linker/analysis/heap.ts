// Reads and stores of fields and elements, as the runtime's objects.c does them.
import { FLAG, isString, Op, walkAll } from "../code.js";
import { specNames, textOf } from "../image.js";
import { BUILT_IN_NATIVES, nativeResultsOf } from "./native-table.js";
import type { Access, Callable, Cell, Thing, Value } from "./values.js";
import { isNullish, isThing, Kind, NATIVE, NUMBER, TEXT, UNDEFINED } from "./values.js";
import type { World } from "./world.js";
import { Named, remember } from "./world.js";

/** The table of strings in which each native's name stands. */
const BUILT_IN_STRINGS = 1;

const CONSTRUCTORS: Record<number, Named | undefined> = {
  [Kind.False]: Named.Boolean,
  [Kind.True]: Named.Boolean,
  [Kind.Number]: Named.Number,
  [Kind.Text]: Named.String,
  [Kind.Buffer]: Named.Buffer,
};
/** Their prototypes have the next number. */
const WITH_OWN_PROTOTYPE = [Named.Object, Named.Array, Named.Function, ...Object.values(CONSTRUCTORS)];

/** A computed key on one of the runtime's values gives this name. Only a call of it is followed to each member. */
export const ANY_MEMBER = "*";

const isDefinedOn = ({ initialisers }: Thing, { activation }: Callable): boolean =>
  [...initialisers.values()].some(({ args }) => args[2].n === activation.index);

export class Heap {
  private readonly natives = new Map<Value, Map<string, Value>>();
  private readonly clientMembers: Set<string>;
  /** The runtime's, and all that the program stores under by name. */
  private readonly namesGiven: Set<string>;

  constructor(private readonly world: World) {
    const { image } = world;
    this.clientMembers = specNames(image);
    this.namesGiven = new Set([...this.clientMembers, ...image.source.strings[BUILT_IN_STRINGS]]);
    for (const procedure of image.procedures.values())
      walkAll(procedure, ({ op, args }) => {
        if (op === Op.IndexSet && isString(args[1])) this.namesGiven.add(textOf(image, args[1]) as string);
      });
  }

  read(access: Access, receiver: Value, name: string): void {
    if (isThing(receiver)) this.lookUp(access, receiver, receiver, name, []);
    else if (receiver.kind === Kind.Function)
      this.lookUp(access, receiver, this.world.staticsOf(receiver.activation.index), name, []);
    else if (!isNullish(receiver)) this.readNative(access, receiver, name);
  }

  /** Unlike a field, a global binds no function. */
  readGlobal(access: Access, name: string): void {
    const { globals, postponed } = this.world;
    const resume = (): void => access.value.add(UNDEFINED);
    access.holders.push(globals);
    globals.field(name).feed(access.value);
    if (globals.initialisers.has(name)) postponed.push({ access, holder: globals, name, resume });
    else resume();
  }

  /** `receiver[key]`, where the key is no literal text. */
  readComputed(access: Access, receiver: Value, key: Value): void {
    if (isNullish(receiver)) return;
    const { world } = this;
    access.value.add(UNDEFINED);
    if (key.kind === Kind.Undefined) {
      if (receiver.kind === Kind.Map) receiver.isReflected = true;
      return this.read(access, receiver, "undefined");
    }
    if (receiver.kind === Kind.Array) receiver.elements.feed(access.value);
    if (receiver.kind === Kind.Buffer) access.value.add(NUMBER);
    if (receiver.kind === Kind.Text) access.value.add(TEXT);
    const isSequence = receiver.kind === Kind.Array || receiver.kind === Kind.Buffer || receiver.kind === Kind.Text;
    if (key.kind !== Kind.Number) {
      const start = receiver.kind === Kind.Function ? world.staticsOf(receiver.activation.index) : receiver;
      this.readAny(access, receiver, start, []);
    } else if (receiver.kind === Kind.Map || receiver.kind === Kind.Function) this.readComputed(access, receiver, TEXT);
    else if (!isSequence) {
      // No member of the runtime's has a number for its name.
      for (const holder of this.nativeHoldersOf(receiver))
        for (const cell of [holder.others, holder.elements]) this.take(access, receiver, cell);
    }
  }

  /** Without a name, it may be any. */
  store(access: Pick<Access, "node" | "value">, receiver: Value, name: string | undefined): void {
    const holder = this.holderOf(receiver);
    if (!holder) return;
    if (name === undefined) {
      holder.isReflected = true;
      // It may be `undefined` that is stored, and still it hides what is inherited.
      return access.value.feed(holder.others);
    }
    if (holder.initialisers.get(name) !== access.node) holder.changed.add(name);
    access.value.feed(holder.field(name));
  }

  /** `key` is one of `keys`. */
  storeComputed(access: Access, receiver: Value, key: Value, keys: Cell): void {
    const isNumber = key.kind === Kind.Number;
    const holder = this.holderOf(receiver);
    if (!holder || (isNumber && receiver.kind === Kind.Buffer)) return;
    if (isNumber && receiver.kind === Kind.Array) return access.value.feed(receiver.elements);
    if (isThing(receiver)) return this.store(access, receiver, undefined);
    // The runtime's objects share their holders, and an index that came from the runtime seems as if it could be text.
    // One `a[i] = b[i]` must not make every member of every one of them seem to be anything, so a key that may be a
    // number is taken to replace no member that has a name elsewhere.
    holder.isReflected = true;
    this.world.onceSolved.push(() => access.value.feed(keys.values.includes(NUMBER) ? holder.elements : holder.others));
  }

  /** Where a value keeps the fields that are given to it. */
  holderOf(value: Value): Thing | undefined {
    if (isThing(value)) return value;
    if (value.kind === Kind.Function) return this.world.staticsOf(value.activation.index);
    if (value.kind === Kind.BuiltIn) return this.world.primitiveMethods.get(value.id - 1) ?? this.world.nativeMethods;
    if (value.kind === Kind.NativeFunction) return this.world.nativeMethods;
    if (value.kind === Kind.Buffer) return this.world.bufferFields;
    return value.kind === Kind.Native ? this.world.nativeFields : undefined;
  }

  reshape(value: Value): void {
    const holder = this.holderOf(value);
    if (holder) holder.isReflected = holder.isReshaped = true;
  }

  eachOwn(holder: Thing, visit: (cell: Cell, name?: string) => void): void {
    holder.list(visit);
    visit(holder.others);
    if (holder.kind === Kind.Map) visit(holder.elements);
  }

  /** The runtime's own members that listing a value may give. */
  nativesOf(value: Value): Value[] {
    const names =
      value.kind === Kind.BuiltIn
        ? Object.keys(BUILT_IN_NATIVES[value.id] ?? {})
        : isThing(value)
          ? value.natives
          : undefined;
    return (names ?? []).map((name) => this.native(value, name));
  }

  /** The runtime may print it, with all that it holds. `isMeant` says that Systole's own code asks for just that. */
  print(value: Value, isMeant = false): void {
    if (value.kind === Kind.Function) value.activation.isObserved = true;
    if (!isThing(value) || value.isPrinted || (value.maker?.procedure.isPrivate && !isMeant)) return;
    value.isPrinted = value.isTested = true;
    value.elements.feed((held) => this.print(held));
    value.anyField().feed((held) => this.print(held));
  }

  native(self: Value, name: string): Value {
    const known = remember(this.natives, self, () => new Map<string, Value>());
    return remember(known, name, (): Value => ({ kind: Kind.NativeFunction, name, self }));
  }

  private lookUp(access: Access, receiver: Value, holder: Value, name: string, seen: Value[]): void {
    if (isNullish(holder)) return access.value.add(UNDEFINED);
    if (!isThing(holder)) return this.readNative(access, receiver, name);
    if (seen.includes(holder)) return;
    seen.push(holder);
    this.readOwn(access, receiver, holder, name);
    if (holder.natives?.includes(name)) return this.readMember(access, receiver, holder, name);
    const resume = (): void => holder.parents.feed((parent) => this.lookUp(access, receiver, parent, name, seen));
    if (holder.initialisers.has(name)) this.world.postponed.push({ access, holder, name, resume });
    else resume();
  }

  private readOwn(access: Access, receiver: Value, holder: Thing, name: string): void {
    access.holders.push(holder);
    holder.namesRead.add(name);
    this.take(access, receiver, holder.field(name), holder);
    this.take(access, receiver, holder.others, holder);
    if (holder.kind === Kind.Map && !this.namesGiven.has(name)) this.take(access, receiver, holder.elements, holder);
  }

  private readAny(access: Access, receiver: Value, holder: Value, seen: Value[]): void {
    if (isNullish(holder) || seen.includes(holder)) return;
    seen.push(holder);
    const { world } = this;
    if (isThing(holder) && holder !== world.arrayPrototype) {
      this.take(access, receiver, holder.anyField(), holder);
      for (const name of holder.natives ?? []) this.readMember(access, receiver, holder, name);
      return holder.parents.feed((parent) => this.readAny(access, receiver, parent, seen));
    }
    const holders = holder === world.arrayPrototype ? [holder, world.objectPrototype] : this.nativeHoldersOf(holder);
    for (const shared of holders) {
      const members = shared.anyField().filter((value) => value.kind !== Kind.Function || !isDefinedOn(shared, value));
      this.take(access, receiver, members);
    }
    access.value.add(this.native(receiver.kind === Kind.NativeFunction ? NATIVE : receiver, ANY_MEMBER));
    if (holder === world.arrayPrototype) this.readMember(access, receiver, holder, "length");
    else if (receiver.kind >= Kind.Native) world.anything.feed(access.value);
    else access.value.add(NUMBER);
    for (const name of receiver.kind === Kind.BuiltIn ? ["prototype"] : ["constructor"])
      this.read(access, receiver, name);
  }

  /** What `ANY_MEMBER` may stand for. */
  readMembers(access: Access, receiver: Value): void {
    const { world } = this;
    const isArray = receiver.kind === Kind.Array;
    for (const holder of isArray ? [world.arrayPrototype] : this.nativeHoldersOf(receiver))
      this.take(access, receiver, holder.anyField(), holder);
    for (const name of isArray ? (world.arrayPrototype.natives ?? []) : []) this.read(access, receiver, name);
    for (const native of this.nativesOf(receiver)) access.value.add(native);
    if (!isArray) access.value.add(NATIVE);
    if (receiver.kind === Kind.Native) this.readNative(access, receiver, "resume");
  }

  private nativeHoldersOf(receiver: Value): Thing[] {
    const { nativeFields, bufferFields, nativeMethods, objectPrototype, primitiveMethods } = this.world;
    const methods = primitiveMethods.get(CONSTRUCTORS[receiver.kind] ?? Named.AnyPrototype);
    if (methods) return [...(receiver.kind === Kind.Buffer ? [bufferFields] : []), methods, objectPrototype];
    return [...new Set([this.holderOf(receiver) ?? nativeFields, nativeMethods, objectPrototype])];
  }

  private take(access: Access, receiver: Value, cell: Cell, holder?: Thing): void {
    cell.feed((value) => {
      const binds = value.kind === Kind.Function && !value.isBound && value.activation.procedure.flags & FLAG.needsThis;
      if (!binds) return access.value.add(value);
      const activation =
        holder === this.world.arrayPrototype ? this.world.copyFor(access, value.activation) : value.activation;
      activation.binders.add(access);
      activation.slot(0).add(receiver);
      access.value.add(activation.bound);
    });
  }

  /** A native member of the prototype of objects, of arrays or of functions. */
  private readMember(access: Access, receiver: Value, holder: Thing, name: string): void {
    const { world } = this;
    if (name === "length") {
      access.isVolatile = true;
      access.value.add(NUMBER);
    } else if (name === "constructor") {
      access.value.add(world.builtIn(Named.Object));
      if (holder !== world.objectPrototype)
        access.value.add(world.builtIn(holder === world.arrayPrototype ? Named.Array : Named.Function));
    } else if (name === "name") {
      this.print(receiver);
      access.value.add(TEXT);
    } else if (name !== "prototype") access.value.add(this.native(receiver, name));
    else if (receiver.kind === Kind.Function && world.isConstructor(receiver.activation.index)) {
      const prototype = world.prototypeOf(receiver.activation.index);
      prototype.isReflected = prototype.isTested = true;
      access.value.add(prototype);
    }
  }

  private readNative(access: Access, receiver: Value, name: string): void {
    const { world } = this;
    const { value } = access;
    for (const holder of this.nativeHoldersOf(receiver)) this.readOwn(access, receiver, holder, name);
    if (name === "length" && (receiver.kind === Kind.Buffer || receiver.kind === Kind.Text)) return value.add(NUMBER);
    const isKnown = nativeResultsOf(receiver, name) !== undefined;
    if (isKnown) value.add(this.native(receiver, name));
    const isBuiltIn = world.image.source.strings[BUILT_IN_STRINGS].includes(name);
    const isPin = receiver.kind === Kind.BuiltIn && receiver.id === Named.Gpio;
    if (!isKnown && (isBuiltIn || isPin || (receiver.kind === Kind.Native && this.clientMembers.has(name))))
      value.add(NATIVE);
    if (name === "constructor")
      for (const id of [Named.Object, CONSTRUCTORS[receiver.kind] ?? Named.Error]) value.add(world.builtIn(id));
    if (name === "prototype") {
      const isModelled = receiver.kind === Kind.BuiltIn && WITH_OWN_PROTOTYPE.includes(receiver.id);
      value.add(world.builtIn(isModelled ? receiver.id + 1 : Named.AnyPrototype));
    }
    // An error's name is that of its constructor.
    if (isThing(receiver)) receiver.isReflected = true;
    if (receiver.kind === Kind.Native) access.isVolatile = true;
    if (isKnown && receiver.kind !== Kind.Native) return;
    // It may be a property, or nothing at all. Those of buffers and texts are numbers.
    value.add(UNDEFINED);
    if (isBuiltIn && receiver.kind >= Kind.Native) world.anything.feed(value);
    else if (name === "byteLength") value.add(NUMBER);
  }
}
