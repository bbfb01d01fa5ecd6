// Walks one function's statements, as far as they can be reached, and ties the cells of its expressions together.
import type { Node, Procedure } from "../code.js";
import {
  contains,
  fallsThrough,
  FLAG,
  isCall,
  isField,
  isJump,
  isSame,
  isString,
  Op,
  RESULT,
  slotRead,
} from "../code.js";
import { placesOfLabels } from "../flow.js";
import { textOf } from "../image.js";
import type { Calls } from "./calls.js";
import { showKind } from "./calls.js";
import type { Heap } from "./heap.js";
import { initialiseLiteral, isSetBeforeUse } from "./initialisers.js";
import type { Access, Activation, Cell, Value } from "./values.js";
import {
  BUFFER,
  canBeFalsy,
  canBeTruthy,
  FALSE,
  isNullish,
  isThing,
  Kind,
  NATIVE,
  NULL,
  NUMBER,
  TEXT,
  TRUE,
  UNDEFINED,
} from "./values.js";
import type { World } from "./world.js";
import { Named, remember } from "./world.js";

export const enum Way {
  On = 1,
  Away = 2,
}

/** What is known at one statement. */
interface State {
  /** By slot, with the result register first. */
  locals: (Cell | undefined)[];
  /** Reads that have just been seen to give neither `undefined` nor `null`. */
  present: Node[];
}

const CONSTANTS: Record<number, Value | undefined> = {
  [Op.Undefined]: UNDEFINED,
  [Op.Null]: NULL,
  [Op.True]: TRUE,
  [Op.False]: FALSE,
  [Op.StaticBuffer]: BUFFER,
  [Op.Spec]: NATIVE,
  [Op.BuiltInString]: TEXT,
  [Op.AsciiString]: TEXT,
  [Op.Utf8String]: TEXT,
};
const FIELD_OWNERS: Record<number, Named | undefined> = {
  [Op.ObjectField]: Named.Object,
  [Op.MathField]: Named.Math,
  [Op.DsField]: Named.DeviceScript,
};
const EQUALITIES = [Op.Equal, Op.NotEqual, Op.LooseEqual, Op.LooseNotEqual];
const OTHER_TESTS = [Op.AtMost, Op.Less, Op.IsNaN];

const isPresent = (value: Value): boolean => !isNullish(value);
const forked = ({ locals, present }: State): State => ({ locals: [...locals], present: [...present] });

export class Interpreter {
  private readonly procedure: Procedure;
  private readonly body: Node[];
  private readonly labels: Map<number, number>;
  /** The locals at each label that can be reached in more than one way. */
  private readonly joins = new Map<number, Cell[]>();
  private readonly ways = new Map<number, number>();
  /** Where an exception, or a jump out of a `try`, may land. Any store may come before that. */
  private readonly landings: number[];
  private readonly entered = new Set<number>();
  /** Cells that hold nothing nullish by their making. */
  private readonly narrowed = new Set<Cell>();
  private state: State = { locals: [], present: [] };
  private at = 0;

  constructor(
    private readonly world: World,
    private readonly heap: Heap,
    private readonly calls: Calls,
    private readonly activation: Activation,
    /** It names the statements whose effect is already in the world. */
    private readonly isSkipped?: (statement: Node) => boolean,
  ) {
    this.procedure = activation.procedure;
    this.body = world.bodyOf(this.procedure);
    this.labels = placesOfLabels(this.body);
    this.landings = this.body.filter(({ op }) => op === Op.Try || op === Op.ThrowJump).map(({ n }) => n);
    const count = (label: number): unknown => this.ways.set(label, (this.ways.get(label) ?? 0) + 1);
    this.body.forEach((statement, at) => {
      if (isJump(statement)) count(statement.n);
      if (statement.op === Op.Label && (at === 0 || fallsThrough(this.body[at - 1]))) count(statement.n);
    });
    this.landings.forEach(count);
  }

  run(): void {
    const { activation, procedure, world } = this;
    const locals = [world.constant(UNDEFINED)];
    for (let slot = 0; slot < procedure.parameters; slot++) locals.push(activation.slot(slot));
    for (const slot of procedure.shared)
      if (slot >= procedure.parameters && !isSetBeforeUse(world, procedure, slot)) activation.slot(slot).add(UNDEFINED);
    this.runFrom(0, { locals, present: [] });
  }

  private runFrom(from: number, state: State): void {
    this.state = state;
    for (this.at = from; this.at < this.body.length; this.at++) {
      const statement = this.body[this.at];
      if (statement.op === Op.Label) return this.jump(statement.n, this.state);
      this.world.reached.add(statement);
      if (!this.isSkipped?.(statement) && !this.execute(statement)) return;
    }
  }

