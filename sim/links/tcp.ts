import type { Random } from "../random.js";
import type { LinkSettings } from "../link-settings.js";
import type { Timeline } from "../world/timeline.js";

/** Linux's least wait before it sends a segment again. */
const RETRANSMIT_MS = 200;

export interface TcpListener {
  data(segment: Uint8Array): void;
  /** The other end closed the connection, or reset it. */
  closed(): void;
}

/** One direction between two machines. */
export interface Path {
  /** `undefined` while nothing gets through. */
  settings(): LinkSettings | undefined;
  /** The far machine has power, so it answers even for a connection that it does not know. */
  isAnswered(): boolean;
}

/** Carries what one machine sends to another as TCP does: whatever is lost is sent again. */
export class Carrier {
  constructor(
    private readonly timeline: Timeline,
    private readonly random: Random,
    private readonly path: Path,
  ) {}

  /** Tries until it has arrived, or is no longer wanted. */
  carry(arrive: () => void, isWanted: () => boolean): void {
    const { timeline, random, path } = this;
    const settings = path.settings();
    if (!settings || !path.isAnswered() || random.chance(settings.loss))
      return timeline.at(timeline.nowMs + RETRANSMIT_MS, () => void (isWanted() && this.carry(arrive, isWanted)));
    timeline.at(timeline.nowMs + settings.delayMs + random.fraction() * settings.jitterMs, arrive);
  }

  get nowMs(): number {
    return this.timeline.nowMs;
  }
}

/** How long a closed end goes on trying to deliver what it has written. */
const LINGER_MS = 10_000;

/** One end of a connection. What it writes arrives whole and in order, so loss shows as delay. */
export class TcpEnd {
  listener: TcpListener | undefined;
  private peer!: TcpEnd;
  private endsAtMs = Infinity;
  private isReset = false;
  /** On their way, oldest first. One with no bytes is the end of the stream. */
  private readonly flights: { bytes?: Uint8Array; hasArrived: boolean }[] = [];

  private constructor(private readonly carrier: Carrier) {}

  static pair(there: Carrier, back: Carrier): [TcpEnd, TcpEnd] {
    const [near, far] = [new TcpEnd(there), new TcpEnd(back)];
    [near.peer, far.peer] = [far, near];
    return [near, far];
  }

  write(bytes: Uint8Array): void {
    if (this.endsAtMs === Infinity) this.send(Uint8Array.from(bytes));
  }

  close(): void {
    if (this.endsAtMs < Infinity) return;
    this.listener = undefined;
    this.endsAtMs = this.carrier.nowMs + LINGER_MS;
    this.send(undefined);
  }

  /** Its machine went down without a word. Once that is back, it resets whoever still writes to this end. */
  vanish(): void {
    this.listener = undefined;
    this.endsAtMs = -Infinity;
  }

  private send(bytes: Uint8Array | undefined): void {
    const flight = { bytes, hasArrived: false };
    this.flights.push(flight);
    const arrive = (): void => {
      flight.hasArrived = true;
      while (this.flights[0]?.hasArrived) this.peer.take(this.flights.shift()?.bytes);
    };
    this.carrier.carry(arrive, () => this.carrier.nowMs < this.endsAtMs);
  }

  private take(bytes: Uint8Array | undefined): void {
    if (!bytes) return this.ended();
    if (this.endsAtMs > -Infinity) return this.listener?.data(bytes);
    if (this.isReset) return;
    this.isReset = true;
    this.carrier.carry(
      () => this.peer.ended(),
      () => (this.isReset = false),
    );
  }

  private ended(): void {
    const { listener } = this;
    this.vanish();
    listener?.closed();
  }
}
