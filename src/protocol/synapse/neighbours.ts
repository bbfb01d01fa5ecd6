import type { Bytes } from "../base/bytes.js";
import type { Context } from "../base/context.js";
import { Drop } from "../base/drops.js";
import type { Address } from "../base/platform.js";

const ADDRESS_AT = 0;
const ID_AT = 8;
const ACTIVE_AT = 12;
const TRIES_AT = 16;
const FLAGS_AT = 17;
const ROW_BYTES = 18;

/** The device was not told this address, but heard from it. It may be forgotten to make room. */
const LEARNED = 1;
/** Its last answer offered no synapse. */
const FULL = 2;

/** Hellos that a new or lost address gets in quick succession, before it joins the slow rotation. */
export const QUICK_TRIES = 3;

/**
 * The addresses that a device tries for synapses, and who answered at each.
 * @packed
 */
export class Neighbours {
  count = 0;
  private readonly rows: Bytes;

  constructor(private readonly context: Context) {
    this.rows = context.platform.alloc(context.capacity.neighbours * ROW_BYTES);
  }

  address(row: number): Address {
    return this.rows.getAt(row * ROW_BYTES + ADDRESS_AT, "f64");
  }

  /** 0 until someone answers from that very address, so always 0 for a broadcast address. */
  id(row: number): number {
    return this.rows.getAt(row * ROW_BYTES + ID_AT, "i32");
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
    const rows = this.rows;
    for (let at = this.count * ROW_BYTES - ROW_BYTES; at >= 0; at -= ROW_BYTES)
      if (rows.getAt(at, "f64") === address) return at / ROW_BYTES;
    return -1;
  }

  add(address: Address): void {
    let row = this.find(address);
    if (row < 0) row = this.claim(address, 0);
    if (row < 0) this.context.drop(Drop.NeighboursFull, 0, address);
    else this.rows[row * ROW_BYTES + FLAGS_AT] &= ~LEARNED;
  }

  remove(address: Address): void {
    const row = this.find(address);
    if (row < 0) return;
    this.count--;
    if (row < this.count) this.rows.blitAt(row * ROW_BYTES, this.rows, this.count * ROW_BYTES, ROW_BYTES);
  }

  /** Notes who is at an address. Only a fresh handshake or a session may say so. */
  learn(address: Address, id: number, active: number, isFull: boolean): void {
    let row = this.find(address);
    if (row < 0) {
      row = this.claim(address, id);
      if (row < 0) return;
      this.rows[row * ROW_BYTES + FLAGS_AT] = LEARNED;
    }
    const at = row * ROW_BYTES;
    this.rows.setAt(at + ID_AT, "i32", id);
    this.rows.setAt(at + ACTIVE_AT, "i32", active);
    this.rows[at + TRIES_AT] = QUICK_TRIES;
    this.rows[at + FLAGS_AT] = (this.rows[at + FLAGS_AT] & LEARNED) | (isFull ? FULL : 0);
  }

  /** A cleared row for an address: that device's former learned one, else a free one, else any learned one. */
  private claim(address: Address, id: number): number {
    let row = this.count < this.context.capacity.neighbours ? this.count : -1;
    for (let other = 0; other < this.count && (row < 0 || id !== 0); other++) {
      if ((this.rows[other * ROW_BYTES + FLAGS_AT] & LEARNED) === 0) continue;
      if (row < 0 || this.id(other) === id) row = other;
    }
    if (row < 0) return row;
    if (row === this.count) this.count++;
    this.rows.fillAt(row * ROW_BYTES, ROW_BYTES, 0);
    this.rows.setAt(row * ROW_BYTES + ADDRESS_AT, "f64", address);
    return row;
  }
}
