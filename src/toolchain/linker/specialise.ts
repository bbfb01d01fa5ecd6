// Rewrites each function by what the analysis has found. Whatever it drops that could throw stays behind as a check.
import type { Analysis } from "./analysis/analyse.js";
import { baseOf } from "./analysis/definitions.js";
import { Way } from "./analysis/interpreter.js";
import type { Value } from "./analysis/values.js";
import { isNullish, isThing, Kind } from "./analysis/values.js";
import type { World } from "./analysis/world.js";
import type { Classes } from "./classes.js";
import { findClasses, makeOwnObject } from "./classes.js";
import type { Node, Procedure } from "./code.js";
import { copyOf, fallsThrough, FLAG, isCall, isJump, node, Op, Trait } from "./code.js";
import { checksOf, isLiteral } from "./effects.js";
import { newToken } from "./image.js";
import type { Layouts } from "./layouts.js";
import { planLayouts } from "./layouts.js";
import type { Methods } from "./methods.js";
import { findMethods } from "./methods.js";
import { markTraits } from "./traits.js";

interface Plan extends Layouts {
  world: World;
  methods: Methods;
  classes: Classes;
  /** What names each object that is made once: its global, or the token that stands for a hollow one. */
  names: Map<Value, Node>;
  /** The same, by the statement that makes a literal. */
  births: Map<Node, Node>;
}

const CONSTANT_OPS: Record<number, Op | undefined> = {
  [Kind.Undefined]: Op.Undefined,
  [Kind.Null]: Op.Null,
  [Kind.True]: Op.True,
  [Kind.False]: Op.False,
};

const returnNothing = (): Node => node(Op.Return, 0, [node(Op.Undefined)]);

class Rewriter {
  /** What the present statement no longer computes. */
  private dropped: Node[] = [];
  private readonly isOurs: boolean;

  constructor(
    private readonly plan: Plan,
    private readonly procedure: Procedure,
  ) {
    this.isOurs = procedure.origin !== "user";
  }

  rewrite(): void {
    const { procedure, plan } = this;
    const body = procedure.body.flatMap((statement) => {
      if (plan.classes.idle.has(statement)) return [];
      if (!plan.world.reached.has(statement))
        return this.isOurs && statement.op !== Op.Label ? [] : [withoutMarks(statement)];
      this.dropped = [];
      const rewritten = this.statement(statement);
      return [...checksOf(this.dropped, procedure, statement.place), ...rewritten];
    });
    const targets = new Set(body.filter(isJump).map(({ n }) => n));
    procedure.body = body.filter(({ op, n }) => op !== Op.Label || targets.has(n));
    if (fallsThrough(procedure.body.at(-1) ?? node(Op.Label))) procedure.body.push(returnNothing());
  }

  private statement(statement: Node): Node[] {
    const { world, places, births } = this.plan;
    const { op, n, place } = statement;
    const made = (code: Op, number: number, args: Node[]): Node => node(code, number, args, 0, place);
    if (isCall(statement)) return [this.call(statement)];
    const args = statement.args.map((arg) => this.expression(arg));
    const field = op === Op.IndexSet ? places.get(statement) : undefined;
    if (field === "nowhere" || (field && "global" in field)) {
      const [owner, key, value] = args;
      const mayBeAbsent = world.valuesOf(statement.args[0]).some(isNullish);
      this.dropped.push(node(Op.Index, 0, [owner, key], mayBeAbsent ? 0 : Trait.All));
      if (field !== "nowhere") return [made(Op.StoreGlobal, field.global, [value])];
      this.dropped.push(value);
      return [];
    }
    if (field) args[1] = node(Op.Integer, field.element);
    const ways = op === Op.JumpUnless || op === Op.JumpIfNoResult ? (world.ways.get(statement) ?? 0) : undefined;
    if (this.isOurs && ways !== undefined && ways !== (Way.On | Way.Away)) {
      this.dropped.push(...args);
      if (ways !== Way.Away) return ways === Way.On ? [] : [returnNothing()];
      return [
        ...(op === Op.JumpIfNoResult ? [made(Op.StoreResult, 0, [node(Op.Undefined)])] : []),
        made(Op.Jump, n, []),
      ];
    }
    const self = births.get(statement);
    if (self && self.op !== Op.Global) return [made(Op.StoreResult, 0, [copyOf(self)])];
    return [made(op, n, args), ...(self ? [made(Op.StoreGlobal, self.n, [node(Op.Result)])] : [])];
  }

