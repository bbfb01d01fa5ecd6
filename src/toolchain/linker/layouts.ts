// Decides where each field of a library's objects lies. A named field takes 16 bytes of heap and two steps to read.
// A field of an object that is made only once can be a global, which takes 8 bytes and one step, and needs no object.
// The instances of a `@packed` class can be arrays: 8 bytes a field, and three steps.
import type { Shapes } from "../debug-info.js";
import type { Analysis } from "./analysis/analyse.js";
import type { Access, Thing, Value } from "./analysis/values.js";
import { isNullish, isThing, Kind } from "./analysis/values.js";
import type { World } from "./analysis/world.js";
import { chainOf, remember } from "./analysis/world.js";
import type { Classes } from "./classes.js";
import type { Node } from "./code.js";
import { FIRST_FIELD_GLOBAL, FIRST_SINGLETON, FLAG, Op } from "./code.js";
import type { Methods } from "./methods.js";

/** Where one access finds its field. A field that nothing reads is nowhere. */
export type Place = { global: number } | { element: number } | "nowhere";

export interface Layouts {
  places: Map<Node, Place>;
  /** The global that holds each object which is made once. */
  singletons: Map<Value, number>;
  /** Those of them that have nothing left in them, so that only their identity matters. */
  hollow: Set<Value>;
  /** How many elements each packed class has, by its constructor. */
  lengths: Map<number, number>;
  shapes: Shapes;
  /** Why a `@packed` class is not, by its constructor. */
  unpacked: Map<number, string>;
}

/** One read or store in the code, over all activations. */
interface Use {
  node: Node;
  name: string;
  /** But for `undefined` and `null`. */
  receivers: Value[];
  /** A user's read that may throw must name its field, as the stock compiler has it. */
  mustStay: boolean;
}

type UsesByName = Map<string, Use[]>;

function usesByThing(world: World, methods: Methods): Map<Value, UsesByName> {
  const all = new Map<Value, UsesByName>();
  for (const [node, accesses] of world.accesses) {
    const [{ name, activation }] = accesses;
    if (name === undefined || node.op === Op.Global || methods.reads.has(node)) continue;
    const values = [...new Set(accesses.flatMap(({ receivers }: Access) => receivers.values))];
    const receivers = values.filter((value) => !isNullish(value));
    const use = { node, name, receivers, mustStay: activation.procedure.origin === "user" && values.some(isNullish) };
    for (const thing of receivers.filter(({ kind }) => kind === Kind.Map))
      remember(
        remember(all, thing, (): UsesByName => new Map()),
        name,
        () => [],
      ).push(use);
  }
  return all;
}

/** Why a field must be read by its name, if it must. */
function obstacleTo(thing: Thing, name: string, uses: Use[]): string | undefined {
  const isInherited = chainOf(thing)
    .slice(1)
    .some((link) =>
      isThing(link)
        ? link.fields.get(name)?.values.length || link.others.values.length || link.natives?.includes(name)
        : !isNullish(link),
    );
  if (isInherited) return `"${name}" may be inherited`;
  const mindsBinding = (value: Value): boolean =>
    value.kind === Kind.Function &&
    !value.isBound &&
    (value.activation.isObserved || (value.activation.procedure.flags & FLAG.needsThis) !== 0);
  if (thing.field(name).values.some(mindsBinding)) return `"${name}" holds a function that is bound by reading it`;
  return uses.some(({ mustStay }) => mustStay) ? `the program reads "${name}" of what may be undefined` : undefined;
}

/** What the simulator reads, each with the name of the field in which it finds it. */
function watchedThings(world: World): Map<Thing, string[]> {
  const names = world.image.source.watched ?? [];
  const watched = new Map<Thing, string[]>();
  const watch = (value: Value, field: string): void => {
    if (!isThing(value) || watched.get(value)?.includes(field)) return;
    remember(watched, value, () => []).push(field);
    for (const element of value.elements.values) watch(element, field);
    for (const [name, cell] of value.fields)
      if (!value.maker || names.includes(name)) for (const held of cell.values) watch(held, name);
  };
  for (const value of world.watched.values) watch(value, "");
  return watched;
}

class Planner {
  readonly layouts: Layouts = {
    places: new Map(),
    singletons: new Map(),
    hollow: new Set(),
    lengths: new Map(),
    shapes: { singletons: [], packed: {} },
    unpacked: new Map(),
  };
  private readonly world: World;
  private readonly uses: Map<Value, UsesByName>;
  private readonly watched: Map<Thing, string[]>;
  /** The objects whose fields are the linker's to place. */
  private readonly free: Thing[];
  private globals = FIRST_FIELD_GLOBAL;

