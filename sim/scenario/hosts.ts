import type { Endpoint } from "../../src/base/address.js";
import type { SubscriptionConfig } from "../../src/protocol/base/config.js";
import { DEFAULT_PORT } from "../../src/protocol/tether/wire.js";
import type { Gateway, ScenarioDevice } from "./scenario.js";

export const GATEWAY_NAME = "gateway";
/** Where listed devices find theirs. */
export const LISTED_GATEWAY: Endpoint = { host: GATEWAY_NAME, port: DEFAULT_PORT };

export const AT_REST = { keyLabel: "", startMs: 0, uptimeMs: 0, drift: 0, interests: [] };

/** Who takes part in a run. */
export interface Cast {
  devices: ScenarioDevice[];
  gateways: Omit<Gateway, "place">[];
}

/** A machine that runs on Node: a gateway or another host. */
export function hostOf(name: string, subscriptions: SubscriptionConfig[], port = DEFAULT_PORT): ScenarioDevice {
  const link = { type: "udp", port } as const;
  return { ...AT_REST, name, link, subscriptions, sensors: [], values: {}, outputs: [{ name: "pump" }] };
}

/** Gateways that are no members have the places after the last device. */
export function placeGateways({ devices, gateways }: Cast): Gateway[] {
  let next = devices.length;
  return gateways.map((gateway) => {
    const place = devices.findIndex(({ name }) => name === gateway.name);
    return { ...gateway, place: place >= 0 ? place : next++ };
  });
}
