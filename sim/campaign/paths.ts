import type { EventOf, TraceEvent } from "../../src/trace/events.js";

/** The ways in which a fleet recovers, as far as a trace shows them. */
export const PATHS = {
  gaveUp: "a round ends without a receipt",
  rerouted: "the pulse reaches a member by another neighbour",
  dropped: "a silent member is dropped",
  returned: "a dropped member comes back",
  quickReboot: "a member reboots before it is missed",
  erased: "a device with erased flash joins again",
  readdressed: "a member is reached at its new address",
  succeeded: "a member succeeds a possessor that is down",
  ceded: "the possessor cedes",
  thawed: "a possessor that was frozen follows another",
  merged: "two rosters merge",
  removed: "a removal is accepted",
  possessorRemoved: "the possessor accepts its own removal",
  addedBack: "a removed device is added again",
  refused: "an assertion is refused",
  expired: "an assertion expires",
  replay: "a replayed datagram is refused",
  staleSession: "a datagram of a forgotten session is refused",
  oneWay: "a one-way link is noticed",
  retransmitted: "a message is acknowledged only after an interval",
  sendTimeout: "a reliable send times out",
  sendsFull: "a full queue refuses a send",
  handedOver: "the floor is handed over",
  denied: "a request for the floor is denied",
  grantTimeout: "a grant times out",
  lapsed: "a lease runs out at its holder",
  holderDown: "the floor is granted after its holder went down",
  pumpAfterHalt: "a pump starts after another's program died with its relay on",
};
export type Path = keyof typeof PATHS;

const BY_DROP: Partial<Record<string, Path>> = {
  replay: "replay",
  "unknown-session": "staleSession",
  "one-way": "oneWay",
  "sends-full": "sendsFull",
};
const BY_FLOOR_MESSAGE: Partial<Record<string, Path>> = {
  "GRANT_FLOOR acknowledged": "handedOver",
  "DENY_FLOOR received": "denied",
  "GRANT_FLOOR timeout": "grantTimeout",
};

/** Notes which paths one run takes. */
export class PathFinder {
  readonly reached = new Set<Path>();
  private readonly pulses = new Map<string, EventOf<"pulse">>();
  private readonly receipts = new Map<string, string>();
  private readonly sentAtMs = new Map<string | undefined, number>();
  /** Things that have happened to a device and wait for their sequel, as "what device". */
  private readonly marks = new Set<string>();
  private holding: { device: string; untilMs: number; isDown: boolean } | undefined;
  private hasStuckRelay = false;

  constructor(private readonly intervalMs: number) {}

  observe(event: TraceEvent): void {
    const { device } = event;
    switch (event.event) {
      case "pulse":
        return this.observePulse(event);
      case "receipt":
        return void this.receipts.set(event.device, event.round);
      case "view":
        return this.note(this.receipts.get(event.device) !== event.round && "gaveUp");
      case "action":
        if (event.verb === "send") this.sentAtMs.set(event.body, event.t);
        if (event.verb === "halt" && this.marks.has(`on ${device}`)) this.hasStuckRelay = true;
        return void (event.skipped ?? this.marks.add(`${event.erase ? "erase" : event.verb} ${device}`));
      case "boot":
        return void this.marks.delete(`down ${device}`);
      case "down":
        if (this.holding?.device === device) this.holding.isDown = true;
        this.pulses.delete(event.device);
        return void this.marks.add(`down ${device}`).add(`rebooted ${device}`);
      case "verdict":
        return this.observeVerdict(event);
      case "drop":
        return this.note(BY_DROP[event.reason]);
      case "sent":
        if (event.outcome === "timeout") return this.note("sendTimeout");
        return this.note(event.t - (this.sentAtMs.get(event.body) ?? event.t) > this.intervalMs && "retransmitted");
      case "floor-message":
        return this.note(BY_FLOOR_MESSAGE[`${event.name} ${event.direction}`]);
      case "floor":
        return this.observeFloor(event);
      case "output":
        this.note(event.on && this.hasStuckRelay && "pumpAfterHalt");
        return void this.marks[event.on ? "add" : "delete"](`on ${device}`);
    }
  }

  private observePulse(pulse: EventOf<"pulse">): void {
    const { device, possessor, members } = pulse;
    const { marks } = this;
    const last = this.pulses.get(device);
    this.pulses.set(device, pulse);
    if (device !== possessor) {
      this.note(marks.delete(`erase ${device}`) && "erased");
      this.note(marks.delete(`readdress ${device}`) && "readdressed");
      const wasDropped = marks.delete(`dropped ${device}`);
      this.note(wasDropped && "returned");
      this.note(marks.delete(`rebooted ${device}`) && !wasDropped && "quickReboot");
    }
    if (!last) return;
    if (last.possessor === possessor) {
      this.note(last.via !== pulse.via && "rerouted");
      if (device === possessor) for (const gone of last.members) if (!members.includes(gone)) this.observeGone(gone);
    } else if (device === possessor) {
      this.note(marks.has(`down ${last.possessor}`) && "succeeded");
      this.note(marks.delete(`cede ${device}`) && pulse.t - last.t < 1.5 * last.wait && "ceded");
    } else if (last.possessor === device) {
      this.note(marks.delete(`freeze ${device}`) && "thawed");
      this.note(last.members.length > 1 && !last.members.includes(possessor) && "merged");
    }
  }

  private observeGone(name: string): void {
    if (this.marks.has(`remove ${name}`) || this.marks.has(`leave ${name}`)) return;
    this.note("dropped");
    this.marks.add(`dropped ${name}`);
  }

  private observeVerdict({ device, assertion, subject, outcome }: EventOf<"verdict">): void {
    if (outcome !== "accepted") return this.note(outcome);
    if (assertion === "add") this.note(this.marks.delete(`removed ${subject}`) && "addedBack");
    if (assertion !== "remove") return;
    this.marks.add(`removed ${subject}`);
    this.note(this.pulses.get(device)?.possessor === subject ? "possessorRemoved" : "removed");
  }

  private observeFloor(event: EventOf<"floor">): void {
    const { holding } = this;
    if (!event.held) return this.note(holding?.device === event.device && event.t >= holding.untilMs && "lapsed");
    this.note(holding?.isDown && "holderDown");
    this.holding = { device: event.device, untilMs: event.until, isDown: false };
  }

  private note(path: Path | false | undefined): void {
    if (path) this.reached.add(path);
  }
}
