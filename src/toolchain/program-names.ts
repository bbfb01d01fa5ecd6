// A mistyped reading is NaN for ever and throws nothing, so the names that programs spell out are checked here.
import { dirname, relative, resolve } from "node:path";
import { printable, quote } from "../base/words.js";
import { readTextIfAny } from "../base/read-text.js";
import type { Fleet, FleetDevice, I2cPins } from "../fleet/model.js";
import { notAmong } from "../base/spelling.js";

/** A file, with blanks for its comments. */
interface Source {
  path: string;
  code: string;
}

const STRING_OR_COMMENT = /("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\[^]|[^`\\])*`)|\/\/.*|\/\*[^]*?\*\//g;
const RELATIVE_IMPORT = /\b(?:from|import)\s*["'](\.\.?\/[^"'\n]*)["']/g;
/** Its first two arguments, if they hold no comma and no brackets within brackets. */
const CALL =
  /\.(reading|recent|ageMs|isOn|setting|choice|stored|store|output|floor|time)\((?=((?:[^(),]|\([^()]*\))*)(?:,([^(),]*))?[,)])/g;
const LITERAL = /^\s*(["'`])([^"'`\\$]*)\1\s*$/;
const PROGRAMS_SENSORS = /\bsensors\s*[:=]\s*\{[^]*/;
const WIFI_USE = /\bWifi\b|["']@devicescript\/(net|cloud)\b/;
const TIME_USE = /\btime\b/;
const CONSOLE_USE = /\bconsole\b/;
/** Any package but Systole's and DeviceScript's own may use anything. */
const FOREIGN_IMPORT = /\b(?:from|import)\s*["'](?!\.|systole\b|@devicescript\/|@dsboard\/)/;
const I2C_USE = /["'](@devicescript\/(i2c|drivers)|systole\/devs\/sensors\/i2c)\b/;
const KEY = /([\p{L}\p{N}_.-]{1,64})["']?\s*[:(]/gu;

/** What each call names. */
const PARTS: Record<string, [string, (device: FleetDevice) => { name: string }[]]> = {
  setting: ["a setting", ({ settings }) => settings],
  choice: ["a setting with choices", ({ settings }) => settings.filter(({ type }) => type === "choice")],
  stored: ["a stored number", ({ stored }) => stored],
  store: ["a stored number", ({ stored }) => stored],
  output: ["an output", ({ outputs }) => outputs],
  floor: ["a floor", ({ subscriptions }) => subscriptions.flatMap(({ floors }) => floors)],
};

/**
 * A warning for each name in the programs of `devices` that the fleet file lacks. None is an error: a fleet may have
 * members that its file does not describe.
 */
export function unknownNames(fleet: Fleet, devices = fleet.devices): string[] {
  const programs = new Set(fleet.devices.flatMap(({ program }) => program ?? []));
  const sources = new Map([...programs].map((program) => [program, sourcesOf(program)]));
  const ownSensors = new Set([...sources.values()].flat().flatMap(sensorsOf));
  const runs = ({ program = "" }: FleetDevice, path: string): boolean =>
    sources.get(program)?.some((source) => source.path === path) ?? false;
  const checked = devices.flatMap(({ program = "" }) => sources.get(program) ?? []);
  return [...new Map(checked.map(({ path, code }) => [path, code]))].flatMap(([path, code]) => {
    const runners = fleet.devices.filter((device) => runs(device, path));
    return [...code.matchAll(CALL)].flatMap(({ 1: call, 2: first, 3: second = "", index }) => {
      const [name, sensor] = [first, second].map((argument) => LITERAL.exec(argument)?.[2]);
      const fault = ["reading", "recent", "ageMs"].includes(call)
        ? readingFault(fleet, name, ownSensors.has(sensor ?? "") ? undefined : sensor)
        : call === "isOn"
          ? outputFault(fleet, name, sensor)
          : call === "time"
            ? timeFault(fleet, first)
            : partFault(runners, call, name);
      return fault ? printable(`${relative(".", path)}:${code.slice(0, index).split("\n").length}: ${fault}`) : [];
    });
  });
}

/** Whether a program may use the runtime's Wi-Fi or its socket itself, as far as its text shows. */
export function mayUseWifi(program: string): boolean {
  return mayUse(program, WIFI_USE);
}

export function mayUseTime(program: string): boolean {
  return mayUse(program, TIME_USE);
}

export function mayPrint(program: string): boolean {
  return mayUse(program, CONSOLE_USE);
}

/** Where the user's code for a board starts: its program, and its custom sensors. */
export function entriesOf({ program, sensors }: Pick<FleetDevice, "program" | "sensors">): string[] {
  const sources = sensors.map((sensor) => (sensor.driver === "custom" ? sensor.source : undefined));
  return [program, ...sources].flatMap((entry) => entry ?? []);
}

/** Whether a program looks at another board's outputs. */
export function watchesOutputs(program: string): boolean {
  const calls = sourcesOf(program).flatMap(({ code }) => [...code.matchAll(CALL)]);
  return calls.some(([, call, , output]) => call === "isOn" && output !== undefined);
}

function mayUse(program: string, use: RegExp): boolean {
  return sourcesOf(program).some(({ code }) => use.test(code) || FOREIGN_IMPORT.test(code));
}

/** The pins of a board's I2C bus, if a sensor or the user's code needs one. Code that names such a pin keeps it. */
export function busOf({ i2c, spareI2c, program, sensors }: FleetDevice): I2cPins | undefined {
  if (i2c || !spareI2c) return i2c;
  const code = entriesOf({ program, sensors })
    .flatMap(sourcesOf)
    .map((source) => source.code)
    .join("\n");
  const ownUse = new RegExp(`\\b(gpio\\(\\s*|pins\\.[A-Z]*)(${spareI2c.sda}|${spareI2c.scl})\\b`);
  return (I2C_USE.test(code) || FOREIGN_IMPORT.test(code)) && !ownUse.test(code) ? spareI2c : undefined;
}

/** The sensors that a program may give to `startMember`. It may name too many. */
export function programSensors(program: string): string[] {
  return [...new Set(sourcesOf(program).flatMap(sensorsOf))];
}

/** A program and the project's modules that it imports. */
function sourcesOf(program: string): Source[] {
  const paths = new Set([program]);
  const sources: Source[] = [];
  for (const path of paths) {
    const code = readTextIfAny(path)?.replace(STRING_OR_COMMENT, (all, text) => text ?? all.replace(/./g, " ")) ?? "";
    sources.push({ path, code });
    for (const [, name] of code.matchAll(RELATIVE_IMPORT))
      paths.add(resolve(dirname(path), name.replace(/(\.[jt]s)?$/, ".ts")));
  }
  return sources;
}

/** The sensors that it may give to `startMember`. It may name too many. */
function sensorsOf({ code }: Source): string[] {
  return [...(PROGRAMS_SENSORS.exec(code)?.[0] ?? "").matchAll(KEY)].map(([, key]) => key);
}

function readingFault({ devices, hosts }: Fleet, member?: string, sensor?: string): string | undefined {
  if (member === undefined) return faultOf(sensor, devices.flatMap(sensorNames), "a reading in the fleet file");
  const device = devices.find(({ name }) => name === member);
  if (device) return faultOf(sensor, sensorNames(device), `a reading of ${quote(member)} in the fleet file`);
  return faultOf(member, [...devices.map(({ name }) => name), ...hosts], "a device in the fleet file");
}

function outputFault({ devices }: Fleet, member?: string, output?: string): string | undefined {
  const owners = devices.filter(({ name }) => name === (member ?? name));
  if (owners.length === 0)
    return faultOf(
      member,
      devices.map(({ name }) => name),
      "a device in the fleet file",
    );
  const names = owners.flatMap(({ outputs }) => outputs.map(({ name }) => name));
  return faultOf(output, names, `an output ${member ? `of ${quote(member)} ` : ""}in the fleet file`);
}

function timeFault({ timezone }: Fleet, argument: string): string | undefined {
  return timezone || argument.trim() ? undefined : 'the time is never known: the fleet file has no "timezone". Add it.';
}

function sensorNames({ sensors }: FleetDevice): string[] {
  return sensors.map(({ name }) => name);
}

/** Devices that share a program may differ, so it is enough that one of them has the name. */
function partFault(runners: FleetDevice[], call: string, wanted?: string): string | undefined {
  const [what, partsOf] = PARTS[call];
  const names = runners.flatMap(partsOf).map(({ name }) => name);
  return faultOf(wanted, names, `${what} of a device that runs this program`);
}

function faultOf(wanted: string | undefined, names: string[], what: string): string | undefined {
  return wanted === undefined || names.includes(wanted) ? undefined : notAmong(wanted, [...new Set(names)], what);
}
