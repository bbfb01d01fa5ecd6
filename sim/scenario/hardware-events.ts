// Events that name a device's own sensors, pins, settings or buttons.
import { messageOf } from "../../src/base/errors.js";
import { findName, fold } from "../../src/base/spelling.js";
import { quote } from "../../src/base/words.js";
import type { FleetDevice, FleetSetting } from "../../src/fleet/model.js";
import { deviceValue } from "../../src/fleet/setting-values.js";
import type { SensorValue, Signal } from "../sensors/rig.js";
import { lookUp, type Refuse, type RefuseKey } from "./names.js";
import { type Action, entryOf, type ScenarioDevice, sensorNames } from "./scenario.js";
import type { EventEntry } from "./schema.js";

export type HardwareVerb = "sensor" | "pin" | "i2c" | "setting" | "press";
type Written = number | boolean | string;

const SENSOR_WORDS = new Map<string, SensorValue>([
  ["fail", "fail"],
  ["nan", NaN],
  ["garbage", NaN],
]);
const HZ_MAX = 1000;

/** `owners` are the devices that `device` may stand for. */
export function readHardwareEvent(
  verb: HardwareVerb,
  entry: Required<EventEntry>,
  device: string,
  owners: ScenarioDevice[],
  refuseKey: RefuseKey,
): Action {
  const boards = owners.flatMap((owner) => entryOf(owner) ?? []);
  const isForProject = verb === "sensor" || boards.length > 0;
  if (!isForProject) refuseKey(verb, `"${verb}" needs a project's board, and ${quote(device)} is none.`);
  const refuseAt =
    (key: string): Refuse =>
    (cause) =>
      void (isForProject && refuseKey(key, cause));
  const refuse = refuseAt("set");
  const read = <T>(pair: (key: string, value: Written) => [string, T]): Record<string, T> =>
    Object.fromEntries(Object.entries(entry.set).map(([key, value]) => pair(key, value)));
  const among = (name: string, names: string[], what: string, refuse: Refuse): string =>
    lookUp(name, [...new Set(names)], `${what} of ${quote(device)}`, refuse);
  switch (verb) {
    case "sensor": {
      const names = owners.flatMap(sensorNames);
      return {
        verb,
        device,
        set: read((key, value) => [among(key, names, "a sensor", refuse), sensorValueOf(value, refuse)]),
      };
    }
    case "pin":
      return { verb, device, set: read((key, value) => [String(pinOf(key, boards, refuse)), signalOf(value, refuse)]) };
    case "i2c":
      return {
        verb,
        device,
        address: entry.address,
        registers: entry.registers && registersOf(entry.registers, refuseAt("registers")),
      };
    case "press":
      return {
        verb,
        device,
        button: among(
          entry.button,
          boards.flatMap(({ buttons }) => buttons),
          "a button",
          refuseAt("button"),
        ),
      };
    case "setting": {
      const settings = boards.flatMap((board) => board.settings);
      const set = read((key, value) => [
        among(
          key,
          settings.map(({ name }) => name),
          "a setting",
          refuse,
        ),
        value,
      ]);
      for (const setting of settings)
        if (Object.hasOwn(set, setting.name)) checkValue(setting, set[setting.name], refuse);
      return { verb, device, set };
    }
  }
}

function sensorValueOf(written: Written, refuse: Refuse): SensorValue {
  const value = typeof written === "string" ? SENSOR_WORDS.get(fold(written)) : Number(written);
  if (value === undefined) refuse(`${quote(String(written))} is no value for a sensor. Write a number, .nan or fail.`);
  return value ?? NaN;
}

function pinOf(written: string, boards: FleetDevice[], refuse: Refuse): number {
  const labels = Object.assign({}, ...boards.map(({ board }) => board.pins)) as Record<string, number>;
  const label = findName(written, Object.keys(labels));
  const pin = label ? labels[label] : Number(/^(?:gpio|io|p)?[ _]?(\d+)$/i.exec(written)?.[1]);
  const wired = boards.flatMap(({ board }) =>
    [...Object.values(board.pins), ...Object.values(board.i2c ?? {}), board.i2cPower ?? []].flat(),
  );
  const known = [...new Set(wired)].sort((a, b) => a - b);
  if (!known.includes(pin)) refuse(`${quote(written)} is not a pin of that board. Use one of: ${known.join(", ")}.`);
  return pin;
}

function signalOf(written: Written, refuse: Refuse): Signal {
  const hz = Number(/^([\d.]+) ?hz$/i.exec(String(written))?.[1]);
  if (hz <= HZ_MAX) return { hz };
  const level = typeof written === "string" ? ["low", "high"].indexOf(fold(written)) : Number(written);
  if (!(level >= 0 && level <= 1))
    refuse(
      `${quote(String(written))} is no value for a pin. Write 0 or 1, a fraction for an analogue pin, or a rate up to ${HZ_MAX}Hz.`,
    );
  return level;
}

function registersOf(written: Record<string, number | number[]>, refuse: Refuse): Record<number, number[]> {
  const pairs = Object.entries(written).map(([key, bytes]) => {
    if (!/^(\d+|0x[\da-f]+)$/i.test(key) || Number(key) > 255)
      refuse(`${quote(key)} is not a register. Write 0 to 0xff.`);
    return [Number(key), [bytes].flat()];
  });
  return Object.fromEntries(pairs);
}

function checkValue(setting: FleetSetting, written: Written, refuse: Refuse): void {
  try {
    const value = Number(deviceValue(setting, written));
    const { min = -Infinity, max = Infinity } = setting.type === "number" ? setting : {};
    if (value < min) refuse(`${value} is out of range: ${setting.name} is at least ${min}.`);
    if (value > max) refuse(`${value} is out of range: ${setting.name} is at most ${max}.`);
  } catch (error) {
    refuse(messageOf(error).replace(/(?<![.?])$/, "."));
  }
}
