import { statSync } from "node:fs";
import { resolve } from "node:path";
import { quote } from "../../base/words.js";
import { boardCapacity } from "../../protocol/base/limits.js";
import { STORED_MAX } from "../../protocol/upkeep/stored.js";
import { I2C_CHIPS } from "../hardware/sensors.js";
import type { Board, FleetDevice, FleetSubscription, I2cPins, Led } from "../model.js";
import type { DeviceEntry } from "../schema/device.js";
import type { FleetEntry } from "../schema/fleet.js";
import { fold } from "../../base/spelling.js";
import type { YamlFile, YamlPath } from "../../yaml/file.js";
import { resolveLink } from "./link.js";
import { checkDistinct, locateAll, type Located, lookUp } from "./names.js";
import { resolveOutputs } from "./outputs.js";
import { PinLedger } from "./pins.js";
import { resolveSensors } from "./sensors.js";
import { resolveSettings } from "./settings.js";

const BUTTONS_MAX = 8;

/** What a device's entry may refer to. No other device is among it, so adding one changes no other. */
export interface Surroundings {
  file: YamlFile;
  entry: FleetEntry;
  folder: string;
  subscriptions: FleetSubscription[];
  boards: Map<string, () => Board>;
  checkSources: boolean;
  /** For `PinLedger`. */
  reportedPins: Set<string>;
}

type Listing = "sensors" | "outputs" | "settings" | "stored";
type Named<Key extends Listing> = Located<DeviceEntry[Key][string]> & { name: string };

/** A device's entry laid over its kind's, while it is being resolved. */
export class Draft {
  constructor(
    readonly surroundings: Surroundings,
    readonly file: YamlFile,
    readonly path: YamlPath,
    /** The kind, if any, then the device. */
    private readonly layers: Located<DeviceEntry>[],
  ) {}

  get<Key extends keyof DeviceEntry>(key: Key): Located<NonNullable<DeviceEntry[Key]>> | undefined {
    const layer = this.layers.findLast(({ value }) => value[key] !== undefined);
    return layer && { value: layer.value[key] as NonNullable<DeviceEntry[Key]>, path: [...layer.path, key] };
  }

  /** Each name with what the layers say of it, the kind's first. */
  stacks<Key extends Listing>(key: Key): Named<Key>[][] {
    const stacks = new Map<string, Named<Key>[]>();
    for (const layer of this.layers)
      for (const [name, value] of Object.entries(layer.value[key])) {
        const below = stacks.get(fold(name)) ?? [];
        stacks.set(fold(name), [...below, { name: below[0]?.name ?? name, value, path: [...layer.path, key, name] }]);
      }
    return [...stacks.values()];
  }

  /** The absolute path of a TypeScript file that the entry names. */
  sourceAt({ value, path }: Located<string>): string {
    const source = resolve(this.surroundings.folder, value.replaceAll("\\", "/"));
    if (!source.endsWith(".ts")) this.file.report(path, `${quote(value)} is not TypeScript. Name a .ts file.`);
    else if (this.surroundings.checkSources && !statSync(source, { throwIfNoEntry: false })?.isFile())
      this.file.report(path, `there is no file ${quote(value)}. Give its path from the fleet file's folder.`);
    return source;
  }
}

/** Gives nothing if the device's kind or board is unknown. Every problem is reported to the file. */
export function resolveDevice(surroundings: Surroundings, name: string): FleetDevice | undefined {
  const { file, entry } = surroundings;
  const own = { value: entry.devices[name], path: ["devices", name] };
  const reference = own.value.kind && { value: own.value.kind, path: [...own.path, "kind"] };
  const kind = reference ? lookUp(file, reference, Object.keys(entry.kinds), "a kind") : undefined;
  if (reference && kind === undefined) return undefined;
  const layers = kind === undefined ? [own] : [{ value: entry.kinds[kind], path: ["kinds", kind] }, own];
  const draft = new Draft(surroundings, file, own.path, layers);
  const board = resolveBoard(draft, name);
  if (!board) return undefined;

  const pins = new PinLedger(file, board, name, surroundings.reportedPins);
  const subscriptions = resolveSubscriptions(draft);
  const program = draft.get("program");
  const link = resolveLink(draft, board, pins);
  const led = resolveLed(draft, board, pins);
  const i2c = resolveI2c(draft, board, pins);
  const sensors = resolveSensors(draft, pins, subscriptions[0]?.intervalMs ?? 0);
  const floors = subscriptions.flatMap((one) => one.floors.map((floor) => floor.name));
  const outputs = resolveOutputs(file, draft.stacks("outputs"), pins, Object.keys(entry.floors), floors);
  const isBusFree = !i2c && board.i2c && pins.isFree(board.i2c.sda) && pins.isFree(board.i2c.scl);
  return {
    name,
    kind,
    board,
    role: draft.get("role")?.value ?? "peer",
    program: program && draft.sourceAt(program),
    link,
    subscriptions,
    invited: draft.get("join")?.value === "invited",
    sensors,
    outputs,
    settings: resolveSettings(file, draft.stacks("settings"), Boolean(entry.gateway.homeAssistant)),
    buttons: resolveButtons(draft),
    stored: resolveStored(draft),
    timezone: entry.timezone,
    i2c,
    spareI2c: isBusFree ? board.i2c : undefined,
    led,
  };
}

