import type { EventOf, TraceLine } from "../../trace/events.js";

/** Puts a member's events into words, and leaves out what only repeats. */
export class Narrator {
  private readonly pulses = new Map<unknown, EventOf<"pulse">>();

  constructor(private readonly say: (line: string) => void) {}

  tell(line: TraceLine): void {
    for (const text of this.wordsFor(line)) this.say(`${clockTime(line.t)}  ${text}`);
  }

  private wordsFor(line: TraceLine): string[] {
    const { event, device } = line;
    if (event === "pulse") return this.changesIn(line);
    if (event === "verdict")
      return [`${line.assertion} ${line.subject}: ${line.outcome}${line.reason ? ` (${line.reason})` : ""}`];
    if (event === "message") return [`${line.from} to ${line.type}: ${line.body}`];
    if (event === "sent") return [`sent "${line.body}"${line.type ? ` to ${line.type}` : ""}: ${line.outcome}`];
    if (event === "floor" && (!line.held || line.until === undefined))
      return [`${device} ${line.held ? "holds" : "no longer holds"} the floor ${line.name}`];
    if (event === "output") return [`${device} switched ${line.name} ${line.on ? "on" : "off"}`];
    if (event === "setting") return [`${device} has ${line.name} = ${line.value}`];
    return [];
  }

  private changesIn(pulse: EventOf<"pulse">): string[] {
    const { subscription, possessor, members, state } = pulse;
    const last = this.pulses.get(subscription);
    this.pulses.set(subscription, pulse);
    const joined = members.filter((name) => !last?.members.includes(name));
    const gone = last?.members.filter((name) => !members.includes(name)) ?? [];
    return [
      possessor !== last?.possessor && `${possessor} is the possessor of ${subscription}`,
      joined.length > 0 && `now in ${subscription}: ${joined.join(", ")}`,
      gone.length > 0 && `no longer in ${subscription}: ${gone.join(", ")}`,
      state !== (last?.state ?? "") && `the state of ${subscription} is "${state}"`,
    ].filter((text) => text !== false);
  }
}

export function clockTime(unixMs: number): string {
  return new Date(unixMs).toTimeString().slice(0, 8);
}
