// Faults from the field that take a program to show.
import assert from "node:assert/strict";
import { summaryOf } from "../../sim/report/summary.js";
import { project } from "../sensors/support.js";

const ALWAYS = `import { startMember } from "systole";
const member = await startMember({ sensors: { used: () => 16777217, most: () => 4294967295, third: () => -1 / 3 } });
const pump = member.output("pump");
member.onRound((round) => {
  pump.want(true);
  if (round.number === 15) member.send("nobody", "hello", { timeoutMs: 1000 });
});
`;

/** It stands in for the bus. Three chips measure 25 °C, and answer garbage from 10 s to 20 s. */
const GARBLED = `import * as ds from "@devicescript/core";
import { i2c } from "@devicescript/i2c";
import { startMember } from "systole";
import { aht20, fromChip, sht30 } from "systole/devs/sensors/i2c.js";
const startedAtMs = ds.millis();
function reply(address: number): Buffer {
  const isBad = Math.floor((ds.millis() - startedAtMs) / 10000) === 1;
  if (address === 0x38) return isBad ? hex\`00 0000000000 00\` : hex\`1c 8000060000 4e\`;
  if (!isBad) return hex\`6666 93 8000 a2\`;
  return address === 0x44 ? hex\`2666 93 8000 a2\` : hex\`ffff ff ffff ff\`;
}
i2c.xfer = async (address, _written, length) => reply(address).slice(0, length);
const [zeros, flipped, ones] = [aht20(), sht30(0x44), sht30(0x45)].map((chip, i) => fromChip(chip, "temperature", "r" + i));
await startMember({ sensors: { zeros: zeros, flipped: flipped, ones: ones } });
`;

describe("a board whose program always wants its pump", () => {
  const pumped = (rules) => ({
    board: "esp32_devkit_c",
    program: "always.ts",
    outputs: { pump: { pin: 26, ...rules } },
  });
  const devices = { short: pumped({ maxOn: "30s" }), long: pumped({ maxOn: "120s" }) };
  const run = project({ gateways: ["gateway.lan"], devices }, { "always.ts": ALWAYS });

  for (const verb of ["reboot", "halt"])
    it(`does not keep it on by a ${verb} every 25 s, and runs it again afterwards`, async () => {
      const events = Array.from({ length: 7 }, (_, i) => ({ at: `${25 * (i + 1)}s`, [verb]: "short" }));
      await run({ duration: "4m", events, expect: ["on 5s..25s short", "off 31s..205s short", "on 215s..230s short"] });
    });

  it("does not shorten the rest after a longest run by dying in it", async () => {
    const expect = ["on 5s..120s long", "off 125s..240s long", "on 265s..5m long"];
    await run({ duration: "5m", events: [{ at: "133s", halt: "long" }], expect });
  });

  it("shares a meter's whole counts exactly, under names that only the program gives", async () => {
    const values = { used: "16777217", most: "4294967295", third: "-0.333" };
    const expect = Object.entries(values).map(([name, is]) => `reading 10s..30s all of=long.${name} is=${is}`);
    const { result } = await run({ duration: "30s", expect });
    assert.match(summaryOf(result), /; of reliable sends, 0 acknowledged and 2 timed out/);
  });
});

describe("a chip's garbage", () => {
  it("is a fault, which ends when the chip answers well again", async () => {
    const run = project({ devices: { bed: { board: "esp32_devkit_c", program: "bus.ts" } } }, { "bus.ts": GARBLED });
    const expect = ["zeros", "flipped", "ones"].flatMap((name) =>
      Object.entries({ "5s..9s": 25, "14s..19s": null, "26s..30s": 25 }).map(
        ([span, is]) => `reading ${span} bed of=bed.${name} is=${is}`,
      ),
    );
    await run({ duration: "30s", expect });
  });
});
