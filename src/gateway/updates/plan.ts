// Decides what an update does with each board, and whether it may start at all. It changes nothing.
import { quote } from "../../base/words.js";
import { differences, partsOfBuild } from "../../flash/build-id.js";
import type { Build } from "../../flash/shelf.js";
import { floorsOf, refusal, renameFault, reviewTerms, type Terms } from "./floor-terms.js";
import type { Step, Update, UpdateOptions } from "./progress.js";

export type Standing =
  | "member"
  /** It is in no roster, but its runtime connects: it has no program, or one that does not work. */
  | "broken"
  | "off";

export interface BoardFacts {
  /** Its build by the fleet file. */
  wanted: Build;
  isAsked: boolean;
  standing: Standing;
  /** The id of the build that it runs, as far as anyone knows, and that build if it is kept. */
  runs?: string;
  kept?: Build;
  /** What an unfinished update may yet leave on it. */
  pending: Build[];
}

function stepFor({ wanted, standing, runs, pending }: BoardFacts): Step {
  const why = runs === undefined ? ["its build is not known"] : differences(runs, wanted.id);
  if (why.length === 0 && standing === "broken") why.push("it has no program that works");
  if (why.length === 0 && pending.length > 0) why.push("its last update is unfinished");
  const device = wanted.provision.name;
  const step = (state: Step["state"], detail = ""): Step => {
    return { device, from: runs ?? null, to: wanted.id, why, state, detail, percent: 0 };
  };
  if (why.length === 0) return step(standing === "off" ? "off" : "current");
  const { cable } = partsOfBuild(runs ?? wanted.id);
  if (cable !== partsOfBuild(wanted.id).cable) return step("cable");
  if (!wanted.isOverAir) return step("cable", "it has no Wi-Fi network and gateway to update it through");
  return step(standing === "off" ? "off" : "queued");
}

/** `gateway` has the terms that the gateway was started with. */
function reviewFloors(boards: BoardFacts[], gateway: Terms): { fault?: string; notes: string[] } {
  const wanted = boards.map((board) => board.wanted.provision);
  const hasWanted = ({ runs = "", wanted }: BoardFacts): boolean =>
    partsOfBuild(runs).floors === partsOfBuild(wanted.id).floors;
  const termsOf = (board: BoardFacts): Build[] => [
    ...(board.kept ? [board.kept] : hasWanted(board) ? [board.wanted] : []),
    ...board.pending,
  ];
  const running = boards.flatMap(termsOf).map(({ provision }) => provision);
  const { changing, fault } = reviewTerms([...running, gateway], wanted);
  const renamed = boards.flatMap((board) =>
    termsOf(board).map((old) => renameFault(old.provision, board.wanted.provision)),
  );
  const unknown = boards.find(
    (board) =>
      !board.kept &&
      !hasWanted(board) &&
      (changing.length > 0 ? floorsOf(board.wanted.provision).size > 0 : partsOfBuild(board.runs ?? "").floors),
  );
  const doubt =
    unknown && refusal(`A floor is changing, and the terms that ${unknown.wanted.provision.name} has are not known.`);
  const notes = reviewTerms([gateway], wanted).changing.map(
    ({ name, voters }) =>
      `Then restart every gateway, so that it has the new terms of the floor ${quote(name)}.` +
      (voters.includes(gateway.name) ? " If its lease is shorter, keep each that votes off for the old lease." : ""),
  );
  return { fault: fault ?? renamed.find(Boolean) ?? doubt, notes };
}

/** Those that do not work come first, and then those that no floor depends on. */
function rankOf({ standing, wanted: { provision } }: BoardFacts): number {
  if (standing === "broken") return 0;
  return [...floorsOf(provision).values()].some(({ voters }) => voters.includes(provision.name)) ? 2 : 1;
}

/** `boards` are all of the fleet's, as those that are not asked for have floors too. */
export function planUpdate(boards: BoardFacts[], gateway: Terms, options: UpdateOptions): Update {
  const asked = boards.filter(({ isAsked }) => isAsked).sort((a, b) => rankOf(a) - rankOf(b));
  const steps = asked.map(stepFor);
  const queued = asked.filter((_, i) => steps[i].state === "queued");
  const { fault, notes } = reviewFloors(boards, gateway);
  const exposed = queued.filter(({ kept, standing }) => !kept && standing === "member");
  const noWayBack =
    exposed.length > 0 &&
    !options.withoutUndo &&
    `A bad update could not be undone on ${exposed.map(({ wanted }) => wanted.provision.name).join(", ")}: the build ` +
      "that runs there is kept neither here nor on the gateway. Update from the folder that flashed it, or add --no-undo";
  const faults = queued.length > 0 ? [fault, noWayBack].filter((text) => typeof text === "string") : [];
  const plan = { ...options, startedAt: Date.now(), steps };
  return faults.length > 0 ? { ...plan, phase: "refused", notes: faults } : { ...plan, phase: "planned", notes };
}
