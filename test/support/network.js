// The one virtual network of the protocol's tests: a clock, what is under way on it, and the devices that it wakes.
import assert from "node:assert/strict";

export function seeded(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), state | 1);
    const more = mixed ^ (mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61));
    return ((more ^ (more >>> 14)) >>> 0) / 2 ** 32;
  };
}

export class VirtualNetwork {
  nowMs = 0;
  /** Each has `wakeAtMs()` on this clock, and `poll()`. A call from outside may move that time, so it is asked anew. */
  sleepers = new Set();
  /** Latest first. */
  #events = [];

  constructor({ seed = 1, loss = 0, delayMs = 2, jitterMs = 0, duplicate = 0 } = {}) {
    Object.assign(this, { loss, delayMs, jitterMs, duplicate, random: seeded(seed) });
  }

  /** Gives the delay of each copy of what is sent: none loses it, and two repeat it. A test may put in its own. */
  fate = () => {
    if (this.random() < this.loss) return [];
    const copies = this.random() < this.duplicate ? 2 : 1;
    return Array.from({ length: copies }, () => this.delayMs + Math.round(this.random() * this.jitterMs));
  };

  carry(sent, deliver) {
    for (const delayMs of this.fate(sent)) this.after(delayMs, deliver);
  }

  after(delayMs, action) {
    const atMs = this.nowMs + delayMs;
    this.#events.splice(this.#events.findLastIndex((event) => event.atMs > atMs) + 1, 0, { atMs, action });
  }

  run(forMs) {
    this.runUntil(() => false, forMs);
  }

  /** Runs until `isDone()` or for `limitMs`, and says whether it got done. */
  runUntil(isDone, limitMs) {
    const endMs = this.nowMs + limitMs;
    while (!isDone()) {
      if (this.#step(endMs)) continue;
      this.nowMs = endMs;
      return false;
    }
    return true;
  }

  /** Runs until the condition holds, and gives the time that took. */
  until(what, condition, withinMs) {
    const startMs = this.nowMs;
    assert.ok(this.runUntil(condition, withinMs), `${what} within ${withinMs} ms`);
    return this.nowMs - startMs;
  }

  #step(endMs) {
    let first;
    let firstMs = Infinity;
    for (const sleeper of this.sleepers) {
      const wakeMs = Math.max(this.nowMs, sleeper.wakeAtMs());
      if (wakeMs < firstMs) [first, firstMs] = [sleeper, wakeMs];
    }
    const eventMs = this.#events.at(-1)?.atMs ?? Infinity;
    if (Math.min(firstMs, eventMs) > endMs) return false;
    this.nowMs = Math.min(firstMs, eventMs);
    if (firstMs <= eventMs) first.poll();
    else this.#events.pop().action();
    return true;
  }
}
