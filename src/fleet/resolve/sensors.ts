import { quote } from "../../base/words.js";
import { MEMBER_READINGS_MAX } from "../../protocol/base/limits.js";
import { announcementOf } from "../classes.js";
import { I2C_CHIPS, QUANTITIES } from "../hardware/sensors.js";
import type { ChipSource, FleetSensor, I2cDriver } from "../model.js";
import type { SensorEntry } from "../schema/sensor.js";
import type { YamlFile } from "../../yaml/file.js";
import { faultOfName } from "../../yaml/values.js";
import type { Draft } from "./device.js";
import { checkDistinct, type Located } from "./names.js";
import type { PinLedger } from "./pins.js";

type Basics = Pick<FleetSensor, "name" | "everyMs" | "calibrate" | "range" | "unit" | "deviceClass" | "binary">;

export function resolveSensors(draft: Draft, pins: PinLedger, intervalMs: number): FleetSensor[] {
  const readings = draft.stacks("sensors").flatMap((stack) => {
    const { name, value, path } = stack[stack.length - 1];
    const basics: Basics = {
      name,
      everyMs: value.every ?? intervalMs,
      calibrate: resolveCalibration(draft.file, { value, path }),
      ...("range" in value && value.range && { range: value.range }),
      unit: "unit" in value ? value.unit : undefined,
      deviceClass: value.class,
      binary: value.driver === "switch",
    };
    if (basics.range && basics.range[0] >= basics.range[1])
      draft.file.report([...path, "range"], "no value lies in this range. Write [least, most].");
    return readingsOf(draft, pins, { value, path }, basics).map((sensor) => ({ sensor, value: sensor.name, path }));
  });
  checkDistinct(draft.file, readings);
  checkChipsReadOnce(draft.file, readings);
  for (const { sensor, path } of draft.surroundings.entry.gateway.homeAssistant ? readings : []) {
    const { fault } = announcementOf({ ...sensor, isBinary: sensor.binary });
    if (fault) draft.file.warn(path, `${quote(sensor.name)}: ${fault}`);
  }
  const extra = readings[MEMBER_READINGS_MAX];
  const limit = `a device shares at most ${MEMBER_READINGS_MAX} readings`;
  if (extra)
    draft.file.report(extra.path, `${quote(extra.value)} does not fit: ${limit}. Remove one, or use "measure".`);
  return readings.map(({ sensor }) => sensor);
}

function readingsOf(draft: Draft, pins: PinLedger, entry: Located<SensorEntry>, basics: Basics): FleetSensor[] {
  const { value, path } = entry;
  if (value.driver === "custom") {
    if (!value.source && !draft.get("program"))
      draft.file.report(path, `nothing reads ${quote(basics.name)}. Give it a "source", or the device a "program".`);
    const source = value.source ? draft.sourceAt({ value: value.source, path: [...path, "source"] }) : undefined;
    return [{ ...basics, driver: "custom", source }];
  }
  if (!("pin" in value)) return chipReadings(draft.file, { value, path }, basics);
  const use = value.driver === "analog" ? "analog" : "input";
  const pin = pins.claim({ value: value.pin, path: [...path, "pin"] }, use, quote(basics.name));
  if (value.driver === "analog") return [{ ...basics, driver: "analog", pin }];
  const { activeLow } = value;
  if (value.driver === "counter") return [{ ...basics, driver: "counter", pin, activeLow, each: value.each }];
  return [{ ...basics, driver: "switch", pin, activeLow, ...(value.latch && { latch: true }) }];
}

