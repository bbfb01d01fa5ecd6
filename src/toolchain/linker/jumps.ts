// Straightens control flow. Most of the gain is in `&&` and `||`, which the stock compiler builds from temporaries.
import type { Node, Procedure } from "./code.js";
import { copyOf, fallsThrough, isJump, isSame, isSingleton, newLabel, node, Op, slotRead, slotStored } from "./code.js";
import { canThrow } from "./effects.js";
import { sizeOf } from "./encoding.js";
import { Flow, has, placesOfLabels } from "./flow.js";

const CHAIN_MAX = 16;
/** What a jump of one byte reaches, with some to spare. */
const SHORT_JUMP_BYTES = 230;

const isZero = ({ op, n }: Node): boolean => op === Op.Integer && n === 0;
/** Not `>>>`, which may give a double. The runtime takes those for false. */
const isWhole = ({ op }: Node): boolean => op === Op.BitNot || (op >= Op.BitAnd && op <= Op.ShiftRight);

/** The shortest expression that is truthy just when this one is. */
function asTest(test: Node): Node {
  if (test.op === Op.ToBoolean) return asTest(test.args[0]);
  if (test.op === Op.Not) return negated(asTest(test.args[0]));
  if (test.op !== Op.Equal && test.op !== Op.NotEqual) return test;
  if (!isWhole(test.args[0]) || !isZero(test.args[1])) return test;
  return test.op === Op.Equal ? negated(test.args[0]) : test.args[0];
}

function negated(test: Node): Node {
  if (test.op === Op.Not) return test.args[0];
  if (test.op === Op.Equal) return node(Op.NotEqual, 0, test.args);
  return test.op === Op.NotEqual ? node(Op.Equal, 0, test.args) : node(Op.Not, 0, [test]);
}

function truthOf(test: Node): boolean | undefined {
  const { op, n, args } = test;
  if (op === Op.Not) return truthOf(args[0]) === undefined ? undefined : !truthOf(args[0]);
  if (op === Op.Integer) return n !== 0;
  if (op === Op.Null) return false;
  if (op === Op.Function || isSingleton(test)) return true;
  return op === Op.True ? true : op === Op.False || op === Op.Undefined ? false : undefined;
}

/** A conditional jump on one local alone, and that local's truth when it jumps. */
function localTest({ op, args: [test] }: Node): { slot: number; jumpsOn: boolean } | undefined {
  if (op !== Op.JumpUnless) return undefined;
  const slot = slotRead(test.op === Op.Not ? test.args[0] : test);
  return slot === undefined ? undefined : { slot, jumpsOn: test.op === Op.Not };
}

/** Finds the statements behind labels. Every conditional jump must have a label after it. */
class Landings {
  private readonly places: Map<number, number>;

  constructor(private readonly body: Node[]) {
    this.places = placesOfLabels(body);
  }

  placeOf(label: number): number {
    let at = this.places.get(label) as number;
    while (this.body[at].op === Op.Label) at++;
    return at;
  }

  /** Where control ends up from `label`, past plain jumps and past tests of a local whose truth is known. */
  follow(label: number, slot?: number, truth?: boolean): number {
    for (let i = 0; i < CHAIN_MAX; i++) {
      const at = this.placeOf(label);
      const test = localTest(this.body[at]);
      if (this.body[at].op === Op.Jump) label = this.body[at].n;
      else if (test && test.slot === slot) label = this.body[test.jumpsOn === truth ? at : at + 1].n;
      else break;
    }
    return this.body[this.placeOf(label) - 1].n;
  }
}

/** What replaces a jump that follows a store, where the jump leads straight to a test or return of that local. */
function shortCut(store: Node, label: number, body: Node[], landings: Landings, flow: Flow): Node[] | undefined {
  const slot = slotStored(store);
  if (slot === undefined) return undefined;
  const at = landings.placeOf(label);
  const target = body[at];
  if (target.op === Op.Return && slotRead(target.args[0]) === slot) return [copyOf(target)];
  if (localTest(target)?.slot !== slot) return undefined;
  const truth = truthOf(store.args[0]);
  if (truth !== undefined) return [node(Op.Jump, landings.follow(label, slot, truth))];
  return has(flow.liveOut[at], slot) ? undefined : [copyOf(target), node(Op.Jump, body[at + 1].n)];
}

function thread(procedure: Procedure): void {
  const body = (procedure.body = procedure.body.flatMap((statement) => {
    if (statement.op !== Op.JumpUnless) return [statement];
    const truth = truthOf((statement.args[0] = asTest(statement.args[0])));
    if (truth === undefined) return [statement, node(Op.Label, newLabel())];
    return truth ? [] : [node(Op.Jump, statement.n)];
  }));
  const landings = new Landings(body);
  const flow = new Flow(procedure);
  procedure.body = body.flatMap((statement, i) => {
    if (statement.op !== Op.Jump && statement.op !== Op.JumpUnless) return [statement];
    const test = localTest(statement);
    const label = landings.follow(statement.n, test?.slot, test?.jumpsOn);
    const cut = statement.op === Op.Jump && i > 0 ? shortCut(body[i - 1], label, body, landings, flow) : undefined;
    return cut ?? [node(statement.op, label, statement.args, 0, statement.place)];
  });
}

