import type { Bytes } from "../base/bytes.js";
import type { Context } from "../base/context.js";
import { Drop } from "../base/drops.js";
import { clockStamp, Frame } from "../base/frames.js";
import { DATAGRAM_BYTES_MAX } from "../base/limits.js";
import type { Address } from "../base/platform.js";
import { Cookies } from "./cookies.js";
import { receiveHandshake, sendHello } from "./handshake.js";
import { FleetKey } from "./keyring.js";
import { Neighbours } from "./neighbours.js";
import { Prober } from "./prober.js";
import {
  askFrame,
  HANDSHAKE,
  Need,
  openFrame,
  sampleRoundTrip,
  SEALED,
  SEALED_BYTES_MIN,
  sendFrame,
  Synapse,
  Trait,
  WIRE_VERSION,
} from "./synapse.js";

/** Waits that a question may go unanswered before its synapse closes. */
const SILENT_WAITS = 6;
const SILENT_MS_MIN = 3000;
/** Waits between pings, and up to 7 more so that boards drift apart. With its answer, that is an eighth of a datagram a pulse. */
const PING_WAITS = 13;
const PING_SPREAD_MS = 0x3fff;
/** A synapse is not traded before it has had the time to become a branch of the tree. */
const TRADE_WAITS = 2;
/** How long a busy peer may take over a confirm, on top of three round trips. */
const PROOF_MS = 400;
/** Datagrams of unknown sessions earn one hello in this time, so a flood is not echoed. */
const INVITE_GAP_MS = 100;
/** A session ends long before its counter would repeat a nonce. */
const COUNTER_MAX = 0x40000000;
const PING_BYTES = 3;

/** What the synapses need to know of the subscriptions above them. A mask has two bits for each subscription. */
export interface SynapseUser {
  mask(activeOnly: boolean): number;
  shares(mask: number): boolean;
  /** True if a synapse to this device could join two rosters or reach a silent member. */
  wants(peerId: number, activeMask: number): boolean;
  needOf(synapse: Synapse): Need;
  waitMs(): number;
  /** True while a fleet that has slowed down is in the middle of a round. Hellos are then dropped unread. */
  isServing(): boolean;
  opened(synapse: Synapse): void;
  closed(synapse: Synapse): void;
  onFrame(synapse: Synapse, frame: Bytes): void;
}

/** A device's table of synapses: it finds each datagram's session, and closes those that fell silent. */
export class Synapses {
  readonly table: Synapse[] = [];
  /** The first byte of each one's session, so that the native search finds a datagram's synapse. */
  readonly marks: Bytes;
  readonly neighbours: Neighbours;
  readonly cookies = new Cookies();
  readonly prober = new Prober();
  /** The primary key first. */
  keys: FleetKey[] = [];
  /** Slots in use. */
  count = 0;
  /** Of those, the ones that lead to a peer. */
  peers = 0;
  private tendedAtMs = -Infinity;
  private pingAtMs: number;
  private inviteAtMs = 0;
  private turn = 0;

  constructor(
    readonly context: Context,
    readonly user: SynapseUser,
  ) {
    this.neighbours = new Neighbours(context);
    this.marks = context.platform.alloc(context.capacity.synapses);
    // Boards that share a power switch must not all ping in one round.
    this.pingAtMs = context.nowMs + (context.boot & PING_SPREAD_MS);
    for (let index = 0; index < context.capacity.synapses; index++)
      this.table.push(new Synapse(index, context.platform.alloc(32)));
  }

  /** The synapse to a device; for 0, a free slot. */
  find(peerId: number): Synapse | undefined {
    for (const synapse of this.table) if (synapse.peerId === peerId) return synapse;
    return undefined;
  }

  /** A peer with a short list of neighbours connects to them all: a line or a grid has no link to spare. */
  seeksMore(): boolean {
    const capacity = this.context.capacity;
    const listed = this.neighbours.listed;
    const isShort = capacity.isPeer && listed <= capacity.synapses;
    return this.peers < capacity.sought || (isShort && this.count < listed);
  }