function chipReadings(
  file: YamlFile,
  entry: Located<SensorEntry & { driver: I2cDriver }>,
  basics: Basics,
): FleetSensor[] {
  const { value, path } = entry;
  const { driver } = value;
  const { addresses, quantities } = I2C_CHIPS[driver];
  const address = value.address ?? addresses[0];
  if (!addresses.includes(address))
    file.report([...path, "address"], `${driver} answers only at ${addresses.map(hex).join(" or ")}.`);
  const wanted = [value.measure ?? quantities].flat();
  for (const quantity of wanted.filter((one) => !quantities.includes(one)))
    file.report([...path, "measure"], `${driver} does not measure ${quantity}, only ${quantities.join(" and ")}.`);
  for (const key of ["unit", "class", "calibrate", "range"] as const)
    if (wanted.length > 1 && value[key] !== undefined)
      file.report([...path, key], `"${key}" suits one quantity, and ${driver} has several. Choose it with "measure".`);
  return wanted.map((quantity) => {
    const name = wanted.length > 1 ? `${basics.name}.${quantity}` : basics.name;
    const fault = faultOfName(name);
    if (fault) file.report(path, `${fault} Shorten ${quote(basics.name)}.`);
    const usual = QUANTITIES[quantity];
    // Volts that are calibrated, or centimetres, often stand for something else.
    const isOther = ["voltage", "distance"].includes(quantity) && (basics.unit ?? usual.unit) !== usual.unit;
    const { unit = usual.unit, deviceClass = isOther ? undefined : usual.deviceClass } = basics;
    return { ...basics, name, unit, deviceClass, driver, address, quantity, ...detailsOf(value) };
  });
}

function detailsOf(entry: SensorEntry): Partial<ChipSource> {
  if (entry.driver === "ads1115") return { input: String(entry.channel), fullScale: entry.fullScale };
  if (entry.driver === "ds18b20") return { input: entry.id ?? "" };
  return entry.driver === "ina219" ? { shunt: entry.shunt } : {};
}

/** Two entries may share a chip, one for each quantity. The same quantity twice is two chips at one address. */
function checkChipsReadOnce(file: YamlFile, readings: (Located<string> & { sensor: FleetSensor })[]): void {
  const readers = new Map<string, string>();
  const firsts = new Map<number, ChipSource & { name: string }>();
  for (const { sensor, path } of readings) {
    if (!("quantity" in sensor)) continue;
    const at = `at I2C address ${hex(sensor.address)}`;
    const subject = `the ${sensor.quantity} ${sensor.input ? `of ${sensor.input} ` : ""}${at}`;
    const own = { ads1115: '"channel"', ds18b20: '"id"' }[sensor.driver as string];
    const reader = readers.get(subject);
    const first = firsts.get(sensor.address) ?? sensor;
    firsts.set(sensor.address, first);
    readers.set(subject, reader ?? sensor.name);
    if (reader !== undefined)
      file.report(
        path,
        `${quote(reader)} already reads ${subject}. Give ${own ? `each its own ${own}` : 'a second chip its own "address"'}.`,
      );
    else if (first.driver !== sensor.driver)
      file.report(path, `${quote(first.name)} is a ${first.driver} ${at} too. Give one of them another "address".`);
    else if (first.shunt !== sensor.shunt)
      file.report(path, `${quote(first.name)} is the same chip, and has another "shunt". Give both the same.`);
    else if (first !== sensor && (first.input === "" || sensor.input === ""))
      file.report(path, `${quote(first.name)} is on the same 1-Wire bus. Give each probe its "id".`);
  }
}

function resolveCalibration(file: YamlFile, { value, path }: Located<SensorEntry>): [number, number][] {
  const points = (("calibrate" in value && value.calibrate) || []).toSorted(([a], [b]) => a - b);
  const repeated = points.find(([raw], i) => raw === points[i - 1]?.[0]);
  if (repeated) file.report([...path, "calibrate"], `the raw value ${repeated[0]} appears twice. Keep one of them.`);
  if (value.driver === "analog" && points.some(([raw]) => raw < 0 || raw > 1))
    file.report(
      [...path, "calibrate"],
      "an analogue pin reads from 0 to 1. Write each pair as [raw, true], raw first.",
    );
  return points;
}

function hex(address: number): string {
  return `0x${address.toString(16)}`;
}
