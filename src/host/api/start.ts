import type { SubscriptionConfig } from "../../protocol/base/config.js";
import { parseEndpoint } from "../../base/address.js";
import { DEFAULT_INTERVAL_MS, LEASE_INTERVALS } from "../../base/defaults.js";
import { InputError, messageOf } from "../../base/errors.js";
import { HostDevice } from "../host-device.js";
import { KEY_BYTES, keyFromEnvironment, parseKey } from "../key.js";
import { systoleVersion } from "../../base/version.js";
import { Callbacks } from "./callbacks.js";
import { memberOf, type Shared } from "./member.js";
import { type Sensor, startSensor } from "./sensors.js";
import type { Member, MemberOptions, SubscriptionOptions } from "./types.js";

/** The longest that Node's timers wait. */
const EVERY_MS_MAX = 2 ** 31 - 1;

/** Starts a member on real UDP. It rejects, and holds nothing, if an option is bad or the address is taken. */
export async function startMember(options: MemberOptions): Promise<Member> {
  const { name, stateFile, onError = (error) => console.error(`${name}:`, error) } = options;
  if (typeof name !== "string") throw new InputError('startMember: give a name, as in { name: "desk" }');
  const subscriptions = subscriptionsOf(options);
  const sensors = sensorsOf(options, subscriptions[0].intervalMs);
  const host = await HostDevice.open({
    name,
    key: keyOf(options),
    listen: parseEndpoint(options.listen ?? "0.0.0.0:0", "listen", 0),
    peers: (options.peers ?? []).map((peer) => parseEndpoint(peer, "peers")),
    subscriptions,
    sensors: sensors.map((sensor) => ({ name: sensor.name, staleMs: 2 * sensor.everyMs })),
    settings: Object.entries(options.settings ?? {}).map(([name, one]) => ({ ...one, name, value: one.default })),
    program: `host ${systoleVersion()}`,
    stateFile,
    warn: (text) => onError(new Error(text)),
  });
  const callbacks = new Callbacks((error) => {
    host.upkeep.noteError(messageOf(error));
    onError(error);
  });
  const closed = new Promise<void>((resolve) => host.once("stopped", resolve));
  const shared: Shared = { host, callbacks, members: new Map(), closed };
  host.setMaxListeners(0).on("failure", (error) => void host.halt().then(() => onError(error)));
  for (const subscription of host.subscriptions) shared.members.set(subscription.name, memberOf(subscription, shared));
  sensors.forEach((sensor, index) => startSensor(host, index, sensor, callbacks));
  return [...shared.members.values()][0];
}

function keyOf({ key }: MemberOptions): Uint8Array {
  if (key === undefined) return keyFromEnvironment("Give startMember a key");
  if (typeof key === "string") return parseKey(key, "key");
  if (key.length !== KEY_BYTES) throw new InputError(`key: it has ${key.length} bytes; a key has ${KEY_BYTES}`);
  return key;
}

function subscriptionsOf({
  name,
  stateFile,
  subscriptions = [{ name: "default" }],
}: MemberOptions): SubscriptionConfig[] {
  if (subscriptions.length === 0) throw new InputError("subscriptions: give at least one, or leave the option out");
  const voted = subscriptions.flatMap(({ floors = [] }) => floors).find(({ voters }) => voters.includes(name));
  if (voted && stateFile === undefined)
    throw new InputError(`"${name}" votes on the floor "${voted.name}", so it must remember fences. Give a stateFile`);
  return subscriptions.map(({ intervalMs = DEFAULT_INTERVAL_MS, floors = [], ...rest }: SubscriptionOptions) => ({
    ...rest,
    intervalMs,
    floors: floors.map(({ leaseMs = LEASE_INTERVALS * intervalMs, ...floor }) => ({ ...floor, leaseMs })),
  }));
}

function sensorsOf({ sensors = {} }: MemberOptions, intervalMs: number): Sensor[] {
  return Object.entries(sensors).map(([name, source]) => {
    const { read, everyMs } = typeof source === "function" ? { read: source, everyMs: intervalMs } : source;
    if (typeof read !== "function" || !(everyMs >= 1 && everyMs <= EVERY_MS_MAX))
      throw new InputError(`sensors.${name}: give a function, or { read, everyMs } with 1 ms to 24 days`);
    return { name, read, everyMs };
  });
}
