import assert from "node:assert/strict";
import { fleetScenario, WIRED } from "../../sim/bench/fleets.js";
import { simulate } from "../../sim/simulate.js";
import { assertPassed, eventsOf } from "./support.js";

describe("a fleet with little time to spare", () => {
  it("keeps one possessor when the slow hub of a star comes back, and meets all its spokes at once", async () => {
    const document = {
      duration: "60s",
      interval: "500ms",
      devices: 9,
      topology: "star",
      link: "w5500",
      cpu: 3,
      events: [
        { at: "10s", crash: "d1" },
        { at: "20s", start: "d1" },
      ],
      expect: ["kept 40s..60s all"],
    };
    for (let seed = 1; seed <= 12; seed++) await eventsOf({ ...document, seed }, "node");
  });

  it("outlives its possessor, as 16 wired boards at a third of their speed", async () => {
    const document = { duration: "120s", cpu: 3, events: [{ at: "60s", crash: "possessor" }] };
    for (const seed of [1, 2, 3]) {
      const pulses = [];
      const onEvent = (event) => event.event === "pulse" && event.t > 80_000 && pulses.push(event);
      assertPassed(await simulate(fleetScenario(WIRED, 16, "1s", document), { engine: "vm", seed, onEvent }));
      assert.equal(new Set(pulses.map(({ possessor }) => possessor)).size, 1, `seed ${seed}`);
      assert.equal(pulses.at(-1).members.length, 15);
    }
  });

  it("forms as a line of 64 C3s, and then gives everyone receipts", async () => {
    const document = { duration: "180s", devices: 64, topology: "line", cpu: 1, expect: ["kept 100s..180s all"] };
    const receipts = await eventsOf(document, "vm", "receipt");
    assert.equal(new Set(receipts.filter(({ t }) => t > 150_000).map(({ device }) => device)).size, 64);
  });
});
