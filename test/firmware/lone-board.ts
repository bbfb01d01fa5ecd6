// One program for all the tests of a single board, so that they share a compile. The setting "case" picks its part.
import * as ds from "@devicescript/core";
import { i2c } from "@devicescript/i2c";
import { startRelay } from "@devicescript/servers";
import { readSetting, writeSetting } from "@devicescript/settings";
import type { Member, Round } from "systole";
import { sleep, startMember } from "systole";
import { readRecords, writeRecords } from "../../devs/board/records.js";
import { enter } from "../../devs/board/run-loop.js";
import type { Link } from "../../devs/link.js";
import { fromClient } from "../../devs/sensors/client.js";
import { aht20, fromChip, sht30 } from "../../devs/sensors/i2c.js";
import { wire } from "../../devs/wiring.js";

const startedAtMs = ds.millis();

function seconds(): number {
  return Math.floor((ds.millis() - startedAtMs) / 1000);
}

function logRounds(member: Member, sensors: string[]): void {
  member.onRound((round) => {
    const values = sensors.map((sensor) => `${round.reading(member.name, sensor)}`);
    console.log(`round ${ds.millis() - startedAtMs} ${values.join(" ")}`);
  });
}

async function sources(): Promise<void> {
  const isBad = (): boolean => seconds() >= 10 && seconds() < 20;
  const sensors = {
    throws: () => {
      if (isBad()) throw new Error("wire off");
      return 1;
    },
    hangs: async () => {
      if (isBad()) await ds.suspend();
      return 2;
    },
    nan: () => (isBad() ? NaN : 3),
    nothing: () => (isBad() ? null : 4) as number,
    door: () => true,
  };
  logRounds(await startMember({ sensors }), Object.keys(sensors));
}

async function clients(): Promise<void> {
  wire({ sensors: { soil: fromClient(new ds.Potentiometer("soil")), air: fromClient(new ds.Temperature("air")) } });
  logRounds(await startMember(), ["soil", "air", "unwired"]);
}

/** An SHT30 at 25 C and 50%, which is unplugged at first and again later, and an AHT20 that is busy for ever. */
async function transfer(address: number, written: Buffer, length?: number): Promise<Buffer> {
  if (address === 0x38) return hex`88`;
  if (seconds() < 8 || (seconds() >= 16 && seconds() < 22)) throw new Error("I2C error 2");
  if (written.length > 0 && written[0] === 0x24) console.log("measure");
  return length === 3 ? hex`000081` : hex`666693 8000a2`;
}

async function chips(): Promise<void> {
  i2c.xfer = transfer;
  const air = sht30();
  const sensors = {
    t: fromChip(air, "temperature", "t"),
    h: fromChip(air, "humidity", "h"),
    stuck: fromChip(aht20(), "temperature", "stuck"),
  };
  logRounds(await startMember({ sensors }), ["t", "h", "stuck"]);
}

/** The test makes this line take the time that a shorted bus blocks the VM for. */
async function shorted(address: number, written: Buffer, length?: number): Promise<Buffer> {
  if (seconds() >= 40) return await transfer(address, written, length);
  console.log("blocked");
  throw new Error("I2C error -1");
}

async function bus(): Promise<void> {
  i2c.xfer = shorted;
  const first = sht30();
  const sensors = {
    t: fromChip(first, "temperature", "t"),
    h: fromChip(first, "humidity", "h"),
    far: fromChip(sht30(0x45), "temperature", "far"),
  };
  logRounds(await startMember({ sensors }), ["t", "h", "far"]);
}

async function handlers(): Promise<void> {
  const member = await startMember({ sensors: { one: () => 1 } });
  member.onRound(async (round: Round) => {
    console.log(`round ${round.number} ${round.alone} ${round.receipt} ${round.heard().join()} ${round.state()}`);
    member.setState("ripe");
    if (round.number === 2) throw new Error("a bug of the user's");
    if (round.number !== 4) return;
    console.log(`age ${round.ageMs(member.name, "one") <= 2000}`);
    await sleep(3500);
    console.log(`late ${round.reading(member.name, "one")} ${round.heard().length}`);
  });
}

async function pump(): Promise<void> {
  wire({ outputs: { pump: startRelay({ pin: ds.gpio(26), name: "pump" }) } });
  await sleep(2000);
  const member = await startMember();
  const output = member.output("pump");
  await writeSetting("own", member.setting("dry"));
  console.log(`dry ${await readSetting("own")}`);
  member.onRound(() => {
    if (seconds() < 10) output.want(true);
  });
  try {
    member.output("pomp");
  } catch (error) {
    console.log((error as Error).message);
  }
}

async function records(): Promise<void> {
  const stored = (await readRecords())["big"];
  const first = stored ? stored[0] : 0;
  let same = 0;
  while (stored && stored[same] === first) same++;
  console.log(`stored ${same} of ${first}`);
  const record = Buffer.alloc(512);
  for (let value = first + 1; value <= 3; value++) {
    record.fillAt(0, record.length, value);
    await writeRecords({ big: record });
  }
}

function loggingLink(): Link {
  return { send: (to) => console.log(`sent ${to}`), signal: () => NaN };
}

async function saves(): Promise<void> {
  wire({ link: loggingLink });
  await startMember();
  await sleep(1000);
  const platform = enter().context.platform;
  console.log("saving");
  platform.save("promise", Buffer.alloc(500));
  for (let to = 1; to <= 100; to++) platform.send(to, Buffer.alloc(20));
}

const cases: Record<string, () => Promise<void>> = { sources, clients, chips, bus, handlers, pump, records, saves };
await cases[await readSetting<string>("case")]();