function resolveBoard(draft: Draft, name: string): Board | undefined {
  const { file, boards } = draft.surroundings;
  const reference = draft.get("board");
  if (!reference) file.report(draft.path, `${quote(name)} has no board. Give it a "board", or a "kind" that has one.`);
  const id = reference && lookUp(file, reference, [...boards.keys()], "a board");
  return id === undefined ? undefined : boards.get(id)?.();
}

function resolveSubscriptions(draft: Draft): FleetSubscription[] {
  const { file, subscriptions: all } = draft.surroundings;
  const { value, path } = draft.get("subscriptions") ?? { value: [all[0].name], path: draft.path };
  const listed = locateAll(value, path);
  checkDistinct(file, listed);
  const names = all.map(({ name }) => name);
  const chosen = listed.flatMap((one) => all[names.indexOf(lookUp(file, one, names, "a subscription") ?? "")] ?? []);
  const { subscriptions, floors } = boardCapacity();
  if (chosen.length > subscriptions) file.report(path, `a board can be in at most ${subscriptions} subscriptions.`);
  else if (chosen.length > 1 && chosen.flatMap((one) => one.floors).length > floors)
    file.report(path, `a board keeps at most ${floors} floors, and these subscriptions have more. Leave one out.`);
  return chosen.map((one) => ({ ...one, intervalMs: draft.get("interval")?.value ?? one.intervalMs }));
}

function resolveLed(draft: Draft, board: Board, pins: PinLedger): Led | undefined {
  const led = draft.get("led");
  if (led?.value === "none") return undefined;
  if (led && led.value !== board.led?.pin)
    return { pin: pins.claim(led, "output", "the status LED"), type: 0, activeHigh: true };
  if (board.led) pins.reserve(board.led.pin, "the status LED");
  return board.led;
}

/** The board's I2C pins stay free for other uses until something needs the bus. */
function resolveI2c(draft: Draft, board: Board, pins: PinLedger): I2cPins | undefined {
  const sensors = draft.stacks("sensors").flatMap((stack) => stack.slice(-1));
  const user = sensors.find(({ value }) => value.driver in I2C_CHIPS);
  const own = draft.get("i2c");
  const { value, path } = own ?? { value: user && board.i2c, path: user?.path ?? [] };
  if (user && !value)
    draft.file.report(path, `${board.id} has no I2C pins of its own. Give the device: i2c: { sda: PIN, scl: PIN }`);
  if (!value) return undefined;
  const claim = (line: "sda" | "scl"): number =>
    pins.claim({ value: value[line], path: [...path, line] }, "output", `I2C's ${line.toUpperCase()}`);
  return { sda: claim("sda"), scl: claim("scl") };
}

function resolveButtons(draft: Draft): string[] {
  const { value = [], path = [] } = draft.get("buttons") ?? {};
  checkDistinct(draft.file, locateAll(value, path));
  if (value.length > BUTTONS_MAX) draft.file.report(path, `a board has at most ${BUTTONS_MAX} buttons.`);
  if (value.length > 0 && !draft.get("program"))
    draft.file.report(path, 'only a program can answer a button. Give the device a "program".');
  return value;
}

function resolveStored(draft: Draft): FleetDevice["stored"] {
  const stored = draft.stacks("stored").flatMap((stack) => stack.slice(-1));
  checkDistinct(
    draft.file,
    stored.map(({ name, path }) => ({ value: name, path })),
  );
  if (stored.length > STORED_MAX)
    draft.file.report(stored[STORED_MAX].path, `a board stores at most ${STORED_MAX} numbers.`);
  return stored.map(({ name, value }) => ({ name, value }));
}
