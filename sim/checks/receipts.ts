import type { EventOf } from "../../src/trace/events.js";
import { type Check, type Fail, RecentMap, sameSet } from "./check.js";

/** Only a device that was frozen for this many rounds can still speak of an older one. */
const ROUNDS_KEPT = 1024;

interface RoundRecord {
  pulse: EventOf<"pulse">;
  /** For each member, the boot in which it got the pulse, or 0. */
  gotInBoot: number[];
}

/** Guarantee 1: a receipt is never false, and neither is a view. Every accepted pulse is one that was emitted. */
export function trueReceipts(followers: string[], fail: Fail): Check {
  const rounds = new RecentMap<RoundRecord>(ROUNDS_KEPT);
  const boots = new Map<string, number>();

  function recordOf({ device, round, event }: EventOf<"pulse" | "receipt" | "view">): RoundRecord | undefined {
    const record = rounds.get(round);
    if (!record && !rounds.hasForgotten) fail(`${device} reports a ${event} of round ${round}, which nobody emitted`);
    return record;
  }

  return {
    boot: ({ device }) => void boots.set(device, (boots.get(device) ?? 0) + 1),
    pulse(pulse) {
      const { device, round, members } = pulse;
      if (!members.includes(device)) return fail(`${device} accepted round ${round}, whose roster omits it`);
      if (device === pulse.possessor && !rounds.has(round))
        rounds.set(round, { pulse, gotInBoot: members.map(() => 0) });
      const record = recordOf(pulse);
      if (!record) return;
      const emitted = record.pulse;
      const isSame =
        emitted.possessor === pulse.possessor && emitted.state === pulse.state && emitted.wait === pulse.wait;
      if (!isSame || !sameSet(emitted.members, members))
        return fail(`${device} got round ${round} with another roster, wait or state than ${emitted.device} gave it`);
      const place = emitted.members.indexOf(device);
      const boot = boots.get(device) ?? 1;
      if (record.gotInBoot[place] === boot) fail(`${device} accepted round ${round} twice`);
      record.gotInBoot[place] = boot;
    },
    receipt(receipt) {
      const record = recordOf(receipt);
      const missing = record?.pulse.members[record.gotInBoot.indexOf(0)];
      if (missing !== undefined)
        fail(`${receipt.device} has a receipt for round ${receipt.round}, which ${missing} had not got`);
    },
    view(view) {
      // A follower with no peer has rounds of its own, with no pulse.
      const isLone = followers.includes(view.device) && !rounds.has(view.round);
      if (isLone && view.heard.every((name) => name === view.device)) return;
      const record = recordOf(view);
      if (!record) return;
      const { members } = record.pulse;
      const got = (name: string, i: number): number =>
        record.gotInBoot[members[i] === name ? i : members.indexOf(name)];
      const absent = view.heard.find((name, i) => !got(name, i));
      if (absent !== undefined)
        fail(`${view.device} heard ${absent} in round ${view.round}, which ${absent} had not got`);
    },
  };
}
