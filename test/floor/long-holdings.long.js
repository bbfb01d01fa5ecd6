import assert from "node:assert/strict";
import { assertWithin, holdersOf, only, spellsOf, traceOf } from "./runs.js";

/** A ping leaves at the first poll after it is due, and a holder polls more often. */
const PING_BYTES = 19;

describe("a held floor", () => {
  it("is let go by a slow clock before fast ones give it away", async () => {
    const device = (name, drift) => ({ name, clock: { drift } });
    const trace = await traceOf({
      duration: "1100s",
      devices: [device("d1", -0.0049), device("d2", 0.0049), device("d3", 0.0049)],
      floor: { lease: "500s" },
      events: [
        { at: "520s", request: "d1" },
        { at: "530s", partition: [["d1"]] },
        { at: "531s", request: "d2" },
      ],
    });
    assert.deepEqual(holdersOf(trace), ["d1", "d2"]);
  });

  it("stays with its holder, and can be handed over, after its token's age passes 31 bits", async () => {
    const events = [
      { at: "20h", request: "d1" },
      { at: "26d", request: "d2" },
    ];
    const trace = await traceOf({ duration: "27d", interval: "1h", devices: 3, events });
    const [first, second] = spellsOf(trace);
    assert.deepEqual([first.device, second.device, second.fence], ["d1", "d2", first.fence + 1]);
    assert.ok(second.to > 27 * 86400000);
  });

  it("costs a steady fleet of 64 no datagram and no flash", async () => {
    const sensors = { a: 1, b: 2, c: 3, d: 4 };
    const devices = Array.from({ length: 64 }, (_, i) => ({ name: `d${i + 1}`, sensors }));
    const run = (events) => traceOf({ duration: "45s", devices, topology: "grid", events });
    const [held, free] = [await run([{ at: "30s", request: "d9" }]), await run([])];
    const count = (trace, kind) =>
      only(trace, kind).filter(({ t, bytes }) => t >= 35000 && bytes !== PING_BYTES).length;
    assert.ok(spellsOf(held)[0].from < 33000 && spellsOf(held)[0].to > 45000);
    assert.equal(count(held, "datagram"), count(free, "datagram"));
    assertWithin(count(held, "datagram") / count(held, "pulse"), 1, 5, "datagrams per member per pulse");
    assert.equal(count(held, "flash"), 0);
  });
});
