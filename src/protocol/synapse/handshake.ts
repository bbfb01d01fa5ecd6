// Hello, cookie, confirm. Neither side keeps anything until its own fresh words come back sealed.
import type { Bytes } from "../base/bytes.js";
import { Drop } from "../base/drops.js";
import { NONCE_BYTES } from "../base/limits.js";
import type { Address } from "../base/platform.js";
import type { FleetKey } from "./keyring.js";
import { openHandshake, sealHandshake } from "./keyring.js";
import { QUICK_TRIES } from "./neighbours.js";
import type { Synapse } from "./synapse.js";
import { SEALED, TAG_BYTES, Trait } from "./synapse.js";
import type { Synapses } from "./synapses.js";

// Every message starts by saying who sends it. The three are told apart by their lengths.
const ID_AT = 0;
const BOOT_AT = 4;
const SUBSCRIBED_AT = 8;
const ACTIVE_AT = 12;
const FLAGS_AT = 16;
const SENT_AT = 17;
const ROW_AT = 25;
const HELLO_BYTES = 27;
// A cookie and a confirm go on to echo the message that they answer.
const ECHO_BOOT_AT = 27;
const ECHO_SENT_AT = 31;
const SERIAL_AT = 39;
const HEADER_AT = 43;
const COOKIE_BYTES = 47;
const FRESH_AT = 43;
const CONFIRM_BYTES = 59;

/** In a hello, the sender seeks more synapses; in a cookie, it has a slot for this one. */
const ROOM = 1;
/** The sender has so few synapses that it is worth a trade. */
const NEEDY = 2;
/** A hello that may be a broadcast: only those who have a use for a synapse answer. */
const ROUTINE = 4;
/** Nobody has answered the sender for a while. */
const UNANSWERED = 8;
/** The sealing key is the sender's primary one. */
const PRIMARY = 16;

/** Longer than any round trip that a pulse could live with. */
const FRESH_MS = 10000;
const NO_ROW = 0xffff;

function introduce(synapses: Synapses, length: number, flags: number): Bytes {
  const context = synapses.context;
  const message = context.platform.alloc(length);
  message.setAt(ID_AT, "i32", context.id);
  message.setAt(BOOT_AT, "i32", context.boot);
  message.setAt(SUBSCRIBED_AT, "i32", synapses.user.mask(false));
  message.setAt(ACTIVE_AT, "i32", synapses.user.mask(true));
  message[FLAGS_AT] =
    flags | Trait.ReadsNotes | (synapses.isNeedy() ? NEEDY : 0) | (context.capacity.isPeer ? 0 : Trait.Follower);
  message.setAt(SENT_AT, "f64", context.nowMs);
  return message;
}

function answer(synapses: Synapses, asked: Bytes, length: number, flags: number): Bytes {
  const message = introduce(synapses, length, flags);
  message.blitAt(ROW_AT, asked, ROW_AT, 2);
  message.blitAt(ECHO_BOOT_AT, asked, BOOT_AT, 4);
  message.blitAt(ECHO_SENT_AT, asked, SENT_AT, 8);
  return message;
}

function send(synapses: Synapses, key: FleetKey, to: Address, message: Bytes): void {
  const platform = synapses.context.platform;
  platform.send(to, sealHandshake(platform, key, message));
}

/** `row` is the address's place among the neighbours, or -1. */
export function sendHello(synapses: Synapses, to: Address, row: number, isRoutine: boolean): void {
  let flags = (synapses.seeksMore() ? ROOM : 0) | (isRoutine ? ROUTINE : 0);
  if (row >= 0 && synapses.count === 0 && synapses.neighbours.tries(row) >= QUICK_TRIES) flags |= UNANSWERED;
  const hello = introduce(synapses, HELLO_BYTES, flags);
  hello.setAt(ROW_AT, "u16", row < 0 ? NO_ROW : row);
  for (const key of synapses.keys) send(synapses, key, to, hello);
}

function isFromFollower(message: Bytes): boolean {
  return (message[FLAGS_AT] & Trait.Follower) !== 0;
}

/** The sender's subscriptions, as far as they are of use here: two followers have nothing to give each other. */
function maskIn(synapses: Synapses, message: Bytes, at: number): number {
  return synapses.context.capacity.isPeer || !isFromFollower(message) ? message.getAt(at, "i32") : 0;
}

