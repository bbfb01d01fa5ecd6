import type { FleetDevice } from "../../fleet/model.js";
import { idOfName } from "../../host/names.js";
import { nameForId } from "../../host/trace.js";
import type { Subscription } from "../../protocol/subscription.js";
import type { DeviceItems, Item, ItemKind, ItemValue, Snapshot, SubscriptionState } from "../items.js";
import type { Census, Sighting } from "./census.js";

/** After this many intervals, and tethered boards' longest wait between tries, whoever is there has been met. */
const SETTLE_INTERVALS = 15;
const SETTLE_MS_MIN = 60_000;

export function snapshotOf(census: Census): Snapshot {
  const { host } = census;
  const waitMs = Math.max(...host.subscriptions.map((subscription) => subscription.waitMs()));
  const names = census.names().filter((name) => !census.isGateway(name));
  return {
    devices: names.filter((name) => !census.isRemoved(name)).map((name) => itemsOf(census, name)),
    removed: names.filter((name) => census.isRemoved(name)),
    subscriptions: host.call(() => host.subscriptions.map(stateOf)),
    isSettled: census.nowMs() - host.upkeep.bootedAtMs > Math.max(SETTLE_MS_MIN, SETTLE_INTERVALS * waitMs),
  };
}

export function stateOf(subscription: Subscription): SubscriptionState {
  const { name, roster, round, floors } = subscription;
  const isIn = subscription.isMember();
  return {
    name,
    possessor: isIn ? roster.nameAt(round.possessorSlot) : null,
    members: isIn ? roster.names() : [],
    state: isIn ? round.state() : "",
    intervalMs: subscription.waitMs(),
    floors: floors.all.map((floor) => ({
      name: floor.name,
      holder: floor.holder() || null,
      ...((floor.holdersMax ?? 1) > 1 && { holders: floor.holders() }),
    })),
  };
}

/** What the fleet file gives a device, and whatever else the device says that it has. */
export function itemsOf(census: Census, name: string): DeviceItems {
  const listed = census.fleet.devices.find((device) => device.name === name);
  const sighting = census.sightingOf(name);
  const isPresent = census.isPresent(name);
  const items = listed ? listedItems(listed) : [];
  for (const [kind, itemName, value] of sighting ? valuesIn(sighting) : []) {
    let item = items.find((other) => other.kind === kind && other.name === itemName);
    if (!item) items.push((item = { kind, name: itemName, type: typeOf(value), value: null }));
    if (isPresent && value !== null) item.value = valueOf(item, value);
  }
  return {
    name,
    model: listed?.board.title,
    program: sighting?.status?.program,
    isPresent,
    isComplete: sighting?.status !== undefined && sighting.controls !== undefined,
    items,
  };
}

function valueOf({ type, choices }: Item, value: ItemValue): ItemValue | null {
  if (choices) return choices[Number(value)] ?? null;
  return type === "boolean" ? Boolean(value) : Number(value);
}

function typeOf(value: ItemValue | null): Item["type"] {
  return typeof value === "boolean" ? "boolean" : "number";
}

function listedItems({ sensors, outputs, settings, buttons }: FleetDevice): Item[] {
  return [
    ...sensors.map(({ name, driver, binary, unit, deviceClass }): Item => {
      const total = driver === "counter" && { isTotal: true };
      return { kind: "reading", name, type: binary ? "boolean" : "number", value: null, unit, deviceClass, ...total };
    }),
    ...outputs.map(({ name }): Item => ({ kind: "output", name, type: "boolean", value: null })),
    ...settings.map((setting): Item => ({ ...setting, kind: "setting", value: null })),
    ...buttons.map((name): Item => ({ kind: "button", name, type: "boolean", value: null })),
  ];
}

type Valued = [ItemKind, string, ItemValue | null];

function valuesIn({ readings, controls, status }: Sighting): Valued[] {
  // A reading whose name is not known yet stands under its id, and waits for the device's status to name it.
  const named = new Map(status?.sensors.map((name) => [nameForId(idOfName(name)), name]));
  const isNamed = (name: string): boolean => named.has(name) || !/^#[0-9a-f]{8}$/.test(name);
  return [
    ...[...readings]
      .filter(([name]) => isNamed(name))
      .map(([name, value]): Valued => ["reading", named.get(name) ?? name, value]),
    ...(controls?.outputs ?? []).map(({ name, on }): Valued => ["output", name, on]),
    ...(controls?.settings ?? []).map(({ name, value }): Valued => ["setting", name, value]),
  ];
}
