// Assigns locals to slots afresh. Copies between locals vanish, and frames, which live on the heap, get smaller.
import type { Node, Procedure } from "./code.js";
import { copyOf, FLAG, Op, RESULT, slotRead, slotStored, slotWritten, walk } from "./code.js";
import { isConstant } from "./encoding.js";
import { Flow, has, membersOf } from "./flow.js";

/** One value's life: the stores and reads that must share a slot. */
export class Web {
  /** The slot that it cannot leave. */
  fixed: number | undefined;
  /** It is read before any store, so it counts on a new frame's `undefined` or on an argument. */
  isInitial = false;
  readonly stores: Node[] = [];
  readonly reads: Node[] = [];
  readonly rivals = new Set<Web>();
  private into: Web | undefined;

  root(): Web {
    return this.into ? (this.into = this.into.root()) : this;
  }

  absorb(other: Web): void {
    if (other === this) return;
    other.into = this;
    this.fixed ??= other.fixed;
    this.isInitial ||= other.isInitial;
    this.stores.push(...other.stores);
    this.reads.push(...other.reads);
    for (const rival of other.rivals) {
      rival.rivals.delete(other);
      rival.rivals.add(this);
      this.rivals.add(rival);
    }
  }
}

/** The webs that are live at the start of each statement, and the one that each statement writes. */
function traceWebs(procedure: Procedure, flow: Flow): { before: Map<number, Web>[]; written: (Web | undefined)[] } {
  const { body } = procedure;
  const before: Map<number, Web>[] = [];
  const written = body.map((statement) => (slotWritten(statement) === undefined ? undefined : new Web()));
  body.forEach((statement, at) => {
    before[at] ??= new Map(membersOf(flow.liveIn[at]).map((slot) => [slot, new Web()]));
    for (const next of flow.successors[at]) {
      const reaching = membersOf(flow.liveIn[next]).map((slot): [number, Web] => [
        slot,
        (slot === slotWritten(statement) ? written[at] : before[at].get(slot)) as Web,
      ]);
      if (before[next]) for (const [slot, web] of reaching) before[next].get(slot)?.root().absorb(web.root());
      else before[next] = new Map(reaching);
    }
  });
  return { before, written };
}

export function websOf(procedure: Procedure): Web[] {
  const flow = new Flow(procedure);
  const { before, written } = traceWebs(procedure, flow);
  const webs = new Set<Web>();
  const webAt = (at: number, slot: number): Web => (before[at].get(slot) as Web).root();
  const oppose = (a: Web, b: Web): unknown => a !== b && a.rivals.add(b) && b.rivals.add(a);

  for (const slot of before[0].keys()) {
    const web = webAt(0, slot);
    webs.add(web);
    web.isInitial = true;
    if (slot < procedure.parameters) web.fixed = slot;
    for (const other of before[0].keys()) oppose(web, webAt(0, other));
  }
  procedure.body.forEach((statement, at) => {
    walk(statement, (part) => slotRead(part) !== undefined && webAt(at, slotRead(part) as number).reads.push(part));
    if (statement.op === Op.JumpIfNoResult) {
      // It also turns null into undefined, which no copy may see.
      webAt(at, RESULT).fixed = RESULT;
      for (const slot of before[at].keys()) oppose(webAt(at, RESULT), webAt(at, slot));
    }
    const web = written[at]?.root();
    if (!web) return;
    webs.add(web);
    web.stores.push(statement);
    const isStore = slotStored(statement) !== undefined;
    if (!isStore) web.fixed = RESULT;
    // A copy and its source hold the same value, so they may share a slot.
    const source = isStore ? slotRead(statement.args[0]) : undefined;
    for (const slot of before[at].keys())
      if (slot !== slotWritten(statement) && slot !== source && has(flow.liveOut[at], slot))
        oppose(web, webAt(at, slot));
  });
  return [...webs];
}

function canMerge(a: Web, b: Web, parameters: number): boolean {
  if (a.rivals.has(b)) return false;
  if (a.fixed !== undefined && b.fixed !== undefined) return a.fixed === b.fixed;
  const [tied, free] = a.fixed === undefined ? [b, a] : [a, b];
  if (tied.fixed === undefined) return true;
  if (free.isInitial && tied.fixed < parameters) return false;
  return ![...free.rivals].some((rival) => rival.fixed === tied.fixed);
}

function mergeCopies(webs: Web[], parameters: number): void {
  const readers = new Map(webs.flatMap((web) => web.reads.map((read) => [read, web])));
  const copies = webs.flatMap((web) =>
    web.stores.flatMap((store) => {
      const source = slotStored(store) === undefined ? undefined : readers.get(store.args[0]);
      return source ? [[web, source]] : [];
    }),
  );
  for (const [a, b] of copies) if (canMerge(a.root(), b.root(), parameters)) a.root().absorb(b.root());
}

/** Puts a constant in the place of each local that never holds anything else, and gives the other webs. */
function spreadConstants(procedure: Procedure, webs: Web[]): Web[] {
  const dropped = new Set<Node>();
  const others = webs.filter(({ stores, reads, isInitial, fixed }) => {
    if (isInitial || fixed !== undefined || stores.length !== 1 || !isConstant(stores[0].args[0])) return true;
    for (const read of reads) Object.assign(read, copyOf(stores[0].args[0]));
    dropped.add(stores[0]);
    return false;
  });
  procedure.body = procedure.body.filter((statement) => !dropped.has(statement));
  return others;
}

function place(web: Web, slot: number): void {
  web.fixed = slot;
  const n = Math.max(slot, 0);
  for (const read of web.reads) Object.assign(read, { op: slot === RESULT ? Op.Result : Op.Local, n });
  for (const store of web.stores.filter((statement) => slotStored(statement) !== undefined))
    Object.assign(store, { op: slot === RESULT ? Op.StoreResult : Op.StoreLocal, n });
}

/** With `isFinal`, locals are packed, and may take the result register, which is a byte shorter. */
export function assignSlots(procedure: Procedure, isFinal: boolean): void {
  const reserved = new Set<number>(procedure.flags & FLAG.isConstructor ? [0] : []);
  for (const slot of procedure.shared) reserved.add(slot);
  const all = spreadConstants(procedure, websOf(procedure));
  mergeCopies(all, procedure.parameters);
  const webs = all.filter((web) => web.root() === web);
  webs.sort((a, b) => b.reads.length + b.stores.length - a.reads.length - a.stores.length);

  let slots = Math.max(procedure.parameters, ...[...reserved].map((slot) => slot + 1));
  for (const web of webs) {
    const taken = new Set([...web.rivals].map((rival) => rival.fixed));
    let slot = web.fixed ?? (!isFinal ? slots : web.isInitial ? procedure.parameters : RESULT);
    while (web.fixed === undefined && (taken.has(slot) || reserved.has(slot))) slot++;
    place(web, slot);
    slots = Math.max(slots, slot + 1);
  }
  procedure.slots = slots;
  procedure.body = procedure.body.filter(
    (statement) => slotStored(statement) === undefined || slotStored(statement) !== slotRead(statement.args[0]),
  );
}
