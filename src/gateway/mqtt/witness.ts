import { z } from "zod";
import type { Broker } from "./broker.js";
import { WAITING_MAX } from "./outbox.js";
import { parsePayload } from "./payload.js";
import type { Presences } from "./presence.js";
import type { Topics } from "./topics.js";

/** For an answer to come through the broker. */
const GRACE_MS = 4000;
/** Gateways report in the order of their names, so that the first one's report settles it for the others. */
const STAGGER_MS = 2000;

const sentSchema = z.object({ id: z.string().optional(), type: z.string(), body: z.string() });
const errorSchema = z.object({ id: z.string().optional(), topic: z.string() });

export interface Watched {
  topic: string;
  /** For a send. */
  message?: z.infer<typeof sentSchema>;
  /** How long carrying it out may take. */
  takesMs: number;
  report(): void;
}

/**
 * A broker goes on giving commands to a gateway that has died with no goodbye, until that one's keep-alive runs out.
 * So every gateway watches for each command's answer, and reports those that get none.
 */
export class Witness {
  private watched: (Watched & { dueAtMs: number })[] = [];

  constructor(
    broker: Broker,
    topics: Topics,
    private readonly presences: Presences,
  ) {
    broker.on("connect", () => (this.watched = []));
    broker.route(`${topics.root}/sent`, ({ payload }) => {
      const sent = parsePayload(sentSchema, payload);
      if (sent)
        this.settle(({ message: own }) => own?.type === sent.type && own.body === sent.body && own.id === sent.id);
    });
    broker.route(`${topics.root}/error`, ({ payload }) => {
      const { topic, id } = parsePayload(errorSchema, payload) ?? {};
      this.settle((one) => one.topic === topic && (id === undefined || id === one.message?.id));
    });
    // A setting's answer is its new value, which also outdates every change before it.
    broker.route(`${topics.root}/device/+/+/+`, ({ topic }) => {
      if (this.watched.length > 0) this.watched = this.watched.filter((one) => one.topic !== `${topic}/set`);
    });
  }

  watch(command: Watched): void {
    const rank = this.presences.names().indexOf(this.presences.name);
    const dueAtMs = performance.now() + command.takesMs + GRACE_MS + rank * STAGGER_MS;
    if (this.watched.length < WAITING_MAX) this.watched.push({ ...command, dueAtMs });
  }

  /** Call it about once a second. */
  review(): void {
    const nowMs = performance.now();
    const due = this.watched.filter(({ dueAtMs }) => dueAtMs <= nowMs);
    this.watched = this.watched.filter(({ dueAtMs }) => dueAtMs > nowMs);
    for (const command of due) command.report();
  }

  private settle(isAnswered: (command: Watched) => boolean): void {
    const index = this.watched.findIndex(isAnswered);
    if (index >= 0) this.watched.splice(index, 1);
  }
}
