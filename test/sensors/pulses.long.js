import assert from "node:assert/strict";
import { Random } from "../../sim/random.js";
import { project } from "./support.js";

const sensors = {
  door: { driver: "switch", pin: 4, latch: true },
  water: { driver: "counter", pin: 13, each: 0.5 },
};
const board = { board: "esp32_devkit_c", sensors };
const follower = { ...board, role: "follower" };
const devices = { front: follower, back: follower, shed: follower, hall: board, cellar: board };
const run = project({ interval: "3s", gateways: ["gateway.lan"], devices });

const pulse = (pin, atMs, forMs) => [
  { at: `${atMs}ms`, pin, set: { 4: 1 } },
  { at: `${atMs + forMs}ms`, pin, set: { 4: 0 } },
];

/** Opens a door every 90 s, at any moment of a round. Every member must see each opening, and then the door shut. */
async function assertSeen(forMs, count, scenario) {
  const random = new Random(scenario.seed, "doors");
  const openings = Array.from({ length: count }, (_, i) => ({
    door: ["front", "hall"][i & 1],
    atMs: 30_000 + 90_000 * i + random.between(0, 3000),
  }));
  const events = openings.flatMap(({ door, atMs }) => pulse(door, atMs, forMs));
  const views = (await run({ duration: `${30 + 90 * count}s`, events, ...scenario }))("view");
  for (const { door, atMs } of openings)
    for (const member of [...Object.keys(devices), "gateway"]) {
      const own = views.filter(({ device, t }) => device === member && t > atMs && t < atMs + 85_000);
      const seen = own.map(({ readings }) => readings[door]?.door).filter((value) => typeof value === "number");
      assert.ok(seen.includes(1) && seen.at(-1) === 0, `${member} saw ${seen} of ${door} after ${atMs} ms`);
    }
}

describe("a latched switch", () => {
  it("shows every member an opening of 150 ms, at a 3 s interval and 20% loss", () =>
    assertSeen(150, 6, { seed: 1, network: { loss: 0.2 } }));

  it("catches 50 ms", () => assertSeen(50, 4, { seed: 1 }));

  it("keeps an opening while its board is cut off", async () => {
    const events = [{ at: "20s", partition: [["front"]] }, ...pulse("front", 40_000, 150), { at: "90s", heal: true }];
    const views = (await run({ duration: "3m", events, expect: ["reading 170s..3m all of=front.door is=0"] }))("view");
    const seers = views.filter(({ readings }) => readings.front?.door === 1).map(({ device }) => device);
    assert.equal(new Set(seers).size, 6);
  });
});

describe("a counter", () => {
  it("misses no pulse at 10 Hz, on a peer or a follower", async () => {
    // Off the whole numbers, so that the pulses meet every moment of a round.
    const events = [
      { at: "20s", pin: "hall", set: { 13: "10.1Hz" } },
      { at: "20s", pin: "front", set: { 13: "10.1Hz" } },
      { at: "120s", pin: "all", set: { 13: 0 } },
    ];
    const expect = ["reading 130s..140s all of=hall.water is=505", "reading 130s..140s all of=front.water is=505"];
    await run({ duration: "140s", network: { loss: 0.2 }, events, expect });
  });

  it("keeps its total over every kind of restart, and counts nothing for a contact that stays closed", async () => {
    const events = [
      { at: "10s", sensor: "front", set: { water: 12 } },
      { at: "20s", pin: "front", set: { 13: 1 } },
      { at: "30s", reboot: "front" },
      { at: "50s", halt: "front" },
      { at: "80s", crash: "all" },
      { at: "90s", start: "all" },
    ];
    await run({ duration: "130s", events, expect: ["reading 120s..130s all of=front.water is=12.5"] });
  });
});
