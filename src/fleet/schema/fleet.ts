import { z } from "zod";
import { fold, suggest } from "../../base/spelling.js";
import { quote } from "../../base/words.js";
import { PLACES_MAX } from "../../protocol/floor/rules.js";
import { TYPE_BYTES_MAX } from "../../protocol/groups/limits.js";
import { INTERVAL_MS_MAX, INTERVAL_MS_MIN, MEMBERS_MAX } from "../../protocol/base/limits.js";
import { DEFAULT_PORT } from "../../protocol/tether/wire.js";
import { interval, name, textAs, time } from "../../yaml/values.js";
import { brokerUrl, DEFAULT_HTTP_PORT, endpoint } from "./addresses.js";
import { deviceSchema, gatewayList, kindSchema } from "./device.js";

const type = textAs((text, refuse) => {
  const composed = text.normalize("NFC");
  if (/^[^.*\p{Cc}]+(\.[^.*\p{Cc}]+)*$/u.test(composed) && Buffer.byteLength(composed) <= TYPE_BYTES_MAX)
    return composed;
  return refuse(`${quote(text)} is not a type. Write a dotted name of up to ${TYPE_BYTES_MAX} bytes: alarm.frost.`);
});
const types = z.array(type).default([]);

const topicPrefix = textAs((text, refuse) =>
  /^[^$/+#\p{Cc}][^+#\p{Cc}]*$/u.test(text) && !text.endsWith("/")
    ? text
    : refuse(`${quote(text)} cannot start a topic. Leave out + and #, a leading $, and a slash at either end.`),
);

const timezone = textAs((text, refuse) => {
  try {
    return new Intl.DateTimeFormat("en", { timeZone: text.trim().replaceAll(" ", "_") }).resolvedOptions().timeZone;
  } catch {
    const zones = Intl.supportedValuesOf("timeZone");
    const city = zones.find((zone) => fold(zone).endsWith(`/${fold(text).replaceAll(" ", "_")}`));
    const hint = suggest(city ?? text, zones);
    return refuse(
      `${quote(text)} is not a time zone. ${hint.startsWith("Did") ? hint : "Write one such as Europe/Berlin."}`,
    );
  }
});

/** A secret has no place in a file that is shared and committed. */
const secret = (key: string): z.ZodType =>
  z
    .unknown()
    .refine(() => false, `secrets do not belong in the fleet file. Move this one to secrets.yaml, as "${key}".`)
    .optional()
    .meta({ not: {} });

/** A part of the gateway: `true` or an empty map turns it on with its defaults. */
function part<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodOptional<z.ZodType<boolean | z.output<z.ZodObject<Shape>>>> {
  return z.union([z.boolean(), z.strictObject(shape)]).optional();
}

const mqttSchema = z.strictObject({
  url: brokerUrl.describe("Such as mqtts://broker.lan:8883."),
  username: z.string().optional().describe("The password is mqttPassword in secrets.yaml."),
  password: secret("mqttPassword"),
  ca: z.string().optional().describe("A PEM file with the authority that signed the broker's certificate."),
  cert: z.string().optional().describe("A PEM file with the gateway's own certificate."),
  key: z.string().optional().describe("A PEM file with that certificate's private key."),
  prefix: topicPrefix.optional().describe("Every topic starts with this. Default: systole."),
  every: time(0, INTERVAL_MS_MAX)
    .optional()
    .describe("The least time between two publications of one reading. Default: 5s."),
  messages: types.describe("Types that are published to the broker, and accepted from it."),
  bridge: types.describe("Types that are joined with other fleets through the broker."),
});

const gatewaySchema = z.strictObject({
  listen: endpoint(DEFAULT_PORT, 0).optional().describe("Its UDP socket. Default: 0.0.0.0:7401."),
  tether: endpoint(DEFAULT_PORT, 0).optional().describe("Where Wi-Fi boards connect. Default: as in gateways."),
  peers: z.array(endpoint(DEFAULT_PORT)).default([]).describe("Neighbours that a broadcast does not reach."),
  interests: types.describe("Types that the gateway itself receives."),
  bridge: types.describe("Types that are joined across this fleet's subscriptions."),
  http: part({
    listen: endpoint(DEFAULT_HTTP_PORT, 0).optional().describe("Default: 127.0.0.1:7480."),
    token: secret("httpToken"),
  }).describe("true, or a map with listen. It serves the API, the page and the commands, on 127.0.0.1:7480."),
  mqtt: mqttSchema.optional().describe("The broker to publish to."),
  homeAssistant: part({ prefix: topicPrefix.optional() }).describe(
    "true, or a map with the discovery prefix. It needs mqtt.",
  ),
});

const floorSchema = z.strictObject({
  voters: z.array(name).min(1).max(MEMBERS_MAX).describe("A majority of these must be reachable to hold the floor."),
  lease: time(INTERVAL_MS_MIN, 24 * INTERVAL_MS_MAX)
    .optional()
    .describe("Default: 7 intervals."),
  holders: z.int().min(1).max(PLACES_MAX).optional().describe("How many may hold it at once. Default: 1."),
  subscription: name.optional().describe("Default: the one named after the fleet."),
});

export const fleetSchema = z.strictObject({
  version: z
    .literal(1, { error: 'this Systole reads only "version: 1". Upgrade it, or correct the number.' })
    .describe("This format's version."),
  fleet: name.describe("The fleet's name, and that of its first subscription."),
  interval: interval.optional().describe("The wait between pulses. Default: 1s."),
  timezone: timezone.optional().describe("Such as Europe/Berlin. Gateways then tell programs the time of day."),
  gateways: gatewayList.default([]).describe("The machines that run systole gateway. Wi-Fi boards try them in order."),
  hosts: z.array(name).default([]).describe("Members that are not boards, such as gateways. They may vote."),
  subscriptions: z
    .record(name, z.strictObject({ interval: interval.optional() }))
    .default({})
    .describe("Further subscriptions by name, each with an optional interval."),
  floors: z.record(name, floorSchema).default({}).describe("Named rights that one device holds at a time, or a few."),
  kinds: z.record(name, kindSchema).default({}).describe("What several devices have in common."),
  devices: z.record(name, deviceSchema).default({}).describe("The boards, by name."),
  gateway: gatewaySchema.prefault({}).describe("What systole gateway does."),
  key: secret("key"),
  wifi: secret("wifi"),
});

export type FleetEntry = z.output<typeof fleetSchema>;

/** For editors. It describes the tidy spelling; the reader also forgives others. */
export function fleetJsonSchema(): object {
  return { title: "Systole fleet file", ...z.toJSONSchema(fleetSchema, { io: "input", target: "draft-7" }) };
}
