import { z } from "zod";
import type { FeedEvent, Readings } from "../feed.js";
import { DEVICES_MAX, ROUNDS_MAX } from "./picture.js";

const TEXT_LENGTH_MAX = 500;

const text = z.string().transform((value) => value.slice(0, TEXT_LENGTH_MAX));
const texts = z.array(text).max(DEVICES_MAX);
/** A detail of the wrong shape costs only itself, not its event. */
const detail = <T extends z.ZodType>(schema: T): z.ZodType<z.output<T> | undefined> =>
  schema.optional().catch(undefined);
const shape = (fields: z.ZodRawShape): z.ZodType =>
  z.object({ t: z.number(), event: z.string(), device: text, subscription: detail(text), ...fields });
const nobody = text.nullable().catch(null);

const SENSOR_VALUES = z.record(z.string(), z.number().nullable().catch(null));

const STRAIN = z.object({ device: text, cause: z.enum(["load", "link"]), load: z.number(), rttMs: z.number() });

/** The drops that refuse a device's own request. The rest are datagrams, of which strangers can cause any number. */
const REFUSALS = ["not-a-member", "not-the-possessor", "assertions-full", "sends-full", "interests-full"];

const SHAPES = new Map(
  Object.entries({
    boot: shape({}),
    down: shape({}),
    panic: shape({ reason: text }),
    action: shape({
      device: nobody,
      verb: text,
      erase: detail(z.boolean()),
      skipped: detail(text),
      by: detail(text),
      ends: detail(texts.length(2)),
      oneway: detail(z.boolean()),
      sides: detail(z.array(texts).max(DEVICES_MAX)),
      loss: detail(z.number()),
      type: detail(text),
      drop: detail(z.boolean()),
      origin: detail(z.literal("page")),
      body: detail(text),
      reliability: detail(z.union([text, z.number()])),
      to: detail(text),
      state: detail(text),
      floor: detail(text),
      button: detail(text),
      forMs: detail(z.number()),
      set: detail(z.record(z.string(), z.union([text, z.number(), z.boolean(), z.object({ hz: z.number() })]))),
    }),
    pulse: shape({
      round: text,
      possessor: text,
      members: texts,
      wait: z.number().positive(),
      state: detail(text),
      via: detail(text),
    }),
    receipt: shape({ round: text }),
    view: shape({ round: text, heard: texts, readings: z.unknown().optional(), slowed: detail(STRAIN) }),
    log: shape({ text, level: detail(z.enum(["warning", "error"])) }),
    load: shape({ share: z.number() }),
    drop: shape({ reason: z.enum(REFUSALS) }),
    verdict: shape({ assertion: text, subject: text, outcome: text, reason: detail(text) }),
    message: shape({ from: text, type: text, body: text }),
    sent: shape({ body: text, outcome: text, by: texts.catch([]) }),
    floor: shape({ name: text, held: z.boolean(), fence: detail(z.number()), until: detail(z.number()) }),
    output: shape({ name: text, on: z.boolean() }),
    links: shape({ peers: texts }),
    units: shape({ units: z.record(z.string(), text) }),
    interests: shape({ types: texts }),
    network: shape({ device: nobody, loss: z.number() }),
    violation: shape({ device: nobody, text, at: detail(z.number()) }),
  }),
);

type Event<Kind> = Extract<FeedEvent, { event: Kind }>;

/**
 * Checks trace events, and strips what earlier ones have said. Every member repeats a round's roster and readings,
 * which for 64 members is fifty times what the view needs.
 */
export class Condenser {
  /** For each recent round, who is known to have replied. */
  private readonly rounds = new Map<string, Set<string>>();

  /** Undefined for an event that is malformed, says nothing new, or is of a kind that the view does not show. */
  condense(raw: { event: string }): FeedEvent | undefined {
    const event = SHAPES.get(raw.event)?.safeParse(raw).data as FeedEvent | undefined;
    if (event?.event === "pulse") return this.condensePulse(event);
    if (event?.event === "view") return this.condenseView(event);
    return event;
  }

  private condensePulse(pulse: Event<"pulse">): FeedEvent {
    const { t, event, device, subscription, round, via } = pulse;
    if (this.rounds.has(keyOf(pulse))) return { t, event, device, subscription, round, via };
    this.rounds.set(keyOf(pulse), new Set());
    const [oldest] = this.rounds.keys();
    if (this.rounds.size > ROUNDS_MAX) this.rounds.delete(oldest);
    return pulse;
  }

  private condenseView(view: Event<"view">): FeedEvent | undefined {
    const known = this.rounds.get(keyOf(view));
    const heard = view.heard?.filter((name) => !known?.has(name)) ?? [];
    // Only the possessor is sure to have heard from the device that slows a round.
    const isTelling = view.slowed !== undefined && view.round.startsWith(`${view.device}/`);
    if (!known || (heard.length === 0 && !isTelling)) return undefined;
    for (const name of heard) known.add(name);
    return { ...view, heard, readings: readingsOf(heard, view.readings) };
  }
}

function keyOf({ subscription, round }: Event<"pulse" | "view">): string {
  return `${subscription}\n${round}`;
}

function readingsOf(devices: string[], unchecked: Readings | undefined): Readings {
  const entries = devices.map((name) => [name, SENSOR_VALUES.safeParse(unchecked?.[name]).data]);
  return Object.fromEntries(entries.filter(([, values]) => values));
}
