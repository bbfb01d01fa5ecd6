// What a call does, to a function of the program's or of the runtime's.
import type { Node } from "../code.js";
import { FLAG } from "../code.js";
import type { Heap } from "./heap.js";
import { ANY_MEMBER } from "./heap.js";
import { nativeResultsOf } from "./native-table.js";
import type { Access, Activation, Callable, Cell, NativeFunction, Site, Thing, Value } from "./values.js";
import { BUFFER, FALSE, isThing, Kind, NATIVE, NULL, NUMBER, TEXT, TRUE, UNDEFINED } from "./values.js";
import type { World } from "./world.js";
import { Named, remember } from "./world.js";

export interface Call extends Site {
  node: Node;
  args: Cell[];
  /** What any further argument may be, where they are spread from an array. */
  spread?: Cell;
  result: Cell;
}

const ERROR_CONSTRUCTORS = [27, 29, 31, 33];

export class Calls {
  private readonly instances = new Map<number, Thing>();
  private readonly calledReads = new Map<Call, Access>();

  /** `run` is called once for each activation that is reached. */
  constructor(
    private readonly world: World,
    private readonly heap: Heap,
    private readonly run: (activation: Activation) => void,
    private readonly made: (instance: Thing) => void,
  ) {}

  call(call: Call, callee: Value): void {
    const { heap } = this;
    if (callee.kind === Kind.Function) this.enter(call, callee);
    else if (callee.kind === Kind.NativeFunction) this.callNative(call, callee);
    else if (callee.kind === Kind.BuiltIn) this.construct(call, callee.id, undefined);
    else if (callee.kind === Kind.Native) this.callUnknown(call);
    else if (isThing(callee)) {
      // An object is called by way of this field.
      callee.isReflected = true;
      heap.read(this.calledRead(call, callee), callee, "__func__");
    }
  }

  /** The reads that the runtime makes for a call, which then goes to what they give. One for each receiver would be cubic. */
  private calledRead(call: Call, receiver: Value): Access {
    const access = remember(this.calledReads, call, () => this.newCalledRead(call));
    access.receivers.add(receiver);
    return access;
  }

  private newCalledRead(call: Call): Access {
    const { world } = this;
    const value = world.cell();
    const isIndirect = (inner: Value): boolean =>
      isThing(inner) || (inner.kind === Kind.NativeFunction && inner.name === ANY_MEMBER);
    value.feed((inner) => !isIndirect(inner) && this.call(call, inner));
    return { ...call, receivers: world.cell(), value, holders: [], isVolatile: true };
  }

  /** `super(...)`. It gives what to call. */
  bind(callee: Value, self: Cell, into: Cell): void {
    if (callee.kind === Kind.BuiltIn) return self.feed((one) => into.add(this.heap.native(one, `super ${callee.id}`)));
    if (callee.kind !== Kind.Function || callee.isBound || !(callee.activation.procedure.flags & FLAG.needsThis))
      return into.add(callee);
    self.feed(callee.activation.slot(0));
    into.add(callee.activation.bound);
  }

  start(activation: Activation): void {
    if (activation.isRun) return;
    activation.isRun = true;
    this.world.running.push(activation);
    this.world.agenda.push(() => this.run(activation));
  }

  private argument({ args, spread }: Call, place: number): Cell {
    return args[place] ?? spread ?? this.world.constant(UNDEFINED);
  }

  private everyArgument({ args, spread }: Call): Cell[] {
    return spread ? [...args, spread] : args;
  }

  private enter(call: Call, { activation: callee, isBound }: Callable): void {
    const isCopied = callee.procedure.isGeneric && !(callee.procedure.flags & FLAG.needsThis);
    const activation = isCopied ? this.world.copyFor(call, callee) : callee;
    const { flags, parameters } = activation.procedure;
    call.activation.calls.push({ at: call.at, callee: activation });
    activation.callers.push(call);
    const first = flags & FLAG.needsThis ? 1 : 0;
    const named = parameters - (flags & FLAG.hasRest ? 1 : 0);
    for (let slot = first; slot < named; slot++) this.argument(call, slot - first).feed(activation.slot(slot));
    if (named < parameters) {
      const rest = remember(activation.made, "rest", () => this.world.array());
      for (const cell of call.spread ? [call.spread] : call.args.slice(named - first)) cell.feed(rest.elements);
      activation.slot(named).add(rest);
    }
    activation.returned.feed(call.result);
    if (flags & FLAG.isConstructor) {
      const self = isBound ? activation.slot(0) : this.world.constant(this.instanceOf(activation, call));
      self.feed(activation.slot(0));
      self.feed(call.result);
    } else if (first && !isBound) activation.slot(0).add(UNDEFINED);
    this.start(activation);
  }

  private instanceOf(maker: Activation, birth: Site): Thing {
    const instance = remember(this.instances, maker.index, () => {
      const thing = Object.assign(this.world.thing(Kind.Map, this.world.prototypeOf(maker.index)), { maker });
      this.made(thing);
      return thing;
    });
    instance.births.push(birth);
    return instance;
  }

  private newArray(call: Call, purpose = ""): Thing {
    const array = remember(call.activation.made, `${purpose} ${call.at}`, () => this.world.array());
    call.result.add(array);
    return array;
  }

  private keep(call: Call, value: Cell, holder?: Value): void {
    call.activation.stores.push({ at: call.at, value, into: holder && this.world.constant(holder) });
  }

