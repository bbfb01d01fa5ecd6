// The chip holds a socket for as long as its ARP request goes unanswered. So the fleet's socket never asks: it sends
// to MACs from this table, which spare sockets fill by sending one byte to the neighbour's discard port.
import * as ds from "@devicescript/core";
import { DATA_AT, read } from "./bus.js";
import type { UdpSocket } from "./chip.js";
import {
  aim,
  FIRST_RESOLVER,
  MAC_BYTES,
  openUdp,
  RESOLVERS,
  SEND_OK,
  Sn,
  SOCKET_STRIDE,
  TIMEOUT,
  transmit,
} from "./chip.js";
import { hurry } from "./hurry.js";

/** A board's 8 synapses, and as many again for devices that only greet it. */
const ENTRIES = 16;
/** The table starts with the low byte of each entry's address, which the runtime can search natively. */
const ASKING = ENTRIES;
/** Next is a byte for each resolver: 1 more than the entry that it asks for, or 0. */
const FIRST_ENTRY = ASKING + RESOLVERS;
const enum Entry {
  Ip = 0,
  Mac = 4,
  State = 10,
  /** How busy it is, which keeps it in the table. */
  Uses = 11,
  /** When to ask again, in whole seconds of uptime. */
  AskAtS = 12,
  Bytes = 16,
}

export const enum Resolution {
  Unknown,
  Known,
  /** Nobody answered for this address. */
  Silent,
}

/** A replacement board may come to an address with another MAC. The old one is used while the question is out. */
const KNOWN_S = 30;
const SILENT_S = 3;
const DISCARD_PORT = 9;
const RESOLVER_PORTS = 49152;

let table: Buffer;
/** Questions that are out. */
let asked = 0;
let hasSilent = false;

export function forgetMacs(): void {
  table = Buffer.alloc(FIRST_ENTRY + ENTRIES * Entry.Bytes);
  asked = 0;
}

function placeOf(entry: number): number {
  return FIRST_ENTRY + entry * Entry.Bytes;
}

function find(ip: number): number {
  for (let entry = -1; ;) {
    entry = table.indexOf(ip & 255, entry + 1, ENTRIES);
    if (entry < 0 || table.getAt(placeOf(entry), "u32") === ip) return entry;
  }
}

function resolverFor(mark: number): number {
  return table.indexOf(mark, ASKING, FIRST_ENTRY) - ASKING;
}

/** Frees the least useful entry. Each use counts as a second, so a crowd of greetings displaces no synapse. */
function claim(ip: number): number {
  let victim = 0;
  let lowest = Infinity;
  for (let entry = 0; entry < ENTRIES; entry++) {
    const worth = table.getAt(placeOf(entry) + Entry.AskAtS, "u32") + table[placeOf(entry) + Entry.Uses];
    if (worth >= lowest || resolverFor(entry + 1) >= 0) continue;
    victim = entry;
    lowest = worth;
  }
  table.fillAt(placeOf(victim), Entry.Bytes, 0);
  table.setAt(placeOf(victim), "u32", ip);
  table[victim] = ip & 255;
  return victim;
}

/**
 * Aims the socket at an address if its MAC is known. If nothing is known or it is old, a spare socket starts to ask.
 * It never waits for the answer.
 */
export async function resolve(socket: UdpSocket, to: number, ip: number): Promise<Resolution> {
  let entry = find(ip);
  const isDue = entry < 0 || ds.millis() / 1000 >= table.getAt(placeOf(entry) + Entry.AskAtS, "u32");
  if (isDue && asked < RESOLVERS && (entry < 0 || resolverFor(entry + 1) < 0)) {
    if (entry < 0) entry = claim(ip);
    // Of the states, only `Known` outlasts a new question.
    table[placeOf(entry) + Entry.State] &= Resolution.Known;
    const resolver = resolverFor(0);
    table[ASKING + resolver] = entry + 1;
    asked++;
    const asker = await openUdp(FIRST_RESOLVER + resolver * SOCKET_STRIDE, RESOLVER_PORTS + resolver);
    await aim(asker, ip, DISCARD_PORT, table, 0);
    await transmit(asker, [hex`00`], true);
    hurry();
  }
  if (entry < 0) return Resolution.Unknown;
  const at = placeOf(entry);
  if (table[at + Entry.State] === Resolution.Known) {
    table[at + Entry.Uses] = Math.min(255, table[at + Entry.Uses] + 1);
    if (socket.destination !== to) await aim(socket, ip, to - ip * 65536, table, at + Entry.Mac);
    socket.destination = to;
  }
  return table[at + Entry.State];
}

/** An address that was silent has spoken, so it is worth asking for again at once. */
export function noteHeard(from: number): void {
  const entry = hasSilent ? find(Math.floor(from / 65536)) : -1;
  if (entry >= 0 && table[placeOf(entry) + Entry.State] === Resolution.Silent)
    table.setAt(placeOf(entry) + Entry.AskAtS, "u32", 0);
}

/** Takes in the answers and timeouts that have come. */
export async function collectAnswers(socket: UdpSocket): Promise<void> {
  for (let resolver = 0; asked > 0 && resolver < RESOLVERS; resolver++) {
    if (table[ASKING + resolver] === 0) continue;
    const state = await read(FIRST_RESOLVER + resolver * SOCKET_STRIDE, Sn.MR, Sn.DHAR + MAC_BYTES);
    const events = state[DATA_AT + Sn.IR];
    if ((events & (SEND_OK | TIMEOUT)) === 0) continue;
    const at = placeOf(table[ASKING + resolver] - 1);
    const isKnown = events & SEND_OK;
    if (!isKnown) hasSilent = true;
    table.blitAt(at + Entry.Mac, state, DATA_AT + Sn.DHAR, MAC_BYTES);
    table[at + Entry.State] = isKnown ? Resolution.Known : Resolution.Silent;
    table[at + Entry.Uses] = table[at + Entry.Uses] >> 1;
    // Each entry has a period of its own: asking for all neighbours in one round would make it late.
    const periodS = isKnown ? KNOWN_S - table[ASKING + resolver] : SILENT_S;
    table.setAt(at + Entry.AskAtS, "u32", Math.floor(ds.millis() / 1000) + periodS);
    table[ASKING + resolver] = 0;
    asked--;
    // The MAC in its registers may be the old one.
    socket.destination = 0;
  }
}
