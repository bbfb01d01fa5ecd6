// The shapes of what the desk and the broker may ask of a gateway.
import { z } from "zod";
import { INSTANCE_MAX, TIMEOUT_MS_MAX } from "../../protocol/groups/limits.js";
import { MEMBERS_MAX, NAME_BYTES_MAX } from "../../protocol/base/limits.js";

const name = z
  .string()
  .refine(
    (text) => text !== "" && Buffer.byteLength(text) <= NAME_BYTES_MAX,
    `a name has 1 to ${NAME_BYTES_MAX} bytes`,
  );
const hex = (bytes: number): z.ZodString => z.string().regex(new RegExp(`^[0-9a-f]{${2 * bytes}}$`));

export const reliability = z.union([z.enum(["unreliable", "at-least-one", "all"]), z.int().min(1).max(MEMBERS_MAX)], {
  error: `write unreliable, at-least-one, all, or a number from 1 to ${MEMBERS_MAX}`,
});

export const assertionRequest = z.strictObject({ device: name, subscription: name.optional() });

export const sendRequest = z.strictObject({
  type: z.string(),
  body: z.string().default(""),
  to: name.optional(),
  instance: z.int().min(1).max(INSTANCE_MAX).optional(),
  reliability: reliability.optional(),
  timeoutMs: z.number().positive().max(TIMEOUT_MS_MAX).optional(),
  subscription: name.optional(),
});

export const setRequest = z.strictObject({
  device: name,
  setting: name,
  value: z.union([z.number(), z.boolean(), z.string()]),
});

export const pressRequest = z.strictObject({ device: name, button: name });

export const keyChangeRequest = z.strictObject({
  key: hex(8),
  sealed: hex(13 + 32 + 8),
  devices: z.array(name).default([]),
  without: z.array(name).default([]),
});
