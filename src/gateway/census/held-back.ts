// Members of the first release neither write nor pass on notes, and know only floors of one holder.
import { quote, shellWord } from "../../base/words.js";
import type { Fleet } from "../../fleet/model.js";
import { idOfName } from "../../host/names.js";
import { Trait } from "../../protocol/synapse/synapse.js";
import { watchesOutputs } from "../../toolchain/program-names.js";
import type { Census } from "./census.js";

/** Such a board's version is its program's digest alone. */
const FIRST_RELEASE_BUILD = /^[0-9a-f]{8}$/;

/** A warning for each member that is too old for what the fleet file, or a program, uses in its subscriptions. */
export function heldBack(census: Census): string[] {
  const { fleet } = census;
  return census.names().flatMap((name) => {
    if (!census.isPresent(name) || !isFirstRelease(census, name)) return [];
    const homes = census.homesOf(name).map((home) => home.name);
    const features = newFeatures(fleet, homes);
    const isBoard = fleet.devices.some((device) => device.name === name);
    const wayOut = isBoard ? `Run: systole flash ${shellWord(name)}` : "Upgrade Systole on that machine.";
    return features.length > 0
      ? `${name} runs the first release, and holds back ${features.join(", ")}. ${wayOut}`
      : [];
  });
}

/** A neighbour shows it in its handshake, and a board anywhere in its version. */
function isFirstRelease(census: Census, name: string): boolean {
  const synapse = census.host.device.synapses.table.find(({ peerId }) => peerId === idOfName(name));
  if (synapse) return !(synapse.traits & Trait.ReadsNotes);
  return FIRST_RELEASE_BUILD.test(census.sightingOf(name)?.status?.build ?? "");
}

function newFeatures({ timezone, subscriptions, devices }: Fleet, homes: string[]): string[] {
  const isHome = ({ name }: { name: string }): boolean => homes.includes(name);
  const members = devices.filter((device) => device.subscriptions.some(isHome));
  const programs = new Set(members.flatMap(({ program }) => program ?? []));
  const floors = subscriptions.filter(isHome).flatMap((one) => one.floors);
  return [
    timezone !== undefined && "the time of day",
    ...floors.map(({ name, holders }) => holders !== undefined && `the ${holders} holders of ${quote(name)}`),
    ...floors.map(({ name, ranked }) => ranked === true && `the priorities on ${quote(name)}`),
    [...programs].some(watchesOutputs) && "round.isOn",
    members.some(({ sensors }) => sensors.some(({ driver }) => driver === "counter")) &&
      "exact totals above 16,777,216",
  ].filter((feature) => feature !== false);
}