function isWanted(synapses: Synapses, message: Bytes): boolean {
  return synapses.user.wants(message.getAt(ID_AT, "i32"), maskIn(synapses, message, ACTIVE_AT));
}

/** The slot that the sender of `message` would get, if any. */
function slotFor(synapses: Synapses, message: Bytes, from: Address): Synapse | undefined {
  const id = message.getAt(ID_AT, "i32");
  const existing = synapses.find(id);
  if (existing) {
    if (!existing.contested || existing.rivalBoot !== message.getAt(BOOT_AT, "i32")) return existing;
    synapses.context.drop(Drop.DuplicateName, id, from);
    return undefined;
  }
  if (!synapses.user.shares(maskIn(synapses, message, SUBSCRIBED_AT))) return undefined;
  if (synapses.count < synapses.table.length) return synapses.find(0);
  const isNeedy = (message[FLAGS_AT] & NEEDY) !== 0;
  if (!isNeedy && !isWanted(synapses, message)) return undefined;
  const spare = synapses.findSpare(!isFromFollower(message));
  if (!spare && isNeedy) synapses.context.drop(Drop.SynapsesFull, id, from);
  return spare;
}

function onHello(synapses: Synapses, key: FleetKey, from: Address, hello: Bytes): void {
  const id = hello.getAt(ID_AT, "i32");
  const flags = hello[FLAGS_AT];
  if ((flags & UNANSWERED) !== 0) synapses.context.drop(Drop.OneWay, id, from);
  const isRoutine = (flags & (ROUTINE | UNANSWERED)) === ROUTINE;
  if (isRoutine) {
    if (!isFromFollower(hello)) synapses.prober.routines++;
    if ((flags & ROOM) === 0 && !isWanted(synapses, hello)) return;
  }
  const slot = slotFor(synapses, hello, from);
  const current = slot && slot.peerId === id && slot.peerBoot === hello.getAt(BOOT_AT, "i32") ? slot.header : 0;
  if (isRoutine && (!slot || current !== 0)) return;
  const cookie = answer(synapses, hello, COOKIE_BYTES, (slot ? ROOM : 0) | (key === synapses.keys[0] ? PRIMARY : 0));
  cookie.setAt(SERIAL_AT, "u32", synapses.cookies.issue());
  cookie.setAt(HEADER_AT, "i32", current);
  send(synapses, key, from, cookie);
}

/** False if the session that stands with the cookie's sender is as good as a new one. */
function needsSession(synapses: Synapses, key: FleetKey, cookie: Bytes): boolean {
  const existing = synapses.find(cookie.getAt(ID_AT, "i32"));
  if (!existing) return true;
  if (existing.openedAtMs >= cookie.getAt(ECHO_SENT_AT, "f64")) return false;
  if (existing.header !== cookie.getAt(HEADER_AT, "i32")) return true;
  return existing.keyId !== key.id && key === synapses.keys[0] && (cookie[FLAGS_AT] & PRIMARY) !== 0;
}

function onCookie(synapses: Synapses, key: FleetKey, from: Address, cookie: Bytes): void {
  const neighbours = synapses.neighbours;
  const row = cookie.getAt(ROW_AT, "u16");
  const hasRoom = (cookie[FLAGS_AT] & ROOM) !== 0;
  // A broadcast address is answered from other addresses.
  if (row < neighbours.count) neighbours.setTries(row, QUICK_TRIES);
  const id = cookie.getAt(ID_AT, "i32");
  const isOfUse =
    hasRoom &&
    needsSession(synapses, key, cookie) &&
    (synapses.seeksMore() || row === NO_ROW || synapses.find(id) || isWanted(synapses, cookie));
  // A cookie that is not needed may be a replay, or one of a broadcast's many answers, so it brings no new address.
  if (isOfUse || neighbours.find(from) >= 0) neighbours.learn(from, id, maskIn(synapses, cookie, ACTIVE_AT), !hasRoom);
  const slot = isOfUse && slotFor(synapses, cookie, from);
  if (!slot) return;
  const confirm = answer(synapses, cookie, CONFIRM_BYTES, 0);
  confirm.blitAt(SERIAL_AT, cookie, SERIAL_AT, 4);
  confirm.blitAt(FRESH_AT, synapses.context.platform.random(CONFIRM_BYTES - FRESH_AT), 0, CONFIRM_BYTES - FRESH_AT);
  startSession(synapses, slot, key, from, cookie, confirm);
  send(synapses, key, from, confirm);
}

