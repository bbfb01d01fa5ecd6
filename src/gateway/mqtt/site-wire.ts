// What gateways of different fleets say to each other on the broker.
import { z } from "zod";
import { INSTANCE_MAX, SEQUENCE_MAX, TIMEOUT_MS_MAX, TYPE_BYTES_MAX } from "../../protocol/groups/limits.js";
import { BODY_BYTES_MAX, MEMBERS_MAX, NAME_BYTES_MAX } from "../../protocol/base/limits.js";
import { reliability } from "../desk/requests.js";

export const SITE_WIRE_VERSION = 1;
/** A fleet has up to eight subscriptions. */
const RECEIVERS_MAX = 8 * MEMBERS_MAX;

const version = z.literal(SITE_WIRE_VERSION);
const name = z.string().min(1).max(NAME_BYTES_MAX);
const type = z.string().min(1).max(TYPE_BYTES_MAX);
const tuple = z.object({ instance: z.int().min(0).max(INSTANCE_MAX), type, device: name });
const origin = z.object({ device: name, stream: z.int32(), sequence: z.int().min(0).max(SEQUENCE_MAX) });

/** Retained: the types that a fleet joins. */
export const siteSchema = z.object({ version, types: z.array(type).max(256) });

export const siteMessageSchema = z.object({
  version,
  fleet: name,
  origin,
  from: tuple,
  to: tuple,
  body: z.base64().max(4 * Math.ceil(BODY_BYTES_MAX / 3)),
  reliability,
  timeoutMs: z.number().positive().max(TIMEOUT_MS_MAX),
});

export const siteAckSchema = z.object({
  version,
  fleet: name,
  origin,
  type,
  by: z.array(name).max(RECEIVERS_MAX),
  final: z.boolean(),
});

export type SiteMessage = z.infer<typeof siteMessageSchema>;
export type SiteAck = z.infer<typeof siteAckSchema>;
