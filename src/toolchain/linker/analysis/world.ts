// The state of one analysis.
import type { Node, Procedure } from "../code.js";
import { FLAG } from "../code.js";
import type { Image } from "../image.js";
import type { Access, Agenda, BuiltIn, Value } from "./values.js";
import { Activation, BUFFER, Cell, FALSE, Kind, NATIVE, NULL, NUMBER, TEXT, Thing, TRUE, UNDEFINED } from "./values.js";

/** The runtime's named objects, as devs_bytecode.h numbers them. */
export const enum Named {
  Math = 0,
  Object = 1,
  ObjectPrototype = 2,
  Array = 3,
  ArrayPrototype = 4,
  Buffer = 5,
  String = 7,
  Number = 9,
  Function = 15,
  FunctionPrototype = 16,
  Boolean = 17,
  DeviceScript = 21,
  Error = 27,
  Json = 35,
  Image = 40,
  ImagePrototype = 41,
  Gpio = 42,
  /** Ours: any other prototype of the runtime's. */
  AnyPrototype = -1,
}

/** Helpers call each other no deeper than this, unless they recurse. */
const COPY_DEPTH_MAX = 3;

/** A read of a field that is always set, which looks no further unless it may come too early. */
export interface Postponed {
  access: Access;
  holder: Thing;
  name: string;
  resume(): void;
}

export class World {
  readonly agenda: Agenda = [];
  /** What waits until the agenda is empty. */
  readonly onceSolved: (() => void)[] = [];
  /** What each expression that can run may give, once for each activation. */
  readonly results = new Map<Node, Cell[]>();
  readonly accesses = new Map<Node, Access[]>();
  readonly reached = new Set<Node>();
  /** The ways that each conditional jump may go: 1 for on, 2 for away. */
  readonly ways = new Map<Node, number>();
  readonly running: Activation[] = [];
  readonly things: Thing[] = [];
  /** The constructors whose prototypes are given a parent before anything runs. */
  readonly subclasses = new Set<number>();
  postponed: Postponed[] = [];

  readonly objectPrototype = this.prototypeWith(["constructor"]);
  readonly arrayPrototype = this.prototypeWith([
    "constructor",
    "length",
    "insert",
    "push",
    "pushRange",
    "slice",
    "join",
  ]);
  readonly functionPrototype = this.prototypeWith(["constructor", "start", "prototype", "name"]);
  /** Its fields are the globals, by number. */
  readonly globals = this.thing(Kind.Map);
  /** What is stored on any of the runtime's own objects, on buffers, and on its named objects and prototypes. */
  readonly nativeFields = this.thing(Kind.Map);
  readonly bufferFields = this.thing(Kind.Map);
  readonly nativeMethods = this.thing(Kind.Map);
  /** The same for the prototypes of primitives, by the constructor's number. */
  readonly primitiveMethods = new Map(
    [Named.Buffer, Named.String, Named.Number, Named.Boolean].map((id) => [id, this.thing(Kind.Map)]),
  );
  readonly thrown = this.cell(NATIVE);
  /** What `resume` hands to a suspended fiber. */
  readonly resumed = this.cell(UNDEFINED);
  /** What the simulator reads from outside. */
  readonly watched = this.cell();
  /** All that the runtime may give by itself, but for arrays. */
  readonly anything = this.cell(UNDEFINED, NULL, FALSE, TRUE, NUMBER, TEXT, BUFFER, NATIVE);

  private readonly functions = new Map<number, Activation>();
  private readonly named = new Map<number, BuiltIn>();
  private readonly constants = new Map<Value, Cell>();
  private readonly prototypes = new Map<number, Thing>();
  private readonly statics = new Map<number, Thing>();
  private readonly prepared = new Set<Procedure>();

  /** `prepare` may reshape a function before it is first looked at. */
  constructor(
    readonly image: Image,
    private readonly prepare: (procedure: Procedure) => void,
  ) {
    for (const prototype of [this.arrayPrototype, this.functionPrototype]) prototype.parents.add(this.objectPrototype);
    this.objectPrototype.parents.add(UNDEFINED);
  }

