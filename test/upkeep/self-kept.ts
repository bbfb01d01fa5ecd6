// A device that is alone and looks after itself, so that both ends of upkeep run as bytecode.
import * as ds from "@devicescript/core";
import { BoardPlatform } from "../../devs/board/platform.js";
import { readRecords } from "../../devs/board/records.js";
import { Device } from "../../src/protocol/device.js";
import { boardCapacity } from "../../src/protocol/base/limits.js";
import { UpkeepClient } from "../../src/protocol/upkeep/client.js";
import { KeyChange } from "../../src/protocol/upkeep/key-change.js";
import { Upkeep } from "../../src/protocol/upkeep/upkeep.js";
import { ControlsWatch } from "../../src/protocol/upkeep/watch.js";
import { subscribe } from "../../src/protocol/parts.js";

function ignore(): void {}

function tell(what: string, value: unknown): void {
  console.log(`${what} ${JSON.stringify(value)}`);
}

function keyOf(byte: number): Buffer {
  const key = Buffer.alloc(32);
  key.fillAt(0, 32, byte);
  return key;
}

async function boot(): Promise<Upkeep> {
  const platform = new BoardPlatform(await readRecords());
  const observer = { pulse: ignore, receipt: ignore, view: ignore, verdict: ignore, drop: ignore };
  const config = {
    name: "bed-é",
    key: keyOf(1),
    sensors: [{ name: "soil", staleMs: 1000 }],
    capacity: boardCapacity(),
  };
  const device = new Device(platform, observer, config, ds.millis());
  subscribe(device, { name: "garden", intervalMs: 100 });
  const settings = [
    { name: "dry", value: 30, min: 10, max: 60 },
    { name: "manual", value: true },
  ];
  const description = { program: "1.0", sensors: ["soil"], outputs: [{ name: "pump", on: true }] };
  return new Upkeep(device, keyOf(1), settings, () => description);
}

async function run(device: Device): Promise<void> {
  for (let i = 0; i < 200; i++) {
    device.poll(ds.millis());
    await ds.sleep(10);
  }
}

async function firstBoot(): Promise<void> {
  const upkeep = await boot();
  const device = upkeep.device as Device;
  const client = new UpkeepClient(device.subscriptions[0]);
  await run(device);
  client.subscription.groups.listen("vent.south", ignore);
  client.interests("bed-é", (interests) => tell("interests", interests));
  client.set("bed-é", "dry", 40.5, (report) => tell("set", report));
  client.set("bed-é", "dry", 61, (report) => tell("refused", report));
  await run(device);
  device.attach(new ControlsWatch(client, (_name, controls) => tell("settings", controls.settings)));
  const change = new KeyChange([client], keyOf(2), [], []);
  device.attach(change);
  await run(device);
  tell("phase", [change.phase()]);
}

async function secondBoot(): Promise<void> {
  const upkeep = await boot();
  upkeep.noteError("wire off");
  tell("stored", [upkeep.setting("dry"), upkeep.setting("manual")]);
  new UpkeepClient(upkeep.device.subscriptions[0]).status("bed-é", (status) => {
    if (status)
      tell("status", [status.program, status.restarts, status.lastError, status.sensors, status.keys.primary]);
  });
  await run(upkeep.device as Device);
}

await firstBoot();
await secondBoot();
