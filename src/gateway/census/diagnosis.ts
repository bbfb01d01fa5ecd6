import type { FleetDevice } from "../../fleet/model.js";
import { formatDuration, roughly } from "../../base/duration.js";
import { idOfName } from "../../host/names.js";
import { slotsOf } from "../../host/slots.js";
import { shellWord } from "../../base/words.js";
import { MEMBERS_MAX, READINGS_MAX } from "../../protocol/base/limits.js";
import type { Subscription } from "../../protocol/subscription.js";
import { strainText } from "../../trace/strain-words.js";
import type { Census } from "./census.js";
import type { Clue } from "./evidence.js";

/** Two boards of one name keep clashing, so this much quiet means that one has gone. */
const CLASH_MS = 60_000;

/** `reason` is for programs; `text` gives the cause and the way out. */
export interface Problem {
  reason: string;
  text: string;
}

/** Why a device is missing, as far as can be known here. A device that is present has a problem only if it has a twin. */
export function diagnose(census: Census, clues: Clue[], name: string): Problem | undefined {
  const listed = census.fleet.devices.find((device) => device.name === name);
  const own = clues.filter((clue) => isAbout(clue, name, listed));
  const clash = own.find(({ reason, atMs }) => reason === "duplicate-name" && atMs > census.nowMs() - CLASH_MS);
  if (clash) {
    const where = clash.ips.length > 0 ? ` (${[...new Set(clash.ips)].join(" and ")})` : "";
    const text = `Two devices are named ${name}${where}. Switch one off, or give it a name of its own.`;
    return { reason: "duplicate-name", text };
  }
  if (census.isPresent(name)) return undefined;
  const heardAtMs = census.sightingOf(name)?.heardAtMs ?? -Infinity;
  const fresh = own.filter(({ atMs }) => atMs > heardAtMs);
  const [reason, cause] = causeOf(census, name, listed, fresh) ?? silence(census, heardAtMs, clues);
  return { reason, text: `${name} is missing: ${cause}` };
}

export function slowdownsOf({ host, strains }: Census): string[] {
  return host.subscriptions.flatMap((subscription) => {
    const strain = strains.get(subscription.name);
    if (!strain || !subscription.isMember()) return [];
    const pace = `a pulse every ${formatDuration(subscription.waitMs())}`;
    return `${subscription.name} runs slower than its interval, at ${pace}: ${strainText(strain)}`;
  });
}

/** Refusals that cannot be put down to any device that is known. */
export function warningsOf(census: Census, clues: Clue[]): string[] {
  const { devices } = census.fleet;
  const isExplained = (clue: Clue): boolean =>
    census.names().some((name) =>
      isAbout(
        clue,
        name,
        devices.find((device) => device.name === name),
      ),
    );
  const warnings = clues
    .filter((clue) => ["wrong-key", "version"].includes(clue.reason) && clue.ips.length > 0 && !isExplained(clue))
    .map(({ reason, ips }) =>
      reason === "version"
        ? `A device at ${ips[0]} speaks another version of the protocol.`
        : `A device at ${ips[0]} has another key. If it is one of yours, flash it again.`,
    );
  return [...new Set(warnings)];
}

function isAbout({ deviceId, ips }: Clue, name: string, listed: FleetDevice | undefined): boolean {
  const fixed = listed?.link.type === "w5500" ? listed.link.fixed?.address : undefined;
  return deviceId === 0 ? fixed !== undefined && ips[0] === fixed : deviceId === idOfName(name);
}

type Cause = [reason: string, text: string];

function causeOf(census: Census, name: string, listed: FleetDevice | undefined, clues: Clue[]): Cause | undefined {
  const word = shellWord(name);
  const has = (reason: string): boolean => clues.some((clue) => clue.reason === reason);
  const id = idOfName(name);
  const homes = census.host.subscriptions.filter((one) => listed?.subscriptions.some((own) => own.name === one.name));
  const full = homes.find(({ roster }) => roster.members.count() >= MEMBERS_MAX && roster.slotOf(id) < 0);
  const crowded = homes.find((one) => readingsIn(one) + (listed?.sensors.length ?? 0) > READINGS_MAX);
  const split = "Remove a member, or use a second subscription.";
  if (census.isRemoved(name)) return ["removed", `it was removed. To take it back, run: systole add ${word}`];
  if (listed?.link.type === "none") return ["no-link", 'it has no link. List "gateways" in the fleet file.'];
  if (has("wrong-key")) return ["wrong-key", `it has another key. Run: systole flash ${word}`];
  if (has("version")) return ["version", `it speaks another version of the protocol. Run: systole flash ${word}`];
  if (has("one-way"))
    return ["one-way", "this gateway hears it, but it hears no answer. Check firewalls, routes and its antenna."];
  if (full || has("roster-full") || has("full"))
    return ["roster-full", `the roster is full, at ${MEMBERS_MAX} members. ${split}`];
  if ((crowded && crowded.roster.slotOf(id) < 0) || has("readings-full"))
    return ["readings-full", `its readings would pass the subscription's ${READINGS_MAX}. ${split}`];
  if (has("policy")) return ["policy", "the possessor's policy refuses it."];
  const isLinked = census.host.device.synapses.table.some(({ peerId }) => peerId === id);
  if (listed?.invited && (isLinked || !census.sightingOf(name)))
    return ["invited", `it joins only when invited. Run: systole add ${word}`];
  return undefined;
}

function readingsIn({ roster }: Subscription): number {
  return slotsOf(roster.members).reduce((sum, slot) => sum + roster.sensorCount(slot), 0);
}

function silence(census: Census, heardAtMs: number, clues: Clue[]): Cause {
  const since =
    heardAtMs === -Infinity
      ? "this gateway has not heard it since it started"
      : `it was last heard ${roughly(census.nowMs() - heardAtMs)} ago`;
  const stranger = clues.find(
    ({ reason, deviceId, ips }) => reason === "wrong-key" && deviceId === 0 && ips.length > 0,
  );
  const hint = stranger ? ` It may be the device at ${stranger.ips[0]}, which has another key.` : "";
  return ["silent", `${since}. Check its power and its network.${hint}`];
}
