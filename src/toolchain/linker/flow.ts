import type { Node, Procedure } from "./code.js";
import { fallsThrough, FLAG, isJump, Op, RESULT, slotRead, slotWritten } from "./code.js";

/** A set of locals. */
export type Slots = bigint;

const bits: Slots[] = [];
export const bitOf = (slot: number): Slots => (bits[slot - RESULT] ??= 1n << BigInt(slot - RESULT));
export const has = (slots: Slots, slot: number): boolean => (slots & bitOf(slot)) !== 0n;

export function membersOf(slots: Slots): number[] {
  const members: number[] = [];
  const digits = slots.toString(2);
  for (let at = digits.indexOf("1"); at >= 0; at = digits.indexOf("1", at + 1))
    members.push(digits.length - 1 - at + RESULT);
  return members;
}

export function slotsIn(root: Node): Slots {
  const slot = slotRead(root);
  let slots = slot === undefined ? 0n : bitOf(slot);
  for (const arg of root.args) slots |= slotsIn(arg);
  return slots;
}

/** What a statement reads besides its arguments. A constructor gives back its first slot. */
export function impliedReads({ op }: Node, { flags }: Procedure): Slots {
  if (op === Op.JumpIfNoResult) return bitOf(RESULT);
  return op === Op.Return && flags & FLAG.isConstructor ? bitOf(0) : 0n;
}

export function placesOfLabels(body: Node[]): Map<number, number> {
  const places = new Map<number, number>();
  body.forEach(({ op, n }, at) => op === Op.Label && places.set(n, at));
  return places;
}

/** Which locals may yet be read, at each statement of a function that has no `try`. */
export class Flow {
  readonly successors: number[][];
  readonly liveIn: Slots[];
  readonly liveOut: Slots[];
  private readonly places: Map<number, number>;

  constructor(procedure: Procedure) {
    const { body } = procedure;
    this.places = placesOfLabels(body);
    this.successors = body.map((statement, i) => [
      ...(fallsThrough(statement) && i + 1 < body.length ? [i + 1] : []),
      ...(isJump(statement) ? [this.places.get(statement.n) as number] : []),
    ]);
    const kept = body.map(slotWritten).map((slot) => (slot === undefined ? -1n : ~bitOf(slot)));
    this.liveIn = body.map((statement) => slotsIn(statement) | impliedReads(statement, procedure));
    this.liveOut = body.map(() => 0n);
    for (let hasChanged = true; hasChanged;) {
      hasChanged = false;
      for (let i = body.length - 1; i >= 0; i--) {
        let out = 0n;
        for (const next of this.successors[i]) out |= this.liveIn[next];
        if (out === this.liveOut[i]) continue;
        this.liveOut[i] = out;
        this.liveIn[i] |= out & kept[i];
        hasChanged = true;
      }
    }
  }

  liveAt(label: number): Slots {
    return this.liveIn[this.places.get(label) as number];
  }
}
