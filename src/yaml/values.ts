import { z } from "zod";
import { formatDuration, parseDuration } from "../base/duration.js";
import { quote } from "../base/words.js";
import { INTERVAL_MS_MAX, INTERVAL_MS_MIN, NAME_BYTES_MAX } from "../protocol/base/limits.js";

/** Text that `read` turns into a value. It returns the value, or calls `refuse` with the cause and the way out. */
export function textAs<T>(read: (text: string, refuse: (message: string) => never) => T): z.ZodType<T, string> {
  return z.string().transform((text, context) =>
    read(text, (message) => {
      context.addIssue({ code: "custom", message });
      return z.NEVER;
    }),
  );
}

/** A time such as `250ms` or `1 s`, as milliseconds. */
export function time(minMs = 0, maxMs = Infinity): z.ZodType<number, string> {
  return textAs((text, refuse) => {
    const ms = /^0+$/.test(text) ? 0 : parseDuration(text);
    if (/^\d+:\d\d$/.test(text.trim()))
      return refuse(`${quote(text)} could be hours or minutes. Write all three parts, as in 00:05:00, or a unit: 5m.`);
    if (ms === undefined)
      return refuse(`${quote(text)} is not a time. Write a number and a unit: 250ms, 2s, 5m, 1h, 25d.`);
    if (ms < minMs) return refuse(`${quote(text)} is too short: the least is ${formatDuration(minMs)}.`);
    if (ms > maxMs) return refuse(`${quote(text)} is too long: the most is ${formatDuration(maxMs)}.`);
    return ms;
  });
}

export const interval = time(INTERVAL_MS_MIN, INTERVAL_MS_MAX);

/** The name of a device, subscription, sensor, output, setting or floor, with its accents composed (NFC). */
export const name = textAs((text, refuse) => {
  const composed = text.trim().normalize("NFC");
  const fault = faultOfName(composed);
  return fault ? refuse(fault) : composed;
});

export function faultOfName(text: string): string | undefined {
  const bytes = Buffer.byteLength(text);
  if (bytes === 0) return "a name cannot be empty.";
  if (bytes > NAME_BYTES_MAX)
    return `${quote(text)} is too long for a name: ${bytes} bytes of UTF-8, and the limit is ${NAME_BYTES_MAX}.`;
  if (/[\p{Cc}\p{Cs}]/u.test(text)) return `${quote(text)} holds a control character. Remove it.`;
  return undefined;
}