function dropUnreached(body: Node[]): Node[] {
  const places = placesOfLabels(body);
  const reached = new Set<number>();
  const used = new Set<number>();
  const starts = [0];
  for (const start of starts) {
    for (let at = start; at < body.length && !reached.has(at); at++) {
      reached.add(at);
      if (isJump(body[at])) starts.push(places.get(body[at].n) as number);
      if (isJump(body[at])) used.add(body[at].n);
      if (!fallsThrough(body[at])) break;
    }
  }
  return body.filter(({ op, n }, i) => reached.has(i) && (op !== Op.Label || used.has(n)));
}

function landsAt(body: Node[], from: number, label: number): boolean {
  for (let at = from; body[at]?.op === Op.Label; at++) if (body[at].n === label) return true;
  return false;
}

function dropNeedless(body: Node[]): Node[] {
  const out: Node[] = [];
  for (let i = 0; i < body.length; i++) {
    const { op, n, args, place } = body[i];
    if ((op === Op.Jump || op === Op.JumpUnless) && landsAt(body, i + 1, n) && !args.some(canThrow)) continue;
    const skipsJump = op === Op.JumpUnless && body[i + 1].op === Op.Jump && landsAt(body, i + 2, n);
    out.push(skipsJump ? node(Op.JumpUnless, body[++i].n, [negated(args[0])], 0, place) : body[i]);
  }
  return out;
}

export function straighten(procedure: Procedure): void {
  thread(procedure);
  procedure.body = dropUnreached(dropNeedless(dropUnreached(procedure.body)));
}

/** Where two paths end in the same statement before they meet or return, one jumps into the other. */
export function shareTails(procedure: Procedure): void {
  const { body } = procedure;
  const places = placesOfLabels(body);
  const entries = new Map<number, number>();
  const replaced = new Set<number>();
  const nextOf = (at: number): number => {
    if (!fallsThrough(body[at])) return -1;
    let next = body[at + 1].op === Op.Jump ? (places.get(body[at + 1].n) as number) : at + 1;
    while (body[next].op === Op.Label) next++;
    return next;
  };
  const ends = new Map<number, number[]>();
  body.forEach((statement, at) => {
    if (statement.op === Op.Label || isJump(statement)) return;
    ends.set(nextOf(at), [...(ends.get(nextOf(at)) ?? []), at]);
  });
  const jumps = new Map<number, Node>();
  for (const group of ends.values()) {
    for (const at of group) {
      const twin = group.findLast((other) => isSame(body[other], body[at])) as number;
      const isFree = !fallsThrough(body[at]) || body[at + 1].op === Op.Jump;
      if (twin === at || !isFree || replaced.has(twin)) continue;
      entries.set(twin, entries.get(twin) ?? newLabel());
      replaced.add(at);
      jumps.set(at, node(Op.Jump, entries.get(twin)));
    }
  }
  procedure.body = body.flatMap((statement, at) =>
    entries.has(at) ? [node(Op.Label, entries.get(at)), statement] : [jumps.get(at) ?? statement],
  );
}

/**
 * The runtime can jump only on a false value, so `if (!x) return;` takes a step to negate. Where the way on never
 * comes back, it changes places with the way past it, up to where that ends too.
 */
export function invertTests(procedure: Procedure): void {
  for (let at = procedure.body.length - 1; at >= 0; at--) {
    const { body } = procedure;
    const { op, n, args, place } = body[at];
    if (op !== Op.JumpUnless || args[0].op !== Op.Not) continue;
    const away = body.findIndex((other) => other.op === Op.Label && other.n === n);
    if (away <= at + 1 || fallsThrough(body[away - 1])) continue;
    const end = body.findIndex((other, i) => i > away && !fallsThrough(other)) + 1;
    const [on, past] = [body.slice(at + 1, away), body.slice(away, end)];
    // A far jump takes a byte more, and so does one backwards.
    const landsInPast = (jump: Node): boolean =>
      isJump(jump) && past.some((one) => one.op === Op.Label && one.n === jump.n);
    if (past.reduce((sum, one) => sum + sizeOf(one), 0) > SHORT_JUMP_BYTES || on.some(landsInPast)) continue;
    const label = newLabel();
    procedure.body = [
      ...body.slice(0, at),
      node(Op.JumpUnless, label, args[0].args, 0, place),
      ...past,
      node(Op.Label, label),
      ...on,
      ...body.slice(end),
    ];
  }
}

/** A short return is no longer than the jump to it, and quicker. */
export function returnEarly(procedure: Procedure): void {
  const { body } = procedure;
  const landings = new Landings(body);
  procedure.body = dropUnreached(
    body.map((statement) => {
      const target = statement.op === Op.Jump ? body[landings.placeOf(statement.n)] : statement;
      return target.op === Op.Return && sizeOf(target) <= 2 ? copyOf(target) : statement;
    }),
  );
}
