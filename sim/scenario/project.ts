import type { Fleet, FleetDevice, FleetSensor, FleetSubscription } from "../../src/fleet/fleet.js";
import type { ScenarioDevice } from "./scenario.js";

const MILD_WEATHER = { temperature: 20, humidity: 50, pressure: 1013 };
const AT_REST = { keyLabel: "", startMs: 0, uptimeMs: 0, drift: 0, interests: [] };

/** A project's boards, each with its own program, and stand-ins for the hosts without which a floor may lack its majority. */
export function devicesOfFleet(fleet: Fleet): ScenarioDevice[] {
  const votes = (host: string): boolean =>
    fleet.subscriptions.some(({ floors }) => floors.some(({ voters }) => voters.includes(host)));
  return [
    ...fleet.devices.map((device) => boardOf(fleet, device)),
    ...fleet.hosts.filter(votes).map((name) => hostOf(fleet, name)),
  ];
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
  const { name, subscriptions, invited, sensors, outputs, link } = device;
  return {
    ...AT_REST,
    name,
    chip: device.board.chip,
    project: fleet,
    subscriptions: subscriptions.map((subscription) => ({ ...subscription, invited })),
    sensors: sensors.map(({ name, everyMs }) => ({ name, everyMs, staleMs: 2 * everyMs })),
    values: Object.fromEntries(sensors.map((sensor) => [sensor.name, firstValueOf(sensor)])),
    units: Object.fromEntries(sensors.flatMap(({ name, unit }) => (unit ? [[name, unit]] : []))),
    outputs: outputs.map(({ name, floor }) => ({ name, floor })),
    isUnlinked: link.type === "none",
  };
}

function hostOf(fleet: Fleet, name: string): ScenarioDevice {
  const subscriptions = fleet.subscriptions.filter(({ floors }) => floors.some(({ voters }) => voters.includes(name)));
  return { ...AT_REST, name, subscriptions, sensors: [], values: {}, outputs: [{ name: "pump" }] };
}

function firstValueOf(sensor: FleetSensor): number {
  const { calibrate } = sensor;
  if ("quantity" in sensor) return MILD_WEATHER[sensor.quantity];
  if (calibrate.length > 0) return (calibrate[0][1] + calibrate[calibrate.length - 1][1]) / 2;
  return sensor.binary ? 0 : 0.5;
}
