import { z } from "zod";
import { parseRequest } from "../base/request.js";
import { BODY_BYTES_MAX, MEMBERS_MAX, NAME_BYTES_MAX } from "../protocol/base/limits.js";
import { type Action, type LiveSource, WORLD_VERBS } from "./feed.js";
import { HttpError } from "../http/messages.js";

const text = (bytesMax: number): z.ZodString =>
  z.string().refine((value) => Buffer.byteLength(value) <= bytesMax, `is longer than ${bytesMax} bytes`);
const name = text(NAME_BYTES_MAX).min(1, "is empty");
/** The source judges these, in its own words. */
const typed = text(BODY_BYTES_MAX);
const actor = { subscription: name.optional(), by: name.optional() };

const ACTION: z.ZodType<Action> = z.discriminatedUnion("verb", [
  z.strictObject({ verb: z.enum(["add", "remove", "cede"]), device: name, ...actor }),
  z.strictObject({
    verb: z.literal("send"),
    type: z.string().min(1, "is empty"),
    body: text(BODY_BYTES_MAX),
    reliability: z.union([z.enum(["unreliable", "at-least-one", "all"]), z.int().min(1).max(MEMBERS_MAX)]),
    ...actor,
  }),
  z.strictObject({ verb: z.enum(["crash", "restart", "look"]), device: name }),
  z.strictObject({ verb: z.enum(["set", "sensor", "pin"]), device: name, name: typed, value: typed }),
  z.strictObject({ verb: z.literal("press"), device: name, name: typed }),
  z.strictObject({ verb: z.literal("split"), devices: z.array(name).min(1, "is empty").max(MEMBERS_MAX) }),
  z.strictObject({ verb: z.literal("cut"), device: name, peer: name }),
  z.strictObject({ verb: z.literal("heal") }),
  z.strictObject({ verb: z.literal("loss"), loss: z.number().min(0).max(1) }),
]);

export function parseAction(value: unknown, source: LiveSource): Action {
  const action = parseRequest(ACTION, value, "action");
  if (source.kind !== "simulation" && WORLD_VERBS.includes(action.verb)) {
    throw new HttpError(400, `Only a simulated fleet takes "${action.verb}".`);
  }
  return action;
}