function onConfirm(synapses: Synapses, key: FleetKey, from: Address, confirm: Bytes): void {
  const context = synapses.context;
  const id = confirm.getAt(ID_AT, "i32");
  if (!synapses.cookies.redeem(confirm.getAt(SERIAL_AT, "u32"))) return context.drop(Drop.StaleHandshake, id, from);
  const existing = synapses.find(id);
  if (existing && existing.openedAtMs >= confirm.getAt(ECHO_SENT_AT, "f64")) {
    // The session that stands is the newer one. If both sides confirmed at once, the lower id's session wins.
    if (existing.highest !== 0 || existing.side === 0 || context.id < id) return;
  }
  const slot = slotFor(synapses, confirm, from);
  if (!slot) return;
  synapses.neighbours.learn(from, id, confirm.getAt(ACTIVE_AT, "i32"), false);
  startSession(synapses, slot, key, from, confirm, confirm);
  synapses.user.opened(slot);
}

/** `heard` is the peer's last message, and `confirm` the one that both sides derive the key from. */
function startSession(
  synapses: Synapses,
  slot: Synapse,
  key: FleetKey,
  from: Address,
  heard: Bytes,
  confirm: Bytes,
): void {
  const context = synapses.context;
  const id = heard.getAt(ID_AT, "i32");
  const boot = heard.getAt(BOOT_AT, "i32");
  if (slot.peerId !== id) synapses.occupy(slot, id);
  else if (slot.peerBoot !== boot) {
    // A boot that was displaced and comes back is no reboot. It was here first, so it stays.
    slot.contested = slot.rivalBoot === boot;
    slot.rivalBoot = slot.peerBoot;
    if (slot.contested) context.drop(Drop.DuplicateName, id, slot.address);
    synapses.user.closed(slot);
  }
  slot.key.blitAt(0, context.platform.derive(key.secret, confirm, "session 1"), 0, slot.key.length);
  slot.peerBoot = boot;
  slot.traits = heard[FLAGS_AT];
  slot.address = from;
  slot.keyId = key.id;
  slot.header = (confirm.getAt(FRESH_AT, "i32") << 8) | SEALED;
  synapses.marks[slot.index] = confirm[FRESH_AT];
  slot.side = heard === confirm ? 0 : 1;
  slot.sent = 0;
  slot.highest = 0;
  slot.window = 0;
  slot.openedAtMs = context.nowMs;
  slot.askedAtMs = context.nowMs;
  slot.rttMs = context.nowMs - heard.getAt(ECHO_SENT_AT, "f64");
  synapses.recount();
  context.wakeNow();
}

function dispatch(synapses: Synapses, key: FleetKey, from: Address, message: Bytes): void {
  const context = synapses.context;
  const id = message.getAt(ID_AT, "i32");
  if (id === 0) return context.drop(Drop.Malformed, 0, from);
  if (id === context.id) {
    // A device hears its own broadcasts.
    if (message.getAt(BOOT_AT, "i32") !== context.boot) context.drop(Drop.DuplicateName, id, from);
    return;
  }
  if (message.length === HELLO_BYTES) return onHello(synapses, key, from, message);
  const ageMs = context.nowMs - message.getAt(ECHO_SENT_AT, "f64");
  if (message.getAt(ECHO_BOOT_AT, "i32") !== context.boot || !(ageMs >= 0 && ageMs <= FRESH_MS))
    context.drop(Drop.StaleHandshake, id, from);
  else if (message.length === COOKIE_BYTES) onCookie(synapses, key, from, message);
  else onConfirm(synapses, key, from, message);
}

export function receiveHandshake(synapses: Synapses, from: Address, datagram: Bytes): void {
  const context = synapses.context;
  const length = datagram.length - NONCE_BYTES - TAG_BYTES;
  if (length !== HELLO_BYTES && length !== COOKIE_BYTES && length !== CONFIRM_BYTES)
    return context.drop(Drop.Malformed, 0, from);
  if (length === HELLO_BYTES && synapses.user.isServing()) return;
  for (const key of synapses.keys) {
    const message = openHandshake(context.platform, key, datagram);
    if (message) return dispatch(synapses, key, from, message);
  }
  context.drop(Drop.WrongKey, 0, from);
}
