import { type Endpoint, formatEndpoint } from "../../src/base/address.js";
import type { Fleet, FleetDevice, FleetSubscription } from "../../src/fleet/fleet.js";
import { programSensors } from "../../src/toolchain/program-names.js";
import type { LinkSpec } from "../engine.js";
import { firstValueOf } from "../sensors/models.js";
import { AT_REST, type Cast, GATEWAY_NAME, hostOf } from "./hosts.js";
import type { ScenarioDevice } from "./scenario.js";

/**
 * A project's boards, each with its own program, and its gateways. A host is a member where the fleet depends on it:
 * if it votes, or if it is a gateway and there are followers or a time of day.
 */
export function castOfFleet(fleet: Fleet): Cast {
  const boards = fleet.devices.map((device) => boardOf(fleet, device));
  const gateways = gatewaysOf(fleet);
  const needsGateways = boards.some(({ role }) => role === "follower") || fleet.timezone;
  const [port] = boards.flatMap(({ link }) => (link.type === "w5500" ? [link.port] : []));
  // Wired boards dial no gateway, but the time comes from one, and so does the pulse where none of them is a peer.
  const needsHost = fleet.timezone || fleet.subscriptions.some(({ name }) => isWiredWithoutPeer(fleet, name));
  const gatewayNames =
    gateways.length > 0 || !needsHost ? gateways.map(({ name }) => name) : gatewayNamesOf(fleet, 1).slice(0, 1);
  const hosts = [...new Set([...fleet.hosts, ...gatewayNames])].flatMap((name) => {
    const voting = fleet.subscriptions.filter(({ floors }) => floors.some(({ voters }) => voters.includes(name)));
    const subscriptions = needsGateways && gatewayNames.includes(name) ? fleet.subscriptions : voting;
    const timezone = gatewayNames.includes(name) ? fleet.timezone : undefined;
    return subscriptions.length > 0 ? [{ ...hostOf(name, subscriptions, port), timezone }] : [];
  });
  return { devices: [...boards, ...hosts], gateways };
}

function isWiredWithoutPeer({ devices }: Fleet, subscription: string): boolean {
  const members = devices.filter(({ subscriptions }) => subscriptions.some(({ name }) => name === subscription));
  return members.some(({ link }) => link.type === "w5500") && members.every(({ role }) => role === "follower");
}

function gatewaysOf(fleet: Fleet): Cast["gateways"] {
  const listed = [
    ...fleet.gateways,
    ...fleet.devices.flatMap(({ link }) => (link.type === "tether" ? link.gateways : [])),
  ];
  const endpoints = new Map<string, Endpoint>(listed.map((endpoint) => [formatEndpoint(endpoint), endpoint]));
  const names = gatewayNamesOf(fleet, endpoints.size);
  return [...endpoints.values()].map((endpoint, i) => ({ ...endpoint, name: names[i] }));
}

/** They take the names under `hosts` in order, but one called `gateway` is the first. */
function gatewayNamesOf(fleet: Fleet, count: number): string[] {
  const names = fleet.hosts.toSorted((a, b) => Number(b === GATEWAY_NAME) - Number(a === GATEWAY_NAME));
  for (let n = Math.min(2, names.length + 1); names.length < count; n++) {
    const name = n === 1 ? GATEWAY_NAME : `${GATEWAY_NAME}-${n}`;
    if (!names.includes(name) && !fleet.devices.some((device) => device.name === name)) names.push(name);
  }
  return names;
}

function linkOf({ link }: FleetDevice): LinkSpec {
  if (link.type === "w5500") return { type: "w5500", port: link.port, address: link.fixed?.address };
  return link.type === "tether" ? link : { type: "direct" };
}

export function withInterval(fleet: Fleet, intervalMs: number): Fleet {
  const retimed = (subscriptions: FleetSubscription[]): FleetSubscription[] =>
    subscriptions.map((one) => ({
      ...one,
      intervalMs,
      floors: one.floors.map((floor) => ({
        ...floor,
        leaseMs: Math.ceil((floor.leaseMs * intervalMs) / fleet.intervalMs),
      })),
    }));
  const devices = fleet.devices.map((device) => ({ ...device, subscriptions: retimed(device.subscriptions) }));
  return { ...fleet, intervalMs, subscriptions: retimed(fleet.subscriptions), devices };
}

function boardOf(fleet: Fleet, device: FleetDevice): ScenarioDevice {
  const { name, subscriptions, invited, sensors, outputs, link, program } = device;
  const own = program ? programSensors(program) : [];
  return {
    ...AT_REST,
    name,
    chip: device.board.chip,
    link: linkOf(device),
    role: device.role,
    project: fleet,
    subscriptions: subscriptions.map((subscription) => ({ ...subscription, invited })),
    sensors: sensors.map(({ name, everyMs }) => ({ name, everyMs, staleMs: 2 * everyMs })),
    programSensors: own,
    values: Object.fromEntries([
      ...own.map((name) => [name, 0]),
      ...sensors.map((sensor) => [sensor.name, firstValueOf(sensor)]),
    ]),
    units: Object.fromEntries(sensors.flatMap(({ name, unit }) => (unit ? [[name, unit]] : []))),
    outputs,
    isUnlinked: link.type === "none",
  };
}
