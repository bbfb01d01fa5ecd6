import type { EventOf } from "../../src/trace/events.js";
import type { Check, Fail } from "./check.js";
import { IN_FLIGHT_INTERVALS, knows, type Ruling, type Rulings } from "./rulings.js";

/** After a merge, a member may see a few pulses from a possessor that has yet to learn of a removal. */
const MERGE_PULSES = 12;
/** A project's program asserts unseen, so its addition may show in a pulse or two before the verdict does. */
const PROJECT_PULSES = 3;

type Pulse = EventOf<"pulse">;

function shows({ members }: Pulse, { assertion, subject }: Ruling): boolean {
  return members.includes(subject) === (assertion === "add");
}

/** Guarantee 3, first half: an accepted assertion shows in the deciding possessor's next pulse. */
export function assertionsShow(rulings: Rulings, fail: Fail): Check {
  const emitted = new Map<string, Pulse[]>();
  let awaited: Ruling[] = [];

  return {
    down: ({ device }) => void (awaited = awaited.filter(({ possessor }) => possessor !== device)),
    verdict(verdict) {
      const ruling = rulings.madeBy(verdict);
      if (!ruling || rulings.isRivalled(ruling)) return;
      const { possessor, subject } = ruling;
      // A possessor that accepts its own removal cedes first, and a pulse may be quicker than the verdict.
      if (possessor === subject || emitted.get(possessor)?.some((pulse) => shows(pulse, ruling))) return;
      if (rulings.possessorOf(possessor) === possessor) awaited.push(ruling);
    },
    pulse(pulse) {
      const { device, possessor } = pulse;
      if (device === possessor)
        emitted.set(device, [...(emitted.get(device) ?? []), pulse].slice(-IN_FLIGHT_INTERVALS));
      if (awaited.length === 0) return;
      for (const ruling of awaited)
        if (
          ruling.possessor === device &&
          device === possessor &&
          !shows(pulse, ruling) &&
          !rulings.isOvertaken(ruling)
        )
          fail(`${device} accepted "${ruling.assertion} ${ruling.subject}", and its next pulse does not show that`);
      awaited = awaited.filter((ruling) => ruling.possessor !== device);
    },
  };
}

/** Guarantee 3, second half: a removal stays in force, wherever it is known, until an application adds the device. */
export function removalsLast(rulings: Rulings, isProject: boolean, fail: Fail): Check {
  /** By subject. `relapses` has, by device, the pulses in a row that list the subject; none until one has omitted it. */
  const removals = new Map<string, { ruling: Ruling; relapses: Map<string, number> }>();

  return {
    verdict(verdict) {
      const ruling = rulings.madeBy(verdict);
      if (ruling?.assertion === "remove" && !rulings.isRivalled(ruling))
        removals.set(ruling.subject, { ruling, relapses: new Map() });
    },
    pulse(pulse) {
      const { device, possessor } = pulse;
      for (const [subject, { ruling, relapses }] of removals) {
        if (device === subject || !knows(ruling, device)) continue;
        if (shows(pulse, ruling)) relapses.set(device, 0);
        else if (relapses.has(device) && !rulings.isOvertaken(ruling)) {
          const count = (relapses.get(device) ?? 0) + 1;
          relapses.set(device, count);
          if (count > (device !== possessor ? MERGE_PULSES : isProject ? PROJECT_PULSES : 0))
            fail(`${subject} was removed and not added, yet it is in ${device}'s roster again`);
        }
      }
    },
  };
}
