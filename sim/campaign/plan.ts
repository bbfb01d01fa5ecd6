import { stringify } from "yaml";
import { formatDuration } from "../../src/base/duration.js";

/** Intervals after the faults end at which the fleet is asked to work again, must be whole, and the run ends. */
const ASK_AFTER = 14;
const WHOLE_AFTER = 40;
const END_AFTER = 58;
/** Intervals in which one more pump must have had its turn. */
const TURN_INTERVALS = 8;

/** One event as a scenario file has it, with its time as a number. */
export interface PlannedEvent {
  atMs: number;
  [key: string]: unknown;
}

export interface PlannedDevice {
  name: string;
  interval?: string;
  clock?: { uptime?: string; drift?: number };
  interests?: string[];
  role?: "follower";
  pump?: { floor?: false; priority?: number; minOn?: string; maxOn?: string; rest?: string };
}

/** One run of a campaign. The ending follows from the rest, so that shrinking can never make it unfair. */
export interface Plan {
  seed: number;
  intervalMs: number;
  cpu?: number;
  link?: "w5500";
  devices: PlannedDevice[];
  links: [string, string][];
  voters: string[];
  holders?: number;
  network?: Record<string, unknown>;
  events: PlannedEvent[];
  /** The only devices that events remove or send away. The others stay connected without them, and have the majority. */
  expendable: string[];
  /** When every fault ends. */
  calmAtMs: number;
  /** Whether the expendable devices are then added again. */
  addsBack: boolean;
  /** Intervals of peace at the end, for the checks of heap and flash. */
  tail: number;
  /** Ends the run here, with no recovery. */
  stopAtMs?: number;
}

/** Whether a right protocol must recover from this plan. */
export function isFair({ devices, links, voters, expendable }: Plan): boolean {
  const names = devices.map(({ name }) => name);
  const core = names.filter((name) => !expendable.includes(name));
  const coreVoters = voters.filter((name) => core.includes(name));
  const peers = devices.filter(({ role }) => role !== "follower").map(({ name }) => name);
  const holdTogether = (members: string[]): boolean => isConnected(members, peers, links);
  return core.length >= 2 && holdTogether(core) && holdTogether(names) && 2 * coreVoters.length > voters.length;
}

/** Only `peers` relay. */
function isConnected(names: string[], peers: string[], links: Plan["links"]): boolean {
  const reached = new Set(names.filter((name) => peers.includes(name)).slice(0, 1));
  for (const near of reached)
    for (const ends of links)
      if (peers.includes(near) && ends.includes(near))
        for (const end of ends) if (names.includes(end)) reached.add(end);
  return reached.size === names.length;
}

/** The plan as a scenario file. A campaign runs this very text, so the file always repeats the run. */
export function scenarioText(plan: Plan): string {
  const { seed, intervalMs, devices, links, voters, network, stopAtMs } = plan;
  const ending = stopAtMs === undefined ? endingOf(plan) : { endMs: stopAtMs, events: [], expect: [] };
  const events = [...plan.events, ...ending.events]
    .filter(({ atMs }) => atMs <= ending.endMs)
    .sort((a, b) => a.atMs - b.atMs);
  const isMesh = links.length === (devices.length * (devices.length - 1)) / 2;
  const line = (value: unknown): string =>
    stringify(value, { collectionStyle: "flow", lineWidth: 0, flowCollectionPadding: !Array.isArray(value) }).trim();
  const list = (key: string, items: unknown[]): string[] =>
    items.length > 0 ? [`${key}:`, ...items.map((item) => `  - ${line(item)}`)] : [];
  return [
    `seed: ${seed}`,
    `duration: ${formatDuration(ending.endMs)}`,
    `interval: ${formatDuration(intervalMs)}`,
    ...(plan.cpu ? [`cpu: ${plan.cpu}`] : []),
    ...(plan.link ? [`link: ${plan.link}`] : []),
    ...list(
      "devices",
      devices.map((device) => (Object.keys(device).length > 1 ? device : device.name)),
    ),
    `topology: ${isMesh ? "mesh" : line(links)}`,
    ...(network ? [`network: ${line(network)}`] : []),
    `floor: { voters: ${line(voters)}${plan.holders ? `, holders: ${plan.holders}` : ""} }`,
    ...list(
      "events",
      events.map(({ atMs, ...rest }) => ({ at: formatDuration(atMs), ...rest })),
    ),
    ...list("expect", ending.expect),
    "",
  ].join("\n");
}

/**
 * Mends everything, and then expects one possessor, a full roster, a granted floor and an acknowledged message.
 * Where the floor has more places, every pump must get one too.
 */
function endingOf(plan: Plan): { endMs: number; events: PlannedEvent[]; expect: string[] } {
  const { calmAtMs, intervalMs, expendable, addsBack, holders } = plan;
  const after = (intervals: number): number => calmAtMs + intervals * intervalMs;
  const names = plan.devices.map(({ name }) => name);
  const core = names.filter((name) => !expendable.includes(name));
  const [asker, other] = [core[0], core[core.length - 1]];
  const endMs = after(END_AFTER + (holders ? TURN_INTERVALS * core.length : 0) + plan.tail);
  const from = (intervals: number): string => `${formatDuration(after(intervals))}..${formatDuration(endMs)}`;
  const addsAt = (intervals: number): PlannedEvent[] =>
    addsBack ? expendable.map((name) => ({ atMs: after(intervals), add: name, by: asker })) : [];
  const wishers = names.filter((name) => plan.events.some(({ want }) => want === name));
  const events = [
    ...[{ heal: true }, { network: {} }, { start: "all" }, { release: "all" }].map((verb) => ({
      atMs: calmAtMs,
      ...verb,
    })),
    ...wishers.map((want) => ({ atMs: calmAtMs, want, for: "0s" })),
    ...addsAt(ASK_AFTER),
    ...addsAt(2 * ASK_AFTER),
    { atMs: after(ASK_AFTER), request: asker, keep: true },
    { atMs: after(ASK_AFTER), interest: other, type: "recovered" },
    { atMs: after(WHOLE_AFTER), send: asker, type: "recovered", body: "recovered", reliability: "all" },
    ...(holders ? core : []).map((want) => ({ atMs: after(WHOLE_AFTER), want, for: formatDuration(intervalMs) })),
  ];
  const expect = [
    addsBack || expendable.length === 0 ? `steady ${from(WHOLE_AFTER)} ${names}` : `kept ${from(WHOLE_AFTER)} ${core}`,
    `holds ${from(WHOLE_AFTER)} ${asker}`,
    `count ${from(WHOLE_AFTER)} ${asker} event=sent body=recovered outcome=acknowledged min=1`,
    ...(holders ? [`pumps ${from(WHOLE_AFTER)} ${core} max=${holders}`] : []),
  ];
  return { endMs, events, expect };
}
