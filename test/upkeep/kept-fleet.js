import { hostCapacity } from "../../src/protocol/base/limits.js";
import { UpkeepClient } from "../../src/protocol/upkeep/client.js";
import { Upkeep } from "../../src/protocol/upkeep/upkeep.js";
import { BenchFleet, keyOf } from "../support/bench-fleet.js";

export const SETTINGS = [
  { name: "dry", value: 30, min: 10, max: 60 },
  { name: "manual", value: false },
];

/** A formed fleet in which every node has an `upkeep`, a `client` and a `description`. d1 is a host. */
export function keptFleet({ configure = () => ({}), ...options } = {}) {
  return new BenchFleet({
    ...options,
    configure: (name) => ({ capacity: name === "d1" ? hostCapacity() : undefined, ...configure(name) }),
    onBoot(node) {
      const { key = keyOf("fleet"), settings = SETTINGS } = node.config;
      node.description = { program: "1.0", sensors: ["temperature"], outputs: [{ name: "pump", on: false }] };
      node.upkeep = new Upkeep(node.device, key, settings, () => node.description);
      node.client = new UpkeepClient(node.subscription);
    },
  }).form();
}

/** Has d1 ask, and runs the fleet until the answer. */
export function ask(fleet, method, ...parameters) {
  const answers = [];
  fleet.at("d1");
  fleet.node("d1").client[method](...parameters, (answer) => answers.push(answer));
  if (!fleet.runUntil(() => answers.length > 0, 60_000)) throw new Error(`${method} never ended`);
  return answers[0];
}

export const writes = (fleet, key) => fleet.eventsOf("flash").filter((event) => event.key === key);
