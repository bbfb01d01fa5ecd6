// A mistyped reading is NaN for ever and throws nothing, so the names that programs spell out are checked here.
import { dirname, relative, resolve } from "node:path";
import { printable, quote } from "../base/words.js";
import { readText } from "../base/read-text.js";
import type { Fleet, FleetDevice } from "../fleet/model.js";
import { notAmong } from "../base/spelling.js";

/** A file, with blanks for its comments. */
interface Source {
  path: string;
  code: string;
}

const STRING_OR_COMMENT = /("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\[^]|[^`\\])*`)|\/\/.*|\/\*[^]*?\*\//g;
const RELATIVE_IMPORT = /\b(?:from|import)\s*["'](\.\.?\/[^"'\n]*)["']/g;
/** Its first two arguments, if they hold no comma and no brackets within brackets. */
const CALL = /\.(reading|ageMs|setting|output|floor)\((?=((?:[^(),]|\([^()]*\))*)(?:,([^(),]*))?[,)])/g;
const LITERAL = /^\s*(["'`])([^"'`\\$]*)\1\s*$/;
const PROGRAMS_SENSORS = /\bsensors\s*[:=]\s*\{[^]*/;
/** Any package but Systole's and DeviceScript's own may use it too. */
const WIFI_USE =
  /\bWifi\b|["']@devicescript\/(net|cloud)\b|\b(?:from|import)\s*["'](?!\.|systole\b|@devicescript\/|@dsboard\/)/;
const KEY = /([\p{L}\p{N}_.-]{1,64})["']?\s*[:(]/gu;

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
      const fault = ["reading", "ageMs"].includes(call)
        ? readingFault(fleet, name, ownSensors.has(sensor ?? "") ? undefined : sensor)
        : partFault(runners, call, name);
      return fault ? printable(`${relative(".", path)}:${code.slice(0, index).split("\n").length}: ${fault}`) : [];
    });
  });
}

/** Whether a program may use the runtime's Wi-Fi or its socket itself, as far as its text shows. */
export function mayUseWifi(program: string): boolean {
  return sourcesOf(program).some(({ code }) => WIFI_USE.test(code));
}

/** A program and the project's modules that it imports. */
function sourcesOf(program: string): Source[] {
  const paths = new Set([program]);
  const sources: Source[] = [];
  for (const path of paths) {
    const code = readText(path)?.replace(STRING_OR_COMMENT, (all, text) => text ?? all.replace(/./g, " ")) ?? "";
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

function sensorNames({ sensors }: FleetDevice): string[] {
  return sensors.map(({ name }) => name);
}

/** Devices that share a program may differ, so it is enough that one of them has the name. */
function partFault(runners: FleetDevice[], call: string, wanted?: string): string | undefined {
  const partsOf = ({ settings, outputs, subscriptions }: FleetDevice): { name: string }[] =>
    call === "setting" ? settings : call === "output" ? outputs : subscriptions.flatMap(({ floors }) => floors);
  const names = runners.flatMap(partsOf).map(({ name }) => name);
  return faultOf(wanted, names, `${call === "output" ? "an" : "a"} ${call} of a device that runs this program`);
}

function faultOf(wanted: string | undefined, names: string[], what: string): string | undefined {
  return wanted === undefined || names.includes(wanted) ? undefined : notAmong(wanted, [...new Set(names)], what);
}