  cell(...values: Value[]): Cell {
    const cell = new Cell(this.agenda);
    for (const value of values) cell.add(value);
    return cell;
  }

  /** Nothing may be added to it. */
  constant(value: Value): Cell {
    return remember(this.constants, value, () => this.cell(value));
  }

  thing(kind: Kind.Map | Kind.Array, parent?: Value): Thing {
    const thing = new Thing(kind, this.agenda);
    if (parent) thing.parents.add(parent);
    this.things.push(thing);
    return thing;
  }

  array(): Thing {
    return this.thing(Kind.Array, this.arrayPrototype);
  }

  builtIn(id: number): Value {
    if (id === Named.ObjectPrototype) return this.objectPrototype;
    if (id === Named.ArrayPrototype) return this.arrayPrototype;
    if (id === Named.FunctionPrototype) return this.functionPrototype;
    return remember(this.named, id, () => ({ kind: Kind.BuiltIn, id }));
  }

  /** Its body keeps its shape from now until the analysis ends. */
  bodyOf(procedure: Procedure): Node[] {
    if (!this.prepared.has(procedure)) this.prepare(procedure);
    this.prepared.add(procedure);
    return procedure.body;
  }

  activation(index: number, outer?: Activation, depth?: number): Activation {
    return new Activation(index, this.image.procedures.get(index) as Procedure, this.agenda, outer, depth);
  }

  /** A function that is no closure. */
  functionAt(index: number): Activation {
    return remember(this.functions, index, () => this.activation(index));
  }

  /** A helper as it is for one use. Or else every `map` in a program would seem to give what any of them does. */
  copyFor({ activation, node }: { activation: Activation; node: Node }, helper: Activation): Activation {
    if (activation.depth >= COPY_DEPTH_MAX) return helper;
    const copies = remember(activation.copies, node, () => new Map<Activation, Activation>());
    return remember(copies, helper, () => this.activation(helper.index, helper.outer, activation.depth + 1));
  }

  prototypeOf(index: number): Thing {
    return remember(this.prototypes, index, () => {
      const prototype = this.thing(Kind.Map, this.subclasses.has(index) ? undefined : this.objectPrototype);
      prototype.field("constructor").add(this.functionAt(index).unbound);
      return prototype;
    });
  }

  /** The properties of a function itself. */
  staticsOf(index: number): Thing {
    return remember(this.statics, index, () => this.thing(Kind.Map, this.functionPrototype));
  }

  isConstructor(index: number): boolean {
    return ((this.image.procedures.get(index) as Procedure).flags & FLAG.isConstructor) !== 0;
  }

  solve(): void {
    while (this.agenda.length > 0) {
      for (const task of this.agenda) {
        if (task instanceof Cell) task.tell();
        else task();
      }
      this.agenda.length = 0;
      for (const task of this.onceSolved.splice(0)) this.agenda.push(task);
    }
  }

  /** All that an expression may give. It is empty if the expression never ends. */
  valuesOf(expression: Node): Value[] {
    const cells = this.results.get(expression) ?? [];
    return cells.length === 1 ? cells[0].values : [...new Set(cells.flatMap(({ values }) => values))];
  }

  private prototypeWith(natives: string[]): Thing {
    return Object.assign(this.thing(Kind.Map), { natives });
  }
}

export function remember<Key, Made>(known: Map<Key, Made>, key: Key, make: () => Made): Made {
  let made = known.get(key);
  if (made === undefined) known.set(key, (made = make()));
  return made;
}

/** An object and all that it may inherit from. */
export function chainOf(thing: Thing): Value[] {
  const chain = new Set<Value>([thing]);
  for (const link of chain) if (link instanceof Thing) for (const parent of link.parents.values) chain.add(parent);
  return [...chain];
}
