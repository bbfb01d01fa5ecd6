import type { ActionEvent } from "../../src/trace/events.js";
import { type Check, type Fail, RecentMap } from "./check.js";
import type { Conditions } from "./conditions.js";

/** Far more than can be in flight: 64 boards with 4 sends each. */
const BODIES_KEPT = 4096;
/** A scenario's send times out after 5 intervals. The rest is slack for drift. */
const SEND_INTERVALS = 7;
const REFUSALS = ["sends-full", "too-large"];

interface Send {
  device: string;
  body: string;
  sentAtMs: number;
  /** How many acknowledgements make it a success, where the scenario says. */
  needed: number;
}

/**
 * Guarantee 4: a message arrives at most once a boot, its sender learns how it ended, and an acknowledgement is true.
 * Messages are told apart by sender and body. A project's programs send unseen, so only their acknowledgements are judged.
 */
export function trueDelivery(conditions: Conditions, isProject: boolean, fail: Fail): Check {
  const sendCounts = new RecentMap<number>(BODIES_KEPT);
  /** By sender and body, then by receiver: its deliveries in this boot. */
  const deliveries = new RecentMap<Map<string, number>>(BODIES_KEPT);
  const keyOf = (from: string | null, body?: string): string => JSON.stringify([from, body]);
  const thawAtMs = new Map<string | null, number>();
  let open: Send[] = [];
  /** A refusal does not say whose it is, and a busy board may have later sends queued. Each excuses one that came before. */
  let refusals: { device: string; t: number }[] = [];
  const refusalOf = ({ device, sentAtMs }: Send): object | undefined =>
    refusals.find((refusal) => refusal.device === device && refusal.t >= sentAtMs);

  function noteSend({ device, body = "", reliability, t }: ActionEvent): void {
    sendCounts.set(keyOf(device, body), (sendCounts.get(keyOf(device, body)) ?? 0) + 1);
    if (device === null || reliability === "unreliable") return;
    open.push({ device, body, sentAtMs: t, needed: typeof reliability === "number" ? reliability : 1 });
  }

  return {
    action(action) {
      if (action.skipped) return;
      if (action.verb === "send") noteSend(action);
      if (action.verb === "freeze")
        thawAtMs.set(action.device, Math.max(thawAtMs.get(action.device) ?? 0, action.t + Number(action.forMs)));
    },
    down({ device }) {
      open = open.filter((send) => send.device !== device);
      for (const receivers of deliveries.values()) if (receivers.has(device)) receivers.set(device, 0);
    },
    drop({ device, reason, t }) {
      if (REFUSALS.includes(reason)) refusals.push({ device, t });
    },
    message({ device, from, body }) {
      const receivers = deliveries.get(keyOf(from, body)) ?? new Map<string, number>();
      const times = (receivers.get(device) ?? 0) + 1;
      deliveries.set(keyOf(from, body), receivers.set(device, times));
      const sends = (sendCounts.get(keyOf(from, body)) ?? 0) + (sendCounts.get(keyOf(null, body)) ?? 0);
      if (isProject || times <= sends) return;
      fail(`${device} got ${JSON.stringify(body)} from ${from}${sends > 0 ? " twice" : ", which never sent it"}`);
    },
    sent({ device, body, outcome, by }) {
      const liar = by.find((receiver) => !deliveries.get(keyOf(device, body))?.has(receiver));
      if (liar !== undefined) fail(`${liar} acknowledged ${JSON.stringify(body)} without getting it`);
      const alike = open.filter((send) => send.device === device && send.body === body);
      if (outcome === "acknowledged" && new Set(by).size < (alike.length === 1 ? alike[0].needed : 1))
        fail(`${device} was told that ${JSON.stringify(body)} is acknowledged, by only ${by.length} devices`);
      const ended = alike.length > 1 && refusalOf(alike[0]) ? alike.at(-1) : alike[0];
      open = open.filter((send) => send !== ended);
    },
    tick(nowMs) {
      refusals = refusals.filter(({ device, t }) => open.some((send) => send.device === device && send.sentAtMs <= t));
      for (const send of open) {
        const { device, body, sentAtMs } = send;
        const awakeAtMs = Math.max(sentAtMs, thawAtMs.get(device) ?? 0, thawAtMs.get(null) ?? 0);
        if (nowMs <= awakeAtMs + SEND_INTERVALS * conditions.paceMs + conditions.backlogMs) continue;
        const refusal = refusalOf(send);
        if (!refusal) fail(`${device} never learned how its send of ${JSON.stringify(body)} ended`);
        refusals = refusals.filter((other) => other !== refusal);
        open = open.filter((other) => other !== send);
      }
    },
  };
}
