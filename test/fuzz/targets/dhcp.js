// A DHCP server's replies, in every phase of a lease.
import assert from "node:assert/strict";
import { REQUEST_BYTES, writeRequest } from "../../../devs/links/w5500/dhcp-message.js";
import { newDhcp, nextRequest, takeReply } from "../../../devs/links/w5500/dhcp.js";
import { dhcpReply } from "../../../sim/links/dhcp.js";
import { HostBytes } from "../../../src/host/bytes.js";
import { Edits, editSeeds } from "../edits.js";

const MAC = HostBytes.copyOf(Buffer.of(2, 0, 0, 0, 0, 1));
const OPTIONS = { 54: 0x0a000001, 51: 600, 1: 0xffffff00, 3: 0x0a000001 };
/** An edit's place is one byte, so the message is edited in two parts. */
const COOKIE_AT = 236;

export const seeds = () => editSeeds(0, 1, 2, 3, 4, 5, 6, 7);

export function fuzz(data) {
  const edits = new Edits(data);
  const dhcp = newDhcp();
  for (let turn = 0, nowMs = 0; turn < 8; turn++, nowMs = Math.max(nowMs, dhcp.dueAtMs)) {
    const request = nextRequest(dhcp, nowMs, turn + 1);
    const message = HostBytes.alloc(REQUEST_BYTES);
    writeRequest(message, MAC, request);
    const reply = dhcpReply(Buffer.from(message), request.type === 1 ? 2 : 5, 0x0a000009, OPTIONS);
    const parts = [reply.subarray(0, COOKIE_AT), reply.subarray(COOKIE_AT)].map((part) => edits.apply(part));
    takeReply(dhcp, MAC, HostBytes.copyOf(Buffer.concat(parts)), nowMs);
    assert.ok(Number.isFinite(dhcp.dueAtMs), "it has a next step");
  }
}
