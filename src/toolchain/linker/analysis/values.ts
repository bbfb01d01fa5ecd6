// The terms of the analysis. A value stands for all that one place in the program makes; a cell is the set of values
// that one variable, field or expression may ever hold. Cells only grow, so the analysis ends.
import type { Node, Procedure } from "../code.js";

export const enum Kind {
  Undefined,
  Null,
  False,
  True,
  Number,
  Text,
  Buffer,
  /** Any other object of the runtime's. */
  Native,
  /** One of the runtime's named objects, such as `Math`. */
  BuiltIn,
  NativeFunction,
  Map,
  Array,
  Function,
}

export type Value = Primitive | BuiltIn | NativeFunction | Thing | Callable;

export interface Primitive {
  kind: Kind.Undefined | Kind.Null | Kind.False | Kind.True | Kind.Number | Kind.Text | Kind.Buffer | Kind.Native;
}

export interface BuiltIn {
  kind: Kind.BuiltIn;
  id: number;
}

export interface NativeFunction {
  kind: Kind.NativeFunction;
  name: string;
  self: Value;
}

/** A function of the program's. Reading it from an object binds it, if it has a use for `this`. */
export interface Callable {
  kind: Kind.Function;
  activation: Activation;
  isBound: boolean;
}

export const UNDEFINED: Value = { kind: Kind.Undefined };
export const NULL: Value = { kind: Kind.Null };
export const FALSE: Value = { kind: Kind.False };
export const TRUE: Value = { kind: Kind.True };
export const NUMBER: Value = { kind: Kind.Number };
export const TEXT: Value = { kind: Kind.Text };
export const BUFFER: Value = { kind: Kind.Buffer };
export const NATIVE: Value = { kind: Kind.Native };

export const isNullish = ({ kind }: Value): boolean => kind <= Kind.Null;
export const canBeTruthy = ({ kind }: Value): boolean => kind > Kind.False;
export const canBeFalsy = ({ kind }: Value): boolean => kind <= Kind.Text && kind !== Kind.True;
export const isThing = (value: Value): value is Thing => value.kind === Kind.Map || value.kind === Kind.Array;

/** What is still to be done. */
export type Agenda = (Cell | (() => void))[];

/** Most cells hold a few values, which a list finds sooner. */
const INDEXED_FROM = 12;

export class Cell {
  readonly values: Value[] = [];
  private readonly watchers: (Cell | ((value: Value) => void))[] = [];
  private told = 0;
  private index?: Set<Value>;

  constructor(private readonly agenda: Agenda) {}

  add(value: Value): void {
    if (this.index ? this.index.has(value) : this.values.includes(value)) return;
    if (this.values.length === INDEXED_FROM) this.index = new Set(this.values);
    this.index?.add(value);
    if (this.values.push(value) === this.told + 1) this.agenda.push(this);
  }

  /** Gives each value, present and future, to another cell or to a function. */
  feed(watcher: Cell | ((value: Value) => void)): void {
    this.watchers.push(watcher);
    for (let i = 0, count = this.told; i < count; i++) give(watcher, this.values[i]);
  }

  filter(test: (value: Value) => boolean): Cell {
    const cell = new Cell(this.agenda);
    this.feed((value) => test(value) && cell.add(value));
    return cell;
  }

  tell(): void {
    while (this.told < this.values.length) {
      const value = this.values[this.told++];
      for (let i = 0, count = this.watchers.length; i < count; i++) give(this.watchers[i], value);
    }
  }
}

function give(watcher: Cell | ((value: Value) => void), value: Value): void {
  if (watcher instanceof Cell) watcher.add(value);
  else watcher(value);
}

