// What the calls say of order: what runs only once, and what can run while an object is half made.
import type { Node, Procedure } from "../code.js";
import { FLAG, isJump, MAIN, Op, walk } from "../code.js";
import type { Step } from "./initialisers.js";
import { leaksThis, loopsOf, stepsOf } from "./initialisers.js";
import type { Activation, Site, Thing, Value } from "./values.js";
import { isThing, Kind } from "./values.js";
import type { Postponed, World } from "./world.js";
import { remember } from "./world.js";

const MANY = 2;

/** The making of one object, or the top level's setting of the globals. Times are places in `steps`. */
interface Making {
  steps: Step[];
  /** When each function can first run with the object in its reach. */
  firstRun: Map<Activation, number>;
  /** From then on, code that is not called from here may get at it. */
  publishedAt: number;
}

/** It holds for the world as it is when this is made. */
export class Timing {
  private readonly counts = new Map<Activation, number>();
  private readonly loops = new Map<Procedure, [number, number][]>();
  private readonly guards = new Map<Procedure, number>();
  private readonly makings = new Map<Thing, Making>();
  private readonly activations = new Map<Procedure, Activation[]>();
  private readonly main: Activation;

  constructor(private readonly world: World) {
    this.main = world.functionAt(MAIN);
    for (const activation of world.running) remember(this.activations, activation.procedure, () => []).push(activation);
    for (let hasGrown = true; hasGrown;) {
      hasGrown = false;
      for (const activation of world.running) {
        const own = activation.isRoot ? MANY : Number(activation === this.main);
        const count = Math.min(MANY, own + this.timesOf(activation.callers));
        hasGrown ||= count !== (this.counts.get(activation) ?? 0);
        this.counts.set(activation, count);
      }
    }
  }

  isMadeOnce({ births }: Thing): boolean {
    return births.length > 0 && this.timesOf(births) === 1;
  }

  /** Whether a read may find a field missing that its object's making sets. */
  mayComeEarly({ access, holder, name }: Postponed): boolean {
    if (holder.isReshaped) return true;
    if (!holder.maker && holder !== this.world.globals) return false;
    const { steps, firstRun, publishedAt } = remember(this.makings, holder, () => this.makingOf(holder));
    const setAt = steps.findIndex(({ statement }) => statement === holder.initialisers.get(name));
    const { activation, at } = access;
    const readAt = steps.findIndex((step) => step.at === at && step.procedure === activation.procedure);
    return (readAt >= 0 && readAt <= setAt) || (firstRun.get(activation) ?? Infinity) < setAt || publishedAt < setAt;
  }

  private timesOf(sites: Site[]): number {
    let sum = 0;
    for (const { activation, at } of sites) {
      const { procedure } = activation;
      const loops = remember(this.loops, procedure, () => loopsOf(procedure.body));
      const count = this.counts.get(activation) ?? 0;
      if (loops.some(([top, end]) => top <= at && at <= end)) sum += count * MANY;
      else sum += count === MANY && at > remember(this.guards, procedure, () => this.guardOf(procedure)) ? 1 : count;
      if (sum >= MANY) return MANY;
    }
    return sum;
  }

  /** The place of the store in an opening `if (flag) throw ...; flag = true;`, past which a function runs only once. */
  private guardOf(procedure: Procedure): number {
    const { body } = procedure;
    const [test] = body[0].args;
    if (body[0].op !== Op.JumpUnless || test.op !== Op.Global) return Infinity;
    const end = body.findIndex((statement, at) => at > 0 && (isJump(statement) || statement.op === Op.Label));
    const [exit, label, store] = body.slice(end - 1);
    const isFlag = ({ op, n }: Node): boolean => op === Op.StoreGlobal && n === test.n;
    if (end < 0 || exit.op !== Op.Throw || label.op !== Op.Label || label.n !== body[0].n) return Infinity;
    if (!isFlag(store) || store.args[0].op !== Op.True) return Infinity;
    // Only the top level may clear the flag, and only before the function can have run.
    const first = this.world.globals.initialisers.get(`${test.n}`);
    const isCleared = this.world.running.some((one) =>
      one.procedure.body.some((other) => isFlag(other) && other !== store && other !== first),
    );
    const { steps, firstRun } = remember(this.makings, this.world.globals, () => this.makingOf(this.world.globals));
    const clearedAt = steps.findIndex(({ statement }) => statement === first);
    const runsEarly = this.activations.get(procedure)?.some((one) => (firstRun.get(one) ?? Infinity) < clearedAt);
    return isCleared || runsEarly ? Infinity : end + 1;
  }