  constructor(
    private readonly analysis: Analysis,
    methods: Methods,
    private readonly classes: Classes,
  ) {
    this.world = analysis.world;
    this.uses = usesByThing(this.world, methods);
    this.watched = watchedThings(this.world);
    this.free = this.world.things.filter(({ kind, maker, births: [birth], isReflected }) => {
      const origin = (maker ?? birth?.activation)?.procedure.origin;
      return kind === Kind.Map && origin !== undefined && origin !== "user" && !isReflected;
    });
    this.dropUnread();
    const instances = this.free.filter((thing) => thing.maker?.slot(0).values.length === 1 && this.isSingle(thing));
    // A global outlives its object. So a literal's fields stay in it, unless such an instance keeps it anyway, or a
    // global that is never given anything else.
    const kept = new Set([
      ...instances.flatMap(({ fields }) => [...fields.values()].flatMap(({ values }) => values)),
      ...[...this.world.globals.fields.values()].flatMap(({ values }) => (values.length === 1 ? values : [])),
    ]);
    const literals = this.free.filter(
      (thing) => !thing.maker && kept.has(thing) && !this.watched.has(thing) && this.isSingle(thing),
    );
    for (const thing of [...instances, ...literals]) this.spread(thing);
    for (const thing of this.world.things) if (thing.maker?.procedure.isPacked) this.pack(thing);
  }

  private isSingle(thing: Thing): boolean {
    return this.analysis.timing.isMadeOnce(thing);
  }

  /** The uses that have no place yet. */
  private usesOf(thing: Thing): [string, Use[]][] {
    const open = [...(this.uses.get(thing) ?? [])].map(([name, uses]): [string, Use[]] => [
      name,
      uses.filter(({ node }) => !this.layouts.places.has(node)),
    ]);
    return open.filter(([, uses]) => uses.length > 0);
  }

  private dropUnread(): void {
    const free = new Set<Value>(this.free.filter((thing) => !this.watched.has(thing)));
    for (const thing of free)
      for (const [name, uses] of this.usesOf(thing as Thing))
        for (const { node, receivers, mustStay } of uses)
          if (
            node.op === Op.IndexSet &&
            !mustStay &&
            receivers.every((one) => free.has(one) && !(one as Thing).namesRead.has(name))
          )
            this.layouts.places.set(node, "nowhere");
  }

  private spread(thing: Thing): void {
    const { singletons, places, shapes } = this.layouts;
    const self = FIRST_SINGLETON + singletons.size;
    singletons.set(thing, self);
    const fields: [string, number][] = [];
    for (const [name, uses] of this.usesOf(thing)) {
      if (obstacleTo(thing, name, uses) || uses.some(({ receivers }) => receivers.length > 1)) continue;
      const global = this.globals++;
      fields.push([name, global]);
      for (const { node } of uses) places.set(node, { global });
    }
    if (this.watched.has(thing)) shapes.singletons.push({ self, fields: Object.fromEntries(fields) });
    else if (
      this.usesOf(thing).length === 0 &&
      !thing.isTested &&
      (!thing.maker || this.classes.makers.has(thing.maker.index))
    )
      this.layouts.hollow.add(thing);
  }

  /** Classes that share an access, as a base class makes them do, share one order of fields. */
  private pack(first: Thing): void {
    const { lengths, places, unpacked, shapes, singletons } = this.layouts;
    if (lengths.has(first.maker?.index as number) || singletons.has(first)) return;
    const group = new Set<Value>([first]);
    const order: string[] = [];
    for (const member of group) {
      const obstacle = this.obstacleToPacking(member);
      if (obstacle)
        return void unpacked.set(
          first.maker?.index as number,
          member === first ? obstacle : "it shares an access with an object that is not packed",
        );
      const uses = new Map(this.usesOf(member as Thing));
      for (const name of [...(member as Thing).initialisers.keys(), ...uses.keys()])
        if (uses.has(name) && !order.includes(name)) order.push(name);
      for (const { receivers } of [...uses.values()].flat()) for (const other of receivers) group.add(other);
    }
    const members = [...group] as Thing[];
    const uses = members.map((member) => this.usesOf(member));
    members.forEach((member, i) => {
      lengths.set(member.maker?.index as number, Math.max(0, ...uses[i].map(([name]) => order.indexOf(name) + 1)));
      for (const [name, all] of uses[i]) for (const { node } of all) places.set(node, { element: order.indexOf(name) });
      for (const field of this.watched.get(member) ?? []) shapes.packed[field] = order;
    });
  }

  private obstacleToPacking(value: Value): string | undefined {
    if (!isThing(value) || !value.maker?.procedure.isPacked || this.layouts.singletons.has(value))
      return "it is not marked";
    if (!this.free.includes(value) || value.isTested) return "it is listed, printed, or read by a computed key";
    if (!this.classes.makers.has(value.maker.index))
      return "it needs its prototype, is a base class too, or has a closure in its constructor";
    const fields = this.watched.get(value) ?? [];
    const sharesField = [...this.watched].some(
      ([other, its]) => other !== value && its.some((one) => fields.includes(one)),
    );
    if (fields.includes("") || sharesField) return "the simulator could not tell it from an array";
    return this.usesOf(value)
      .map(([name, uses]) => obstacleTo(value, name, uses))
      .find((obstacle) => obstacle !== undefined);
  }
}

export function planLayouts(analysis: Analysis, methods: Methods, classes: Classes): Layouts {
  return new Planner(analysis, methods, classes).layouts;
}
