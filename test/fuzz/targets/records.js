// What a device finds in its flash when it boots, and what `flash` finds in a board's store.
import { STORE_BYTES } from "../../../src/flash/layout.js";
import { provisionIn } from "../../../src/flash/records.js";
import { HostBytes } from "../../../src/host/bytes.js";
import { busyFleet, work } from "../busy-fleet.js";
import { Edits, editSeeds } from "../edits.js";

const STORE_MAGIC = Buffer.from("465354520aeaec6b", "hex");

const used = busyFleet();
work(used);
const stored = [...used.node("d3").flash, ["keys", HostBytes.alloc(80).fill(1)]];

export const seeds = () => editSeeds(0, 1, 2, 3, 4, 5);

export function fuzz(data) {
  provisionIn(Buffer.concat([STORE_MAGIC, data], STORE_BYTES));
  const edits = new Edits(data);
  const fleet = busyFleet();
  fleet.node("d2").flash = new Map(stored.map(([key, record]) => [key, HostBytes.copyOf(edits.apply(record))]));
  fleet.reboot("d2");
  fleet.run(4000);
}
