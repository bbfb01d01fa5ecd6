// From the fleet file's keys, through the generated wiring, to the chips and relays.
import assert from "node:assert/strict";
import { project } from "./support.js";

const BLIND = `import { startMember } from "systole";
const member = await startMember();
const [up, down] = [member.output("up"), member.output("down")];
member.onRound((round) => {
  const isBright = round.reading(member.name, "sun") > 20000;
  down.want(isBright);
  up.want(!isBright);
});
`;

describe("a board with many chips on one bus", () => {
  const sensors = {
    sun: { driver: "bh1750", address: 0x5c },
    co2: { driver: "scd4x", measure: "co2" },
    barometer: { driver: "bmp280", address: 0x77, measure: "pressure" },
    motor: { driver: "ina219", shunt: 0.01, measure: "power" },
    fine: { driver: "ads1115", channel: 2, fullScale: 0.256 },
    coarse: { driver: "ads1115", channel: 1, fullScale: 6.144 },
    inside: { driver: "ds18b20", id: "280102030405069e" },
    outside: { driver: "ds18b20", id: "0x3400000f1e64ff28" },
  };
  const outputs = { up: { pin: 25, interlock: ["down"], deadTime: "3s" }, down: { pin: 27, minOn: "10s" } };
  const devices = { blind: { board: "esp32_devkit_c", role: "follower", program: "blind.ts", sensors, outputs } };
  const run = project({ interval: "2s", gateways: ["gateway.lan"], devices }, { "blind.ts": BLIND });

  it("shares what each measures, in every round, and no round waits for one", async () => {
    const set = {
      sun: 500,
      co2: 1234,
      barometer: 987.5,
      motor: 120,
      fine: 0.125,
      coarse: 4.875,
      inside: 21.5,
      outside: -8.25,
    };
    const expect = Object.entries(set).map(([name, is]) => `reading 15s..60s gateway of=blind.${name} is=${is}`);
    const only = await run({ duration: "60s", events: [{ at: "0s", sensor: "blind", set }], expect });
    const timesOf = (kind) => only(kind).flatMap(({ device, t }) => (device === "gateway" && t > 15_000 ? t : []));
    const pulses = timesOf("pulse");
    assert.ok(pulses.length > 20 && timesOf("receipt").every((t) => t - pulses.findLast((at) => at <= t) < 200));
  });

  it("keeps a least run, and the dead time between interlocked relays", async () => {
    const events = [
      { at: "20s", sensor: "blind", set: { sun: 60_000 } },
      { at: "30s", sensor: "blind", set: { sun: 100 } },
    ];
    const switches = (await run({ duration: "60s", events }))("output");
    assert.deepEqual(
      switches.map(({ name, on }) => `${name} ${on}`),
      ["up true", "up false", "down true", "down false", "up true"],
    );
    assert.deepEqual(
      [2, 3, 4].map((i) => Math.round((switches[i].t - switches[i - 1].t) / 1000)),
      [3, 10, 3],
    );
  });
});
