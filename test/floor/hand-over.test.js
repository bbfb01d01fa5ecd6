import assert from "node:assert/strict";
import { assertWithin, holdersOf, ms, only, spellsOf, traceOf } from "./runs.js";

describe("handing the floor over", () => {
  it("takes under 100 ms on a grid of 16, however soon one hand-over follows another", async () => {
    const requesters = Array.from({ length: 60 }, (_, i) => `d${((i * 7 + 15) % 16) + 1}`);
    const atMs = (i) => 25000 + i * 250;
    const trace = await traceOf({
      duration: "45s",
      devices: 16,
      topology: "grid",
      events: [{ at: "20s", request: "d1" }, ...requesters.map((request, i) => ({ at: ms(atMs(i)), request }))],
    });
    const [first, ...spells] = spellsOf(trace);
    assert.deepEqual(holdersOf(trace), ["d1", ...requesters]);
    spells.forEach(({ from, fence }, i) => {
      assertWithin(from - atMs(i), 0, 100, `the time of hand-over ${i}`);
      assert.equal(fence, first.fence + i + 1);
    });
    assert.ok(spells.at(-1).to > 45000);
    assert.equal(only(trace, "flash").filter(({ t }) => t > 25000).length, 0);
  });

  it("serves everyone when all ask at once, at 20% loss", async () => {
    const names = Array.from({ length: 9 }, (_, i) => `d${i + 1}`);
    const trace = await traceOf({
      duration: "50s",
      devices: 9,
      topology: "grid",
      network: { loss: 0.2, jitter: "5ms", duplicate: 0.1 },
      events: names.map((request) => ({ at: "20s", request })),
    });
    assert.deepEqual(holdersOf(trace).sort(), names);
  });

  it("serves those whom a holder denied in the order in which they asked", async () => {
    const order = ["d5", "d2", "d4", "d3"];
    const events = [
      { at: "15s", request: "d1", keep: true },
      ...order.map((request, i) => ({ at: `${20 + 4 * i}s`, request })),
      { at: "40s", release: "d1" },
    ];
    for (let seed = 1; seed <= 12; seed++) {
      const trace = await traceOf({ seed, duration: "60s", devices: 5, events });
      assert.deepEqual(holdersOf(trace), ["d1", ...order], `seed ${seed}`);
    }
  });

  it("does not let a newcomer pass a waiter when the holder turns willing", async () => {
    const trace = await traceOf({
      duration: "40s",
      devices: 4,
      events: [
        { at: "15s", request: "d1", keep: true },
        { at: "20s", request: "d2" },
        { at: "30500ms", request: "d1" },
        { at: "30501ms", request: "d3" },
      ],
    });
    assert.deepEqual(holdersOf(trace), ["d1", "d2", "d3"]);
  });

  it("gives a released floor to the next requester within an interval, and writes no flash for it", async () => {
    const trace = await traceOf({
      duration: "40s",
      devices: 6,
      topology: "line",
      events: [
        { at: "20s", request: "d2", keep: true },
        { at: "24s", request: "d6" },
        { at: "30300ms", release: "d2" },
        { at: "34s", release: "d6" },
        { at: "36s", request: "d3" },
      ],
    });
    const [, second, third] = spellsOf(trace);
    assert.deepEqual(holdersOf(trace), ["d2", "d6", "d3"]);
    assertWithin(second.from, 30300, 31400, "the waiter's gain");
    assertWithin(third.from, 36000, 37100, "the later requester's gain");
    assert.equal(only(trace, "flash").filter(({ t }) => t > 24000).length, 0);
  });

  it("frees the floor when a grant reaches a requester that has changed its mind", async () => {
    const trace = await traceOf({
      duration: "32s",
      devices: 4,
      events: [
        { at: "20s", request: "d1" },
        { at: "25s", request: "d2" },
        { at: "25001ms", release: "d2" },
        { at: "26s", request: "d3" },
      ],
    });
    assert.deepEqual(holdersOf(trace), ["d1", "d3"]);
    assertWithin(spellsOf(trace)[1].from, 26000, 28100, "d3's gain");
  });

  it("goes on by a vote when a block of fences is used up", async () => {
    const events = Array.from({ length: 1010 }, (_, i) => ({ at: ms(22000 + i * 20), request: `d${2 - (i % 2)}` }));
    const trace = await traceOf({ duration: "46s", devices: 3, events: [{ at: "18s", request: "d1" }, ...events] });
    const fences = spellsOf(trace).map(({ fence }) => fence);
    assert.deepEqual(fences.slice(997, 1001), [998, 999, 1000, 1001]);
    const stores = only(trace, "flash").filter(({ t }) => t > 22000);
    assert.deepEqual(stores.map(({ device }) => device).sort(), ["d1", "d2", "d3"]);
    assert.ok(stores[1].t <= spellsOf(trace)[999].from);
  });
});
