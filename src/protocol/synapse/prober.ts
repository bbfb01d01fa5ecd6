import { randomId } from "../base/context.js";
import { sendHello } from "./handshake.js";
import { QUICK_TRIES } from "./neighbours.js";
import type { Synapses } from "./synapses.js";

const QUICK_GAP_MS = 20;
/** About what a handshake takes two busy boards. With more addresses than it seeks, a board awaits each outcome. */
const HANDSHAKE_MS = 100;
/** Waits between slow hellos: a split heals within 8 intervals, at a third of a datagram a pulse. */
const SLOW_WAITS = 3;
const SLOW_GAP_MS_MAX = 60000;
const ISOLATED_GAP_MS_MAX = 2000;
/** Every so many waits, any unconnected address is tried, since addresses change hands. */
const SWEEP_WAITS = 48;
/** Rows that one slow turn looks at. */
const SCAN_ROWS = 12;
/** A device that heard this many routine hellos in a turn sends none, so broadcasts do not grow with the fleet. */
const ROUTINES_ENOUGH = 2;

/** Decides which neighbour gets a hello, and when. */
export class Prober {
  /** Routine hellos of peers since the last slow turn. */
  routines = 0;
  /** `Infinity` while no address has quick tries left, or none is needed. */
  private quickAtMs = 0;
  private slowAtMs = 0;
  private sweptAtMs = 0;
  private routineAtMs = 0;
  private knownRow = 0;
  private unknownRow = 0;

  /** Some address has quick tries again. */
  hurry(synapses: Synapses): void {
    this.quickAtMs = Math.min(this.quickAtMs, synapses.context.nowMs);
    synapses.context.wake(this.quickAtMs);
  }

  poll(synapses: Synapses, waitMs: number): void {
    const context = synapses.context;
    if (context.isDue(this.quickAtMs)) {
      this.slowAtMs = context.nowMs;
      this.quickAtMs = context.nowMs + (synapses.seeksMore() ? probeQuickly(synapses) : Infinity);
      context.wake(this.quickAtMs);
    }
    const gapMs =
      synapses.peers === 0 ? Math.min(waitMs, ISOLATED_GAP_MS_MAX) : Math.min(waitMs * SLOW_WAITS, SLOW_GAP_MS_MAX);
    if (!context.isDue(this.slowAtMs + gapMs)) return;
    this.slowAtMs = context.nowMs;
    context.wake(this.slowAtMs + gapMs);
    const isSweep = context.nowMs >= this.sweptAtMs + SWEEP_WAITS * waitMs;
    if (isSweep) this.sweptAtMs = context.nowMs;
    // In a small mesh every address has its synapse, and the search would find nothing.
    if (isSweep || synapses.count < synapses.neighbours.count)
      this.knownRow = greetNext(synapses, this.knownRow, true, isSweep);
    const isNeedy = synapses.isNeedy();
    if (!isNeedy && context.nowMs < this.routineAtMs + (SLOW_WAITS - 1) * waitMs) return;
    this.routineAtMs = context.nowMs;
    if (isNeedy || (context.capacity.isPeer && this.routines < ROUTINES_ENOUGH))
      this.unknownRow = greetNext(synapses, this.unknownRow, false, false);
    this.routines = 0;
  }
}

function isWorthHello(synapses: Synapses, row: number, id: number, isSweep: boolean): boolean {
  const neighbours = synapses.neighbours;
  const isOfUse =
    isSweep || (synapses.seeksMore() && !neighbours.isFull(row)) || synapses.user.wants(id, neighbours.active(row));
  return isOfUse && !synapses.find(id);
}

/** Greets the next address after `last` that is unknown, or else known and of use. It gives the row that it reached. */
function greetNext(synapses: Synapses, last: number, isKnown: boolean, isSweep: boolean): number {
  const neighbours = synapses.neighbours;
  let row = last;
  for (let left = Math.min(neighbours.count, SCAN_ROWS); left > 0; left--) {
    row = row + 1 < neighbours.count ? row + 1 : 0;
    const id = neighbours.id(row);
    if (isKnown ? id === 0 || !isWorthHello(synapses, row, id, isSweep) : id !== 0) continue;
    sendHello(synapses, neighbours.address(row), row, !isKnown);
    break;
  }
  return row;
}

/** Greets the least tried address, and gives the pause until the next. A random start makes a mesh's paths short. */
function probeQuickly(synapses: Synapses): number {
  const neighbours = synapses.neighbours;
  const count = neighbours.count;
  let row = ((randomId(synapses.context.platform) & 0xffff) * count) >> 16;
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
  sendHello(synapses, neighbours.address(best), best, false);
  neighbours.setTries(best, fewest + 1);
  const isChoosy = count === 1 || count > synapses.table.length;
  return (isChoosy ? HANDSHAKE_MS : QUICK_GAP_MS) * (1 + 2 * fewest);
}
