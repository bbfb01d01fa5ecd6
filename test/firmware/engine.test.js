import assert from "node:assert/strict";
import { parseScenario } from "../../sim/scenario/load.js";
import { simulate } from "../../sim/simulate.js";

async function run(scenario, options) {
  const events = [];
  const { violations } = await simulate(scenario, { engine: "vm", onEvent: (event) => events.push(event), ...options });
  assert.deepEqual(violations, []);
  return (kind) => events.filter(({ event }) => kind === undefined || event === kind);
}
const scenarioOf = (document) => parseScenario(JSON.stringify(document));

describe("the vm engine", function () {
  this.timeout(300_000);

  it("adds no time to a link's delay, and carries names and readings exactly", async () => {
    const devices = ["a", "bé", { name: "c", sensors: { level: 1234.5, "t°": -0.001 } }, "d"];
    const only = await run(scenarioOf({ duration: "12s", topology: "line", network: { delay: "1.5ms" }, devices }));
    const { round } = only("receipt").findLast(({ t }) => t < 11_000);
    const [first, ...pulses] = only("pulse").filter((event) => event.round === round);
    const receipts = only("receipt").filter((event) => event.round === round);
    const hops = (pulses.at(-1).t - first.t) / 1.5;
    assert.ok(hops === 2 || hops === 3);
    assert.equal(receipts.length, 4);
    assert.ok(receipts.at(-1).t - first.t <= 3 * 1.5 * hops);
    assert.deepEqual(only("view").find((event) => event.round === round).readings.c, { level: 1234.5, "t°": -0.001 });
  });

  it("gives the same trace for the same seed, and another for another", async () => {
    const events = [{ at: "3s", reboot: "d2" }];
    const scenario = scenarioOf({ duration: "6s", devices: 3, network: { loss: 0.2, jitter: "3ms" }, events });
    const traces = [];
    for (const seed of [1, 1, 2]) traces.push(JSON.stringify((await run(scenario, { seed }))()));
    assert.equal(traces[0], traces[1]);
    assert.notEqual(traces[0], traces[2]);
  });
});