  private call(call: Node): Node {
    const { methods, classes, world } = this.plan;
    const made = (args: Node[]): Node => node(Op.Call0 + args.length - 1, 0, args, 0, call.place);
    const rest = (from: Node[]): Node[] => from.map((arg) => this.expression(arg));
    const [callee, ...args] = call.args;
    const method = methods.calls.get(call);
    if (method !== undefined) {
      // Where the method was parked in a local, that now holds its object.
      const self = methods.reads.has(callee) ? this.expression(callee) : copyOf(callee);
      return made([node(Op.Function, method), self, ...rest(args)]);
    }
    if (classes.bases.has(baseOf(call) ?? -1)) return made(rest([...callee.args, ...args]));
    const [only, ...others] = world.valuesOf(callee);
    const rewritten = this.expression(callee);
    if (!this.isOurs || only?.kind !== Kind.Function || others.length > 0 || !this.needsNoObject(only))
      return made([rewritten, ...rest(args)]);
    this.dropped.push(rewritten);
    return made([node(Op.Function, only.activation.index), ...rest(args)]);
  }

  /** A method of an object that is made once finds that object in its global. */
  private needsNoObject({ activation }: Value & { kind: Kind.Function }): boolean {
    const { flags, origin } = activation.procedure;
    if (activation !== this.plan.world.functionAt(activation.index) || flags & FLAG.isConstructor) return false;
    if (!(flags & FLAG.needsThis)) return true;
    const [self, ...others] = activation.slot(0).values;
    return origin !== "user" && others.length === 0 && this.plan.singletons.has(self);
  }

  private expression(expression: Node): Node {
    const { world, methods, places } = this.plan;
    const { op, n, traits } = expression;
    const args = expression.args.map((arg) => this.expression(arg));
    if (op === Op.NumericKey) return args[0];
    let rewritten = node(op, n, args, traits);
    const field = places.get(expression);
    if (methods.reads.has(expression)) {
      if (!(traits & Trait.NeverThrows)) this.dropped.push(copyOf(rewritten));
      return args[0];
    }
    if (field && field !== "nowhere") {
      if ("global" in field) this.dropped.push(rewritten);
      rewritten =
        "global" in field
          ? node(Op.Global, field.global, [], traits)
          : node(Op.Index, 0, [args[0], node(Op.Integer, field.element)], traits);
    }
    const constant = this.isOurs && !isLiteral(rewritten) ? this.constantOf(world.valuesOf(expression)) : undefined;
    if (constant) this.dropped.push(rewritten);
    return constant ?? rewritten;
  }

  private constantOf([only, other]: Value[]): Node | undefined {
    if (!only || other) return undefined;
    const self = this.plan.names.get(only);
    if (self) return copyOf(self);
    const op = CONSTANT_OPS[only.kind];
    return op && node(op);
  }
}

function withoutMarks({ op, n, args, place }: Node): Node {
  return op === Op.NumericKey ? withoutMarks(args[0]) : node(op, n, args.map(withoutMarks), 0, place);
}

function allocationOf(self: Node | undefined, length: number | undefined): Node {
  if (self && self.op !== Op.Global) return node(Op.StoreResult, 0, [copyOf(self)]);
  return length === undefined ? node(Op.AllocMap) : node(Op.AllocArray, 0, [node(Op.Integer, length)]);
}

/** It gives the reason for each `@packed` class that stays an object, by its constructor. */
export function specialise(analysis: Analysis): Map<number, string> {
  const { world } = analysis;
  const { procedures } = world.image;
  markTraits(world);
  const methods = findMethods(analysis);
  const classes = findClasses(analysis, methods);
  const layouts = planLayouts(analysis, methods, classes);
  const plan: Plan = { ...layouts, world, methods, classes, names: new Map(), births: new Map() };
  const made = new Map<number, Node>();
  for (const [thing, global] of layouts.singletons) {
    if (!isThing(thing)) continue;
    const self = layouts.hollow.has(thing) ? newToken(world.image) : node(Op.Global, global);
    plan.names.set(thing, self);
    const [{ activation, at }] = thing.births;
    if (thing.maker) made.set(thing.maker.index, self);
    else plan.births.set(activation.procedure.body[at], self);
  }
  world.image.shapes = layouts.shapes;

  for (const [index, procedure] of procedures) {
    new Rewriter(plan, procedure).rewrite();
    const self = made.get(index);
    if (self?.op === Op.Global)
      procedure.body.unshift(node(Op.StoreGlobal, self.n, [node(procedure.shared.has(0) ? Op.Shared : Op.Local)]));
    if (classes.makers.has(index)) makeOwnObject(procedure, allocationOf(self, layouts.lengths.get(index)));
    if (classes.bases.has(index) || methods.plain.has(index)) procedure.flags &= FLAG.hasRest;
  }
  return layouts.unpacked;
}