  private later(from: number, state: State): void {
    this.world.agenda.push(() => this.runFrom(from, state));
  }

  private joinAt(label: number): Cell[] {
    return remember(this.joins, label, () => Array.from({ length: this.procedure.slots + 1 }, () => this.world.cell()));
  }

  private jump(label: number, state: State): void {
    let next = state;
    if (this.ways.get(label) !== 1) {
      const locals = this.joinAt(label);
      locals.forEach((cell, i) => (state.locals[i] ?? this.world.constant(UNDEFINED)).feed(cell));
      next = { locals: [...locals], present: [] };
    }
    if (this.entered.has(label)) return;
    this.entered.add(label);
    this.later((this.labels.get(label) as number) + 1, next);
  }

  private setLocal(slot: number, cell: Cell): void {
    this.state.locals[slot - RESULT] = cell;
    if (slot !== RESULT) for (const label of this.landings) cell.feed(this.joinAt(label)[slot - RESULT]);
    this.state.present = this.state.present.filter((read) => !contains(read, (part) => slotRead(part) === slot));
  }

  /** False if the next statement does not follow at once. */
  private execute(statement: Node): boolean {
    const { world, activation, at } = this;
    const { op, n, args } = statement;
    if (op === Op.IndexSet || op === Op.IndexDelete) this.store(statement);
    else if (op === Op.JumpUnless) return this.branch(statement);
    else if (op === Op.JumpIfNoResult) return this.branchOnResult(statement);
    else {
      const cells = args.map((arg) => this.evaluate(arg));
      const [first] = cells;
      if (isCall(statement) || op === Op.CallArray) this.call(statement, cells);
      else if (op === Op.StoreLocal || op === Op.StoreResult) {
        this.setLocal(op === Op.StoreLocal ? n : RESULT, first);
        return true;
      } else if (op === Op.StoreShared) first.feed(activation.slot(n));
      else if (op === Op.StoreClosure) {
        activation.stores.push({ at, value: cells[1] });
        cells[1].feed(this.closureSlot(statement));
      } else if (op === Op.StoreGlobal) {
        activation.stores.push({ at, value: first });
        this.heap.store({ node: statement, value: first }, world.globals, `${n}`);
      } else if (op === Op.AllocMap || op === Op.AllocArray) this.allocate(statement);
      else if (op === Op.AllocBuffer) this.setLocal(RESULT, world.constant(BUFFER));
      else if (op === Op.Catch) this.setLocal(RESULT, world.thrown);
      else if (op === Op.Finally) this.setLocal(RESULT, this.orUndefined(world.thrown));
      else if (op === Op.Throw || op === Op.Rethrow) {
        activation.stores.push({ at, value: first });
        first.feed(world.thrown);
      } else if (op === Op.Return) {
        // For `undefined`, a constructor gives its object.
        if (!(this.procedure.flags & FLAG.isConstructor) || args[0].op !== Op.Undefined)
          first.feed(activation.returned);
      } else if (isJump(statement)) {
        this.jump(n, forked(this.state));
        if (op !== Op.Try) return false;
      }
    }
    this.state.present = [];
    return fallsThrough(statement);
  }

  private orUndefined(cell: Cell): Cell {
    const wider = this.world.cell(UNDEFINED);
    cell.feed(wider);
    return wider;
  }

  private call(node: Node, [callee, ...args]: Cell[]): void {
    const { world, activation, at } = this;
    const result = world.cell();
    const spread = node.op === Op.CallArray ? world.cell(UNDEFINED) : undefined;
    if (spread) args[0].feed((array) => array.kind === Kind.Array && array.elements.feed(spread));
    const call = { activation, at, node, args: spread ? [] : args, spread, result };
    callee.feed((value) => this.calls.call(call, value));
    this.setLocal(RESULT, result);
  }

  private allocate(statement: Node): void {
    const { world, activation, at } = this;
    const thing = statement.op === Op.AllocArray ? world.array() : world.thing(Kind.Map, world.objectPrototype);
    thing.births.push({ activation, at });
    if (thing.kind === Kind.Map) initialiseLiteral(world, thing, this.body, at);
    this.setLocal(RESULT, world.constant(thing));
  }

  private store(node: Node): void {
    const { heap, activation, at } = this;
    const [owner, key, stored] = node.args;
    const [receivers, keys] = [this.evaluate(owner), this.keysOf(key)];
    const value = stored ? this.evaluate(stored) : this.world.cell();
    const name = isString(key) ? textOf(this.world.image, key) : undefined;
    const access = this.access(node, name, receivers, value);
    activation.stores.push({ at, value, into: receivers });
    receivers.feed((receiver) => {
      if (!stored) heap.reshape(receiver);
      else if (name !== undefined) heap.store(access, receiver, name);
      else keys.feed((one) => heap.storeComputed(access, receiver, one, keys));
    });
    this.notePresent(owner, this.state);
    if (!stored) this.setLocal(RESULT, this.world.cell(TRUE, FALSE));
  }