  private makingOf(thing: Thing): Making {
    const { world } = this;
    const steps = stepsOf(world, (thing.maker ?? this.main).procedure);
    const givesFunction = (read: Node): boolean => world.valuesOf(read).some(({ kind }) => kind === Kind.Function);
    const leakedAt = thing.maker ? steps.findIndex((step) => leaksThis(step, givesFunction)) : 0;
    const making = { steps, firstRun: new Map<Activation, number>(), publishedAt: Infinity };
    if (leakedAt < 0) return making;
    const reach = (activation: Activation, time: number): void => {
      if (making.firstRun.has(activation)) return;
      making.firstRun.set(activation, time);
      for (const { callee } of activation.calls) reach(callee, time);
    };
    if (!thing.maker) for (const activation of world.running) if (activation.isRoot) reach(activation, 0);
    for (let time = leakedAt; time < steps.length; time++) {
      const { procedure, at } = steps[time];
      // The statements of a base class's constructor are steps themselves.
      if (steps[time + 1]?.at === 0) continue;
      for (const { calls } of this.activations.get(procedure) ?? [])
        for (const call of calls) if (call.at === at) reach(call.callee, time);
    }
    if (thing.maker) making.publishedAt = this.publicationOf(thing, making, leakedAt);
    else this.awaitNaming(making);
    return making;
  }

  /** A handler is called from a loop that started earlier, but it cannot run before some statement has named it. */
  private awaitNaming({ steps, firstRun }: Making): void {
    const named = new Map<number, number>();
    const name = (statement: Node, time: number): void =>
      walk(statement, ({ op, n }) => {
        if ((op !== Op.Function && op !== Op.MakeClosure) || named.has(n)) return;
        named.set(n, time);
        for (const inner of (this.world.image.procedures.get(n) as Procedure).body) name(inner, time);
      });
    steps.forEach(({ statement }, time) => name(statement, time));
    for (const [activation, time] of firstRun)
      firstRun.set(activation, Math.max(time, named.get(activation.index) ?? 0));
  }

  /** When the object, or something made since that may hold it, is first put where older code could find it. */
  private publicationOf(thing: Thing, { steps, firstRun }: Making, leakedAt: number): number {
    const makers = new Set(steps.flatMap(({ procedure }) => this.activations.get(procedure) ?? []));
    const isWithin = (activation: Activation | undefined): boolean =>
      activation !== undefined && (makers.has(activation) || firstRun.has(activation));
    const holds = (value: Value, seen: Set<Value>): boolean => {
      if (value === thing) return true;
      if (seen.has(value)) return false;
      seen.add(value);
      if (value.kind === Kind.NativeFunction) return holds(value.self, seen);
      if (value.kind === Kind.Function) return value.isBound || isWithin(value.activation.outer);
      if (!isThing(value)) return false;
      const cells = [...value.fields.values(), value.others, value.elements];
      // A function that is read from a field is bound to its holder.
      return cells.some(({ values }) => values.some((held) => holds(held, seen)));
    };
    const isNew = (value: Value): boolean =>
      value.kind <= Kind.Null ||
      (isThing(value) &&
        value.births.length > 0 &&
        value.births.every(({ activation }) => isWithin(activation) && this.counts.get(activation) === 1));
    const publishes = (
      { procedure, binders }: Activation,
      { at, value, into }: Activation["stores"][number],
    ): boolean => {
      const { op, args } = procedure.body[at];
      const isOwn = op === Op.IndexSet && args[0].n === 0 && (args[0].op === Op.Local || args[0].op === Op.Shared);
      if (isOwn && procedure.flags & FLAG.isConstructor && binders.size === 0) return false;
      return !into?.values.every(isNew) && value.values.some((one) => holds(one, new Set()));
    };
    let publishedAt = Infinity;
    for (const [activation, time] of firstRun)
      if (time < publishedAt && activation.stores.some((store) => publishes(activation, store))) publishedAt = time;
    for (let time = leakedAt; time < Math.min(steps.length, publishedAt); time++)
      for (const activation of this.activations.get(steps[time].procedure) ?? [])
        if (activation.stores.some((store) => store.at === steps[time].at && publishes(activation, store))) return time;
    return publishedAt;
  }
}
