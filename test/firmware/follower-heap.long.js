import assert from "node:assert/strict";
import { bedsHeap } from "../../sim/bench/bed-fleet.js";
import { heapOf } from "../../sim/bench/heap-run.js";
import { devicesWith } from "../../sim/bench/run.js";

const HEAP_BYTES_MAX = 14 * 1024;
/** With a request for the floor and a datagram both on their way. */
const BUSY_BYTES_MAX = 15 * 1024;
/** A block may be handed out with a few spare bytes, which differ from one sample to the next. */
const SLACK_BYTES = 128;

/** A sample may catch a datagram on its way, so it is each half's least that must not rise. */
function assertSmallAndFlat({ samples, endMs }, bytesMax = HEAP_BYTES_MAX) {
  const most = Math.max(...samples.map(({ bytes }) => bytes));
  const [early, late] = [false, true].map((isLate) =>
    Math.min(...samples.filter(({ t }) => t > 15_000 && t > endMs / 2 === isLate).map(({ bytes }) => bytes)),
  );
  console.log(`      at most ${most} bytes; at least ${early}, and then ${late}`);
  assert.ok(most > 0 && most <= bytesMax, `${most} bytes are live`);
  assert.ok(Math.abs(late - early) <= SLACK_BYTES, `the heap went from ${early} to ${late} bytes`);
}

describe("among 64 members of 4 readings, a tethered follower's live heap is flat and at most 14 KB", () => {
  it("on a bed whose pump runs, with the simulator's probe", async () =>
    assertSmallAndFlat(await bedsHeap({ beds: 1, duration: "61s", hasProbe: true })));

  it("on three beds that contend for their floor, as they are flashed, but for moments of 15 KB", async () => {
    const heaps = await bedsHeap({ beds: 3, duration: "61s", hasProbe: false });
    assertSmallAndFlat(heaps, BUSY_BYTES_MAX);
    const over = heaps.samples.filter(({ bytes }) => bytes > HEAP_BYTES_MAX);
    assert.ok(over.length <= heaps.samples.length / 4, `${over.length} of ${heaps.samples.length} samples are over`);
  });

  it("on each of 63 that a scenario lists", async () => {
    const devices = devicesWith(63, 4).map((device) => ({ ...device, role: "follower" }));
    assertSmallAndFlat(await heapOf({ duration: "41s", link: "tether", devices }));
  });
});