  isNeedy(): boolean {
    return this.peers < (this.context.capacity.isPeer ? 2 : 1);
  }

  /** A follower gives way to a peer, which may bring a whole side. */
  findSpare(isForPeer: boolean): Synapse | undefined {
    const settledMs = this.context.nowMs - TRADE_WAITS * this.user.waitMs();
    let spare: Synapse | undefined = undefined;
    let least = Need.Vital;
    for (const synapse of this.table) {
      if (synapse.askedAtMs < settledMs) return synapse;
      let need = this.user.needOf(synapse);
      if (isForPeer && this.peers === 0) need = Math.min(need, Need.Replaceable);
      if (synapse.openedAtMs >= settledMs || need >= least) continue;
      spare = synapse;
      least = need;
    }
    return spare;
  }

  recount(): void {
    this.count = 0;
    this.peers = 0;
    for (const synapse of this.table) {
      if (synapse.peerId === 0) continue;
      this.count++;
      if ((synapse.traits & Trait.Follower) === 0) this.peers++;
    }
  }

  /** Gives a slot to a device, and sends away the one that had it. */
  occupy(slot: Synapse, peerId: number): void {
    if (slot.peerId !== 0) dismiss(this, slot);
    slot.peerId = peerId;
    slot.rivalBoot = 0;
    slot.contested = false;
    slot.loss = 0;
    slot.lossScore = 0;
    slot.isBad = false;
  }

  setKeys(primary: Bytes, other: Bytes | undefined): void {
    const keys = [new FleetKey(this.context.platform, primary)];
    if (other) keys.push(new FleetKey(this.context.platform, other));
    this.keys = keys;
    for (const synapse of this.table)
      if (synapse.peerId !== 0 && synapse.keyId !== keys[0].id && synapse.keyId !== keys[keys.length - 1].id)
        dismiss(this, synapse);
    this.tendedAtMs = -Infinity;
    this.context.wakeNow();
  }

  allUnderPrimaryKey(): boolean {
    for (const synapse of this.table) if (synapse.peerId !== 0 && synapse.keyId !== this.keys[0].id) return false;
    return true;
  }

  /** Shows every peer this device's present address, and tries all the others afresh. */
  greetAll(): void {
    for (let row = 0; row < this.neighbours.count; row++) this.neighbours.setTries(row, 0);
    for (const synapse of this.table) if (synapse.peerId !== 0) ping(this.context, synapse);
    this.prober.hurry(this);
  }

  receive(from: Address, datagram: Bytes): void {
    const context = this.context;
    if (datagram.length < SEALED_BYTES_MIN || datagram.length > DATAGRAM_BYTES_MAX)
      return context.drop(Drop.Malformed, 0, from);
    const kind = datagram[0];
    if (kind === HANDSHAKE) return receiveHandshake(this, from, datagram);
    if (kind !== SEALED) return context.drop(kind >> 4 === WIRE_VERSION ? Drop.Malformed : Drop.Version, 0, from);
    const header = datagram.getAt(0, "i32");
    for (let at = this.marks.indexOf(datagram[1], 0); at >= 0; at = this.marks.indexOf(datagram[1], at + 1)) {
      const synapse = this.table[at];
      if (synapse.header === header && synapse.peerId !== 0) return receiveSealed(this, synapse, from, datagram);
    }
    context.drop(Drop.UnknownSession, 0, from);
    // The sender may cling to a session that this device has lost.
    if (context.nowMs < this.inviteAtMs) return;
    this.inviteAtMs = context.nowMs + INVITE_GAP_MS;
    sendHello(this, from, -1, false);
  }

