import * as ds from "@devicescript/core";
import { Device } from "../../src/protocol/device.js";
import type { SensorConfig } from "../../src/protocol/base/config.js";
import { boardCapacity } from "../../src/protocol/base/limits.js";
import type { Description } from "../../src/protocol/upkeep/upkeep.js";
import { Upkeep } from "../../src/protocol/upkeep/upkeep.js";
import type { Member } from "../api/member.js";
import { memberOf } from "../api/member.js";
import { allOutputs, startOutputs } from "../api/outputs.js";
import { sleep } from "../clock.js";
import type { Provision, SensorProvision } from "../provision.js";
import { sensorNames, startSensors } from "../sensors/sensors.js";
import type { SensorSource } from "../wiring.js";
import { takeWiring } from "../wiring.js";
import { startExtras } from "./extras.js";
import { readProvision } from "./identity.js";
import { linkHost } from "./link-host.js";
import { boardObserver } from "./observer.js";
import { IS_PEER } from "./parts.js";
import { BoardPlatform } from "./platform.js";
import { readRecords } from "./records.js";
import { startRunLoop } from "./run-loop.js";
import { serveBoard } from "./service.js";
import { subscribeAll } from "./subscriptions.js";
import { setUpkeep } from "./upkeep.js";

export interface MemberOptions {
  /** Sources of the program's own, by the reading's name. One that the fleet file lacks is read once an interval. */
  sensors?: Record<string, SensorSource>;
}

const BOOT_SAVE_POLL_MS = 20;
const BOOT_SAVE_POLLS = 50;

let isStarted = false;

function sensorsOf(provision: Provision, sources: Record<string, SensorSource>): SensorProvision[] {
  const sensors = provision.sensors || [];
  const listed = sensors.map((sensor) => sensor.name);
  for (const name of Object.keys(sources))
    if (!listed.includes(name)) sensors.push({ name, everyMs: provision.subscriptions[0].intervalMs });
  return sensors;
}

function sensorConfigOf(sensor: SensorProvision): SensorConfig {
  return { name: sensor.name, staleMs: sensor.staleMs || 2 * sensor.everyMs };
}

/** It is made apart from `startMember`, because a closure keeps the whole frame of the function that made it. */
function describer(program: string, platform: BoardPlatform): () => Description {
  return () => {
    const signalDbm = platform.link ? platform.link.signal() : NaN;
    const outputs = allOutputs().map((output) => ({ name: output.name, on: output.isOn() }));
    return { program, sensors: sensorNames(), outputs, signalDbm: isNaN(signalDbm) ? undefined : signalDbm };
  };
}

/**
 * Starts this board as the fleet file describes it, and gives its place in its first subscription. It does not wait
 * for a link or a pulse. The protocol first runs when the program next waits, so handlers set at once miss nothing.
 */
export async function startMember(options?: MemberOptions): Promise<Member> {
  if (isStarted) throw new Error("startMember was called twice; keep the member that it gave");
  isStarted = true;
  const wiring = takeWiring();
  const provision = await readProvision();
  const platform = new BoardPlatform(await readRecords());
  const sources = wiring.sensors || {};
  const own = (options && options.sensors) || {};
  // Reading each binds it to its object, as a method needs.
  for (const name of Object.keys(own)) sources[name] = own[name];
  const sensors = sensorsOf(provision, sources);
  const config = {
    name: provision.name,
    key: Buffer.from(provision.key, "hex"),
    sensors: sensors.map(sensorConfigOf),
    capacity: boardCapacity(!IS_PEER),
  };
  const device = new Device(platform, boardObserver(), config, ds.millis());
  subscribeAll(device, provision.subscriptions);
  startOutputs(device, provision.outputs || [], wiring.outputs || {});
  startExtras(device, provision);
  const upkeep = new Upkeep(device, config.key, provision.settings || [], describer(provision.program || "", platform));
  upkeep.serveBoard = serveBoard;
  setUpkeep(upkeep);
  platform.records = undefined;
  // Upkeep counts this boot. The first handshakes would wait for that, and measure the wait as a round trip.
  for (let i = 0; i < BOOT_SAVE_POLLS && platform.saving; i++) await sleep(BOOT_SAVE_POLL_MS);

  startSensors(device, sensors, sources);
  startRunLoop(device);
  if (wiring.link && provision.link)
    platform.link = wiring.link(linkHost(provision.name, platform), provision.link as never);
  return memberOf(device.subscriptions[0]);
}
