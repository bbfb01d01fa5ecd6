// Frames as they are after decryption: what a holder of the key, or a faulty member, could send.
import assert from "node:assert/strict";
import { HostBytes } from "../../../src/host/bytes.js";
import { hostPrimitives } from "../../../src/host/cryptography.js";
import { busyFleet, work } from "../busy-fleet.js";
import { Edits, editSeeds } from "../edits.js";

const DATAGRAMS_MAX = 100_000;

export const seeds = () => editSeeds(0, 10, 20, 40, 60, 80, 100, 120);

export function fuzz(data) {
  const { seal, open } = hostPrimitives;
  let edits;
  // With no cipher, which is not ours and takes most of the time.
  hostPrimitives.seal = (_key, _nonce, frame) =>
    HostBytes.copyOf(Buffer.concat([edits?.apply(frame) ?? frame, Buffer.alloc(8)]));
  hostPrimitives.open = (_key, _nonce, sealed) => sealed.slice(0, sealed.length - 8);
  try {
    const fleet = busyFleet();
    edits = new Edits(data);
    fleet.filter = () => assert.ok(fleet.sentCount < DATAGRAMS_MAX, "datagrams breed");
    work(fleet);
  } finally {
    Object.assign(hostPrimitives, { seal, open });
  }
}