  poll(): void {
    const context = this.context;
    const waitMs = this.user.waitMs();
    const isTending = context.nowMs >= this.tendedAtMs + waitMs;
    if (isTending) this.tendedAtMs = context.nowMs;
    let place = 0;
    let turn = -1;
    if (context.nowMs >= this.pingAtMs) {
      this.pingAtMs = Infinity;
      turn = this.turn = this.turn + 1 < this.count ? this.turn + 1 : 0;
    }
    // A wait that was long for a while must not put it off for long.
    this.pingAtMs = Math.min(this.pingAtMs, context.nowMs + (PING_WAITS + (context.boot & 7)) * waitMs);
    const keyId = this.keys[0].id;
    for (const synapse of this.table) {
      if (synapse.peerId === 0) continue;
      if (place++ === turn) ping(context, synapse);
      // A steady synapse asks for no poll of its own: the prober's are enough.
      if (synapse.askedAtMs === Infinity && synapse.keyId === keyId && synapse.sent < COUNTER_MAX) continue;
      // A whole wait after a fresh question, the next round's would be fresh, and so on for ever.
      const isFresh = Math.abs(context.nowMs - synapse.askedAtMs) < waitMs / 2;
      context.wake(isFresh ? context.nowMs + 1.5 * waitMs : this.tendedAtMs + waitMs);
      if (synapse.highest === 0 && context.isDue(synapse.openedAtMs + 3 * synapse.rttMs + PROOF_MS))
        close(this, synapse);
      else if (isTending) tend(this, synapse, waitMs);
    }
    this.prober.poll(this, waitMs);
  }
}

function receiveSealed(synapses: Synapses, synapse: Synapse, from: Address, datagram: Bytes): void {
  const context = synapses.context;
  const isFirst = synapse.highest === 0;
  const frame = openFrame(context, synapse, from, datagram);
  if (!frame) return;
  if (isFirst && synapse.side === 1) synapses.user.opened(synapse);
  const kind = frame[0];
  if (kind >= Frame.Absent) synapses.user.onFrame(synapse, frame);
  else if (kind === Frame.Close) close(synapses, synapse);
  else if (kind === Frame.Ping && frame.length === PING_BYTES) {
    frame[0] = Frame.Pong;
    sendFrame(context, synapse, frame);
  } else if (kind === Frame.Pong && frame.length === PING_BYTES)
    sampleRoundTrip(synapse, (clockStamp(context.nowMs) - frame.getAt(1, "u16")) & 0xffff);
  else context.drop(Drop.Malformed, synapse.peerId, from);
}

/** Once a wait, for a synapse that is in doubt: closes it if it is silent, and else renews or pings it. */
function tend(synapses: Synapses, synapse: Synapse, waitMs: number): void {
  const silentMs = synapses.context.nowMs - synapse.askedAtMs;
  if (silentMs > Math.max(SILENT_WAITS * waitMs, SILENT_MS_MIN) || synapse.sent >= COUNTER_MAX)
    return dismiss(synapses, synapse);
  if (synapse.keyId !== synapses.keys[0].id) sendHello(synapses, synapse.address, -1, false);
  if (silentMs > waitMs) ping(synapses.context, synapse);
}

function ping(context: Context, synapse: Synapse): void {
  const frame = context.platform.alloc(PING_BYTES);
  frame[0] = Frame.Ping;
  frame.setAt(1, "u16", clockStamp(context.nowMs));
  askFrame(context, synapse, frame);
}

function dismiss(synapses: Synapses, synapse: Synapse): void {
  const frame = synapses.context.platform.alloc(1);
  frame[0] = Frame.Close;
  sendFrame(synapses.context, synapse, frame);
  close(synapses, synapse);
}

function close(synapses: Synapses, synapse: Synapse): void {
  const neighbours = synapses.neighbours;
  synapses.user.closed(synapse);
  // The peer may have moved during the session. Its next handshake says which subscriptions it takes part in.
  let row = neighbours.find(synapse.address);
  if (row < 0) row = neighbours.learn(synapse.address, synapse.peerId, -1, false);
  if (row >= 0) neighbours.setTries(row, 0);
  synapse.peerId = 0;
  synapses.recount();
  synapses.prober.hurry(synapses);
}