/** An object or an array of the program's: a class's instances, its prototype, or what one literal makes. */
export class Thing {
  readonly fields = new Map<string, Cell>();
  /** What is stored under computed names. */
  readonly others: Cell;
  /** An array's; and what is stored on the runtime's objects under a key that may be a number. */
  readonly elements: Cell;
  readonly parents: Cell;
  /** The statements that make it. */
  readonly births: Site[] = [];
  /** The constructor, if it is an instance. */
  maker?: Activation;
  /** The first store of each field that its making always sets. */
  readonly initialisers = new Map<string, Node>();
  /** The fields that are stored to anywhere else. */
  readonly changed = new Set<string>();
  readonly namesRead = new Set<string>();
  /** The members that the runtime gives it. */
  natives?: string[];
  /** Its fields are listed, printed or named by computed keys, so each must stay where it is. */
  isReflected = false;
  /** A field may be deleted, or its prototype changed. */
  isReshaped = false;
  /** The program can tell whether it is an array or a buffer or, for a prototype, who inherits from it. */
  isTested = false;
  isPrinted = false;
  private merged?: Cell;
  private readonly listers: ((cell: Cell, name: string) => void)[] = [];

  constructor(
    readonly kind: Kind.Map | Kind.Array,
    private readonly agenda: Agenda,
  ) {
    this.others = new Cell(agenda);
    this.elements = new Cell(agenda);
    this.parents = new Cell(agenda);
  }

  field(name: string): Cell {
    const known = this.fields.get(name);
    if (known) return known;
    const cell = new Cell(this.agenda);
    this.fields.set(name, cell);
    for (const lister of [...this.listers]) lister(cell, name);
    return cell;
  }

  /** What any of its fields holds. */
  anyField(): Cell {
    if (this.merged) return this.merged;
    const merged = (this.merged = new Cell(this.agenda));
    this.list((cell) => cell.feed(merged));
    this.others.feed(merged);
    if (this.kind === Kind.Map) this.elements.feed(merged);
    return merged;
  }

  /** Gives each named field, present and future. */
  list(lister: (cell: Cell, name: string) => void): void {
    this.isReflected = true;
    this.listers.push(lister);
    for (const [name, cell] of [...this.fields]) lister(cell, name);
  }
}

/** A function as it is analysed. Most have one activation; generic ones and those of arrays have one for each use. */
export class Activation {
  /** By slot: its parameters, and the locals that its closures share. */
  readonly slots = new Map<number, Cell>();
  readonly returned: Cell;
  readonly callers: Site[] = [];
  readonly calls: { at: number; callee: Activation }[] = [];
  /** The reads that bind it to an object. */
  readonly binders = new Set<Access>();
  readonly unbound: Callable = { kind: Kind.Function, activation: this, isBound: false };
  readonly bound: Callable = { kind: Kind.Function, activation: this, isBound: true };
  /** What its calls of natives make. */
  readonly made = new Map<string, Thing>();
  readonly closures = new Map<number, Activation>();
  /** Of the helpers that it uses, by the use. */
  readonly copies = new Map<Node, Map<Activation, Activation>>();
  /** The stores by which a value may outlive the call. No `into` means anywhere. */
  readonly stores: { at: number; value: Cell; into?: Cell }[] = [];
  isRun = false;
  /** The runtime calls it. */
  isRoot = false;
  /** The program can tell one binding of it from another. */
  isObserved = false;

  constructor(
    readonly index: number,
    readonly procedure: Procedure,
    private readonly agenda: Agenda,
    readonly outer?: Activation,
    /** How many copies for one use lie between it and an ordinary function. */
    readonly depth = 0,
  ) {
    this.returned = new Cell(agenda);
  }

  slot(slot: number): Cell {
    if (!this.slots.has(slot)) this.slots.set(slot, new Cell(this.agenda));
    return this.slots.get(slot) as Cell;
  }
}

export interface Site {
  activation: Activation;
  /** The statement's place in the body. */
  at: number;
}

/** A read or a store of a field, an element or a global. */
export interface Access extends Site {
  node: Node;
  /** None if it is computed. */
  name?: string;
  receivers: Cell;
  /** What is read or stored. */
  value: Cell;
  /** The objects in which it looks. */
  holders: Thing[];
  /** It may see a field before it is set, or one that the runtime changes. */
  isVolatile: boolean;
}