  private take(statement: Node, way: Way, state: State, at: number): void {
    this.world.ways.set(statement, (this.world.ways.get(statement) ?? 0) | way);
    if (way === Way.Away) this.jump(statement.n, state);
    else this.later(at + 1, state);
  }

  /** Follows each way once some value can take it. */
  private fork(statement: Node, cell: Cell, ways: [Way, (value: Value) => boolean, State][]): false {
    const { at } = this;
    for (const [way, canTake, state] of ways) {
      let isTaken = false;
      cell.feed((value) => {
        if (isTaken || !canTake(value)) return;
        isTaken = true;
        this.take(statement, way, state, at);
      });
    }
    return false;
  }

  private branch(statement: Node): false {
    const [test] = statement.args;
    const cell = this.evaluate(test);
    const [truthy, falsy] = [forked(this.state), forked(this.state)];
    this.learn(test, true, truthy);
    this.learn(test, false, falsy);
    return this.fork(statement, cell, [
      [Way.On, canBeTruthy, truthy],
      [Way.Away, canBeFalsy, falsy],
    ]);
  }

  private branchOnResult(statement: Node): false {
    const result = this.state.locals[0] as Cell;
    const [present, absent] = [forked(this.state), forked(this.state)];
    present.locals[0] = result.filter(isPresent);
    absent.locals[0] = this.world.constant(UNDEFINED);
    absent.present = [];
    return this.fork(statement, result, [
      [Way.On, isPresent, present],
      [Way.Away, isNullish, absent],
    ]);
  }

  private learn(test: Node, truth: boolean, state: State): void {
    const { op, args } = test;
    const slot = slotRead(test);
    if (op === Op.Not || op === Op.ToBoolean) return this.learn(args[0], truth === (op === Op.ToBoolean), state);
    if (slot !== undefined) return this.narrow(slot, truth ? canBeTruthy : canBeFalsy, state);
    if (op === Op.IsNullish) return truth ? undefined : this.notePresent(args[0], state);
    const isComparison = (op === Op.Equal || op === Op.NotEqual) && args[1].op === Op.Undefined;
    const compared = op === Op.IsUndefined || isComparison ? slotRead(args[0]) : undefined;
    if (compared !== undefined)
      this.narrow(compared, (value) => (value === UNDEFINED) === (truth !== (op === Op.NotEqual)), state);
    else if (truth) this.notePresent(test, state);
  }

  private narrow(slot: number, test: (value: Value) => boolean, state: State): void {
    state.locals[slot - RESULT] = (state.locals[slot - RESULT] ?? this.world.constant(UNDEFINED)).filter(test);
  }

  private notePresent(read: Node, state: State): void {
    const slot = slotRead(read);
    if (slot === undefined) state.present.push(read);
    else if (!this.narrowed.has(state.locals[slot - RESULT] as Cell)) {
      this.narrow(slot, isPresent, state);
      this.narrowed.add(state.locals[slot - RESULT] as Cell);
    }
  }

  private closureSlot({ n, args: [level] }: Node): Cell {
    let owner: Activation | undefined = this.activation;
    for (let i = 0; i < level.n; i++) owner = owner?.outer;
    if (!owner) throw new Error("a function reads a closure that it does not have");
    return owner.slot(n);
  }

  /** Any key but a number or `undefined` may name any field. */
  private keysOf(key: Node): Cell {
    const keys = this.world.cell();
    this.evaluate(key).feed((value) => {
      showKind(value);
      keys.add(value === NUMBER || value === UNDEFINED ? value : TEXT);
    });
    return keys;
  }

  private access(node: Node, name: string | undefined, receivers: Cell, value: Cell): Access {
    const { activation, at } = this;
    const access = { activation, at, node, name, receivers, value, holders: [], isVolatile: false };
    remember(this.world.accesses, node, () => []).push(access);
    return access;
  }

  private evaluate(expression: Node): Cell {
    let cell = this.compute(expression);
    if (this.state.present.some((read) => isSame(read, expression))) cell = cell.filter(isPresent);
    remember(this.world.results, expression, () => []).push(cell);
    return cell;
  }

