import { randomId } from "../base/context.js";
import { sendHello } from "./handshake.js";
import { QUICK_TRIES } from "./neighbours.js";
import type { Synapses } from "./synapses.js";

const QUICK_GAP_MS = 20;
/** Waits between slow hellos: a split heals within 8 intervals, at a third of a datagram a pulse. */
const SLOW_WAITS = 3;
const SLOW_GAP_MS_MAX = 60000;
const ISOLATED_GAP_MS_MAX = 2000;
/** Every so many waits, any unconnected address is tried, since addresses change hands. */
const SWEEP_WAITS = 48;

/**
 * Decides which neighbour gets a hello, and when.
 * @packed
 */
export class Prober {
  /** `Infinity` while no address has quick tries left. */
  private quickAtMs = 0;
  private slowAtMs = 0;
  private turn = 0;
  private row = 0;

  /** Some address has quick tries again. */
  hurry(synapses: Synapses): void {
    this.quickAtMs = Math.min(this.quickAtMs, synapses.context.nowMs);
    synapses.context.wake(this.quickAtMs);
  }

  poll(synapses: Synapses): void {
    const context = synapses.context;
    if (context.isDue(this.quickAtMs)) {
      this.quickAtMs = context.nowMs + probeQuickly(synapses);
      context.wake(this.quickAtMs);
    }
    const waitMs = synapses.user.waitMs();
    const gapMs =
      synapses.count === 0 ? Math.min(waitMs, ISOLATED_GAP_MS_MAX) : Math.min(waitMs * SLOW_WAITS, SLOW_GAP_MS_MAX);
    if (this.quickAtMs !== Infinity) this.slowAtMs = context.nowMs;
    if (!context.isDue(this.slowAtMs + gapMs)) return;
    this.slowAtMs = context.nowMs;
    context.wake(this.slowAtMs + gapMs);
    this.turn = (this.turn + 1) * gapMs < SWEEP_WAITS * waitMs ? this.turn + 1 : 0;
    const count = synapses.neighbours.count;
    for (let i = 0; i < count; i++) {
      this.row = this.row + 1 < count ? this.row + 1 : 0;
      if (!isWorthHello(synapses, this.row, this.turn === 0)) continue;
      return sendHello(synapses, synapses.neighbours.address(this.row), this.row);
    }
  }
}

function isWorthHello(synapses: Synapses, row: number, isSweep: boolean): boolean {
  const neighbours = synapses.neighbours;
  const id = neighbours.id(row);
  if (id === 0) return true;
  const hasRoom = synapses.count < synapses.table.length && !neighbours.isFull(row);
  return (isSweep || hasRoom || synapses.user.wants(id, neighbours.active(row))) && !synapses.find(id);
}

/** Greets the least tried address, and gives the pause until the next. A random start makes a mesh's paths short. */
function probeQuickly(synapses: Synapses): number {
  const neighbours = synapses.neighbours;
  const count = neighbours.count;
  let row = Math.floor(((randomId(synapses.context.platform) & 0xffff) * count) / 0x10000);
  let best = -1;
  let fewest = QUICK_TRIES;
  for (let i = 0; i < count && fewest > 0; i++) {
    row = row + 1 < count ? row + 1 : 0;
    const tries = neighbours.tries(row);
    if (tries >= fewest) continue;
    best = row;
    fewest = tries;
  }
  if (best < 0) return Infinity;
  sendHello(synapses, neighbours.address(best), best);
  neighbours.setTries(best, fewest + 1);
  return QUICK_GAP_MS * (1 + 2 * fewest);
}
