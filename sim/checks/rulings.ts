import type { EventOf } from "../../src/trace/events.js";
import type { Check } from "./check.js";
import type { Conditions } from "./conditions.js";

/** An assertion ends within two intervals, and its verdict may take one more to come back. */
export const IN_FLIGHT_INTERVALS = 3;
/** Whole rounds shared with a device that knows a ruling, after which a member must have stored it too. */
const ROUNDS_TO_LEARN = 3;

/** An accepted addition or removal. */
export interface Ruling {
  assertion: "add" | "remove";
  subject: string;
  /** Who decided it. */
  possessor: string;
  atMs: number;
  /** By device, the whole rounds that count towards knowing it. */
  learned: Map<string, number>;
}

export function knows({ learned }: Ruling, device: string): boolean {
  return (learned.get(device) ?? 0) >= ROUNDS_TO_LEARN;
}

function contraryOf({ assertion }: Ruling): string {
  return assertion === "add" ? "remove" : "add";
}

/** Follows who has decided what about whom, and who must know that by now. */
export class Rulings {
  /** The latest of each kind, by assertion and subject. */
  private readonly latest = new Map<string, Ruling>();
  /** When a scenario last asked for each thing, by verb and subject. */
  private readonly askedAtMs = new Map<string, number>();
  private readonly pulses = new Map<string, EventOf<"pulse">>();

  constructor(private readonly conditions: Conditions) {}

  /** It must see each event before the checks that use this do. */
  readonly watcher: Check = {
    pulse: (pulse) => void this.pulses.set(pulse.device, pulse),
    down: ({ device }) => void this.pulses.delete(device),
    action: ({ verb, device, erase, t }) => {
      this.askedAtMs.set(`${verb} ${device}`, t);
      if (erase)
        for (const { learned } of this.latest.values()) void (device ? learned.delete(device) : learned.clear());
    },
    verdict: ({ assertion, subject, outcome, device, t }) => {
      const possessor = this.possessorOf(device);
      if (outcome !== "accepted" || assertion === "cede" || possessor === undefined) return;
      const learned = new Map([[possessor, ROUNDS_TO_LEARN]]);
      this.latest.set(`${assertion} ${subject}`, { assertion, subject, possessor, atMs: t, learned });
    },
    receipt: ({ device }) => {
      for (const ruling of this.latest.values())
        if (!knows(ruling, device) && this.pulses.get(device)?.members.some((member) => knows(ruling, member)))
          ruling.learned.set(device, (ruling.learned.get(device) ?? 0) + 1);
    },
  };

  possessorOf(device: string): string | undefined {
    return this.pulses.get(device)?.possessor;
  }

  /** The ruling that this verdict has just made, if it made one. */
  madeBy({ assertion, subject, outcome, t }: EventOf<"verdict">): Ruling | undefined {
    const ruling = this.latest.get(`${assertion} ${subject}`);
    return outcome === "accepted" && ruling?.atMs === t ? ruling : undefined;
  }

  /** Whether the contrary was asserted so shortly before, or at any time since, that it may be the later word. */
  isOvertaken(ruling: Ruling): boolean {
    const { assertion, subject, atMs } = ruling;
    const contrary = `${contraryOf(ruling)} ${subject}`;
    const leftAtMs = assertion === "add" ? this.askedAtMs.get(`leave ${subject}`) : undefined;
    const times = [this.askedAtMs.get(contrary), this.latest.get(contrary)?.atMs, leftAtMs];
    return times.some((time) => time !== undefined && time >= atMs - 2 * IN_FLIGHT_INTERVALS * this.conditions.paceMs);
  }

  /** Whether its possessor may not have heard of a contrary ruling, as across a split. Then either may win. */
  isRivalled(ruling: Ruling): boolean {
    const contrary = this.latest.get(`${contraryOf(ruling)} ${ruling.subject}`);
    return contrary !== undefined && !knows(contrary, ruling.possessor);
  }
}