  private callUnknown(call: Call): void {
    this.printArguments(call);
    this.world.anything.feed(call.result);
    // A packet is decoded to an array, which may hold more of them.
    const { elements } = this.newArray(call, "decoded");
    this.world.anything.feed(elements);
    elements.add(this.newArray(call, "decoded"));
  }

  private parseJson(call: Call): void {
    const { world } = this;
    const object = remember(call.activation.made, `json ${call.at}`, () =>
      world.thing(Kind.Map, world.objectPrototype),
    );
    const array = this.newArray(call);
    object.isReflected = true;
    for (const cell of [call.result, object.others, array.elements])
      for (const value of [NULL, FALSE, TRUE, NUMBER, TEXT, object, array]) cell.add(value);
  }

  private printArguments(call: Call): void {
    const isMeant = call.activation.procedure.origin === "systole";
    for (const cell of this.everyArgument(call)) cell.feed((value) => this.heap.print(value, isMeant));
  }

  private construct(call: Call, id: number, self: Value | undefined): void {
    const first = this.argument(call, 0);
    if (self) this.heap.reshape(self);
    if (id === Named.Array) {
      const { elements } = this.newArray(call);
      for (const cell of this.everyArgument(call)) cell.feed(elements);
      return;
    }
    if (id === Named.Object) first.feed(call.result);
    if (ERROR_CONSTRUCTORS.includes(id))
      for (const value of [first, this.world.constant(TEXT)])
        this.heap.store({ node: call.node, value }, self ?? NATIVE, "message");
    this.keep(call, first);
    this.printArguments(call);
    call.result.add(self ?? NATIVE);
  }

  private callNative(call: Call, { name, self }: NativeFunction): void {
    const results = nativeResultsOf(self, name) ?? [];
    if (results.length > 0) {
      this.printArguments(call);
      for (const value of results) call.result.add(value);
    } else if (name.startsWith("super ")) this.construct(call, Number(name.split(" ")[1]), self);
    else if (name === ANY_MEMBER) this.heap.readMembers(this.calledRead(call, self), self);
    else if (name === "parse") this.parseJson(call);
    else if (self.kind === Kind.Array) this.callOnArray(call, name, self);
    else if (self.kind === Kind.BuiltIn && self.id === Named.Object) this.callOnObject(call, name);
    else if (name === "suspend") this.world.resumed.feed(call.result);
    else if (name === "_twinMessage" && this.world.image.source.watched) {
      this.argument(call, 1).feed(this.world.watched);
      for (const value of [NUMBER, BUFFER, UNDEFINED]) call.result.add(value);
    } else if (name === "resume") {
      this.keep(call, this.argument(call, 0));
      this.argument(call, 0).feed(this.world.resumed);
      call.result.add(UNDEFINED);
    } else if (name === "start" && self.kind === Kind.Function) {
      for (const cell of [...this.everyArgument(call), this.world.constant(self)]) this.keep(call, cell);
      this.enter({ ...call, result: this.world.cell() }, self);
      call.result.add(NATIVE);
    } else this.callUnknown(call);
  }

  private callOnArray(call: Call, name: string, array: Thing): void {
    const append = (cell: Cell): void => {
      this.keep(call, cell, array);
      cell.feed(array.elements);
    };
    if (name === "slice") return array.elements.feed(this.newArray(call).elements);
    if (name === "push") this.everyArgument(call).forEach(append);
    if (name === "pushRange")
      this.argument(call, 0).feed((other) => other.kind === Kind.Array && append(other.elements));
    // It prints no deeper than an element's kind.
    if (name === "join") for (const cell of [array.elements, this.argument(call, 0)]) cell.feed(showKind);
    call.result.add(name === "join" ? TEXT : name === "insert" ? UNDEFINED : NUMBER);
  }

  private callOnObject(call: Call, name: string): void {
    const { heap, world } = this;
    const [first, second] = [this.argument(call, 0), this.argument(call, 1)];
    const eachField = (sources: Cell, visit: (cell: Cell, name?: string) => void): void =>
      sources.feed((source) => {
        const holder = heap.holderOf(source);
        if (holder) heap.eachOwn(holder, visit);
        for (const native of heap.nativesOf(source)) visit(world.constant(native));
        if (holder && source.kind < Kind.Map) visit(world.anything);
      });
    if (name === "keys" || name === "values") {
      const { elements } = this.newArray(call);
      eachField(first, (cell) => (name === "keys" ? elements.add(TEXT) : cell.feed(elements)));
      return call.result.add(UNDEFINED);
    }
    first.feed((target) => {
      call.result.add(target);
      if (name === "assign") {
        if (isThing(target)) target.isReflected = true;
        eachField(second, (value, field) => {
          this.keep(call, value, target);
          heap.store({ node: call.node, value }, target, field);
        });
      } else this.reparent(call, target, second);
    });
  }

  private reparent(call: Call, target: Value, parents: Cell): void {
    const holder = this.heap.holderOf(target);
    if (!holder) return;
    this.heap.reshape(target);
    this.keep(call, parents);
    holder.parents.add(UNDEFINED);
    parents.feed((parent) => {
      const inherited = this.heap.holderOf(parent);
      if (!inherited) return;
      this.heap.reshape(parent);
      holder.parents.add(isThing(parent) || parent.kind === Kind.Function ? inherited : parent);
      // The runtime's objects all share one holder, which has no chain to follow.
      if (!isThing(target)) inherited.anyField().feed(holder.others);
    });
  }
}

/** As text, an object gives its kind and a function its name. */
export function showKind(value: Value): void {
  if (isThing(value)) value.isTested = true;
  if (value.kind === Kind.Function) value.activation.isObserved = true;
}