  private compute(node: Node): Cell {
    const { world, activation } = this;
    const { op, n } = node;
    const slot = slotRead(node);
    if (slot !== undefined) return this.state.locals[slot - RESULT] ?? world.constant(UNDEFINED);
    const constant = CONSTANTS[op];
    if (constant) return world.constant(constant);
    if (isField(node) || op === Op.Index || op === Op.Global || op in FIELD_OWNERS) return this.read(node);
    const cells = node.args.map((arg) => this.evaluate(arg));
    if (op === Op.Shared) return activation.slot(n);
    if (op === Op.LoadClosure) return this.closureSlot(node);
    if (op === Op.Function) return world.constant(world.functionAt(n).unbound);
    if (op === Op.MakeClosure)
      return world.constant(
        remember(activation.closures, n, () => world.activation(n, activation, activation.depth)).unbound,
      );
    if (op === Op.BuiltInObject) return world.constant(world.builtIn(n));
    if (op === Op.SpecPrototype) return world.constant(world.builtIn(Named.AnyPrototype));
    return this.operate(node, cells);
  }

  private read(node: Node): Cell {
    const { world, heap } = this;
    const { op, n, args } = node;
    const owner = FIELD_OWNERS[op];
    const fixed = op === Op.Global ? world.globals : owner === undefined ? undefined : world.builtIn(owner);
    const receivers = fixed ? world.constant(fixed) : this.evaluate(args[0]);
    const keys = op === Op.Index ? this.keysOf(args[1]) : undefined;
    const named = fixed ? { ...node, op: Op.BuiltInString } : !keys ? node : isString(args[1]) ? args[1] : undefined;
    const name = op === Op.Global ? `${n}` : named && textOf(world.image, named);
    const access = this.access(node, name, receivers, world.cell());
    if (op === Op.Global) heap.readGlobal(access, `${n}`);
    else if (name !== undefined) receivers.feed((receiver) => heap.read(access, receiver, name));
    else receivers.feed((receiver) => keys?.feed((key) => heap.readComputed(access, receiver, key)));
    if (!fixed) this.notePresent(args[0], this.state);
    return access.value;
  }

  private operate({ op, args }: Node, [left, right]: Cell[]): Cell {
    const { world } = this;
    const mapped = (cell: Cell, map: (value: Value) => Value[]): Cell => {
      const result = world.cell();
      cell.feed((value) => map(value).forEach((one) => result.add(one)));
      return result;
    };
    const truths = (canBeTrue: boolean, canBeFalse: boolean): Value[] => [
      ...(canBeTrue ? [TRUE] : []),
      ...(canBeFalse ? [FALSE] : []),
    ];
    const told = (isTrue: boolean): Value[] => [isTrue ? TRUE : FALSE];
    if (op === Op.New) return left;
    if (op === Op.Not) return mapped(left, (value) => truths(canBeFalsy(value), canBeTruthy(value)));
    if (op === Op.ToBoolean) return mapped(left, (value) => truths(canBeTruthy(value), canBeFalsy(value)));
    if (op === Op.IsUndefined) return mapped(left, (value) => told(value === UNDEFINED));
    if (op === Op.IsNullish) return mapped(left, (value) => told(isNullish(value)));
    if ((op === Op.Equal || op === Op.NotEqual) && args[1].op === Op.Undefined)
      return mapped(left, (value) => told((value === UNDEFINED) === (op === Op.Equal)));
    if (op === Op.LoadBuffer) left.feed((value) => isThing(value) && showKind(value));
    if (op === Op.LoadBuffer) return world.cell(NUMBER, UNDEFINED);
    if (op === Op.TypeName) return world.cell(TEXT, UNDEFINED);
    if (op === Op.TypeCode) left.feed(showKind);
    if (op === Op.Bind) {
      const bound = world.cell();
      left.feed((callee) => this.calls.bind(callee, right, bound));
      return bound;
    }
    if (op === Op.Add) {
      const sum = world.cell(NUMBER);
      for (const cell of [left, right]) cell.feed((value) => (value === TEXT ? sum.add(TEXT) : showKind(value)));
      return sum;
    }
    if (op === Op.InstanceOf) right.feed((type) => this.testAgainst(left, type));
    else if (EQUALITIES.includes(op))
      left.feed(
        (a) => a.kind === Kind.Function && right.feed((b) => b.kind === Kind.Function && [a, b].forEach(showKind)),
      );
    else if (!OTHER_TESTS.includes(op)) return world.constant(NUMBER);
    return world.cell(TRUE, FALSE);
  }

  private testAgainst(objects: Cell, type: Value): void {
    if (type.kind === Kind.Function) {
      if (this.world.isConstructor(type.activation.index))
        this.world.prototypeOf(type.activation.index).isTested = true;
    } else if (type.kind !== Kind.BuiltIn || type.id === Named.Array || type.id === Named.Buffer) {
      objects.feed(showKind);
      if (isThing(type)) type.isReflected = true;
    }
  }
}
