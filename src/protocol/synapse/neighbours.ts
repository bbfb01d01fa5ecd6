import type { Bytes } from "../base/bytes.js";
import { findId } from "../base/bytes.js";
import type { Context } from "../base/context.js";
import { Drop } from "../base/drops.js";
import type { Address } from "../base/platform.js";

const ADDRESS_AT = 0;
const ACTIVE_AT = 8;
const TRIES_AT = 12;
const FLAGS_AT = 13;
const ROW_BYTES = 14;

/** The device was not told this address, but heard from it. It may be forgotten to make room. */
const LEARNED = 1;
/** Its last answer offered no synapse. */
const FULL = 2;

/** Hellos that a new or lost address gets in quick succession, before it joins the slow rotation. */
export const QUICK_TRIES = 3;

/** An address in one byte, never 0, so that the native search can find its row. */
function markOf(address: Address): number {
  return address - Math.floor(address / 251) * 251 + 1;
}

/** The addresses that a device tries for synapses, and who answered at each. */
export class Neighbours {
  count = 0;
  /** Of those, the ones that it was told. */
  listed = 0;
  private readonly rows: Bytes;
  private readonly marks: Bytes;
  private readonly ids: Bytes;

  constructor(private readonly context: Context) {
    const most = context.capacity.neighbours;
    this.rows = context.platform.alloc(most * ROW_BYTES);
    this.marks = context.platform.alloc(most);
    this.ids = context.platform.alloc(most * 4);
  }

  address(row: number): Address {
    return this.rows.getAt(row * ROW_BYTES + ADDRESS_AT, "f64");
  }

  /** 0 until someone answers from that very address, so always 0 for a broadcast address. */
  id(row: number): number {
    return this.ids.getAt(row * 4, "i32");
  }

  /** The mask of subscriptions that the device there takes part in. */
  active(row: number): number {
    return this.rows.getAt(row * ROW_BYTES + ACTIVE_AT, "i32");
  }

  isFull(row: number): boolean {
    return (this.rows[row * ROW_BYTES + FLAGS_AT] & FULL) !== 0;
  }

  tries(row: number): number {
    return this.rows[row * ROW_BYTES + TRIES_AT];
  }

  setTries(row: number, tries: number): void {
    this.rows[row * ROW_BYTES + TRIES_AT] = tries;
  }

  find(address: Address): number {
    const mark = markOf(address);
    let row = this.marks.indexOf(mark, 0);
    while (row >= 0 && this.address(row) !== address) row = this.marks.indexOf(mark, row + 1);
    return row;
  }

  add(address: Address): void {
    let row = this.find(address);
    if (row < 0) row = this.claim(address, 0);
    if (row < 0) return this.context.drop(Drop.NeighboursFull, 0, address);
    if (this.isLearned(row)) this.listed++;
    this.rows[row * ROW_BYTES + FLAGS_AT] &= ~LEARNED;
  }

  remove(address: Address): void {
    const row = this.find(address);
    if (row < 0) return;
    if (!this.isLearned(row)) this.listed--;
    const last = --this.count;
    if (row < last) this.rows.blitAt(row * ROW_BYTES, this.rows, last * ROW_BYTES, ROW_BYTES);
    this.name(row, this.marks[last], this.id(last));
    this.name(last, 0, 0);
  }

  /** Notes who is at an address, and gives its row or -1. Only a fresh handshake or a session may say so. */
  learn(address: Address, id: number, active: number, isFull: boolean): number {
    let row = this.find(address);
    if (row < 0) row = this.claim(address, id);
    if (row < 0) return row;
    const at = row * ROW_BYTES;
    this.ids.setAt(row * 4, "i32", id);
    this.rows.setAt(at + ACTIVE_AT, "i32", active);
    this.rows[at + TRIES_AT] = QUICK_TRIES;
    this.rows[at + FLAGS_AT] = (this.rows[at + FLAGS_AT] & LEARNED) | (isFull ? FULL : 0);
    return row;
  }

  private isLearned(row: number): boolean {
    return (this.rows[row * ROW_BYTES + FLAGS_AT] & LEARNED) !== 0;
  }

  private name(row: number, mark: number, id: number): void {
    this.marks[row] = mark;
    this.ids.setAt(row * 4, "i32", id);
  }

  /** A cleared row for an address: that device's former learned one, else a free one, else any learned one. */
  private claim(address: Address, id: number): number {
    let row = id === 0 ? -1 : findId(this.ids, id, 4);
    if (row < 0 || !this.isLearned(row)) {
      if (this.count < this.marks.length) row = this.count++;
      else for (row = this.count - 1; row >= 0 && !this.isLearned(row);) row--;
    }
    if (row < 0) return row;
    this.name(row, markOf(address), 0);
    this.rows.fillAt(row * ROW_BYTES, ROW_BYTES, 0);
    this.rows.setAt(row * ROW_BYTES + ADDRESS_AT, "f64", address);
    this.rows[row * ROW_BYTES + FLAGS_AT] = LEARNED;
    return row;
  }
}
