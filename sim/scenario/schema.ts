import { z } from "zod";
import { interval, name, textAs, time } from "../../src/yaml/values.js";
import { quote } from "../../src/base/words.js";
import { LEASE_MS_MAX, PLACES_MAX, PRIORITY_MAX } from "../../src/protocol/floor/rules.js";
import { MEMBERS_MAX, STATE_BYTES_MAX } from "../../src/protocol/base/limits.js";
import { OUTCOME_CHECKS } from "./scenario.js";

const DAY_MS = 86_400_000;
/** Times are kept to the microsecond, which a double holds exactly for far longer than this. */
export const DURATION_MS_MAX = 3650 * DAY_MS;
/** A board this slow takes minutes to start. */
export const CPU_MAX = 100;
/** A body past the protocol's limit reaches the device, which refuses it. One past this would not fit a command. */
const SCENARIO_BODY_BYTES_MAX = 1024;

const moment = time(0, DURATION_MS_MAX);
const span = time(1, DURATION_MS_MAX);

const percentage = textAs((text, refuse) => {
  const share = Number(/^([\d.]+)\s*%$/.exec(text.trim())?.[1]) / 100;
  return share <= 1 ? share : refuse(`${quote(text)} is not a probability. Write one from 0 to 1, such as 0.1 or 10%.`);
});
const probability = z.union([z.number().min(0).max(1), percentage]);

const textOf = (bytesMax: number): z.ZodType<string, string> =>
  textAs((text, refuse) => {
    const bytes = Buffer.byteLength(text);
    return bytes <= bytesMax ? text : refuse(`this text has ${bytes} bytes of UTF-8, and the limit is ${bytesMax}.`);
  });

const sensorValues = z.record(
  name,
  z.union([z.number(), z.nan(), z.enum(["fail", "nan"]).transform((word) => (word === "nan" ? NaN : word))]),
);

const date = textAs((text, refuse) => {
  const [, day, time, zone] =
    /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d)$/i.exec(text.trim()) ?? [];
  const ms = Date.parse(`${day}T${time}${zone}`);
  // The platform takes 30 February for a day in March.
  if (ms >= Date.UTC(2024, 0) && ms < Date.UTC(2100, 0) && new Date(day).toISOString().startsWith(day)) return ms;
  return refuse(
    `${quote(text)} is not a date from 2024 to 2099 with a time and its zone. Write one such as 2027-03-28T03:58:00Z.`,
  );
});

const address = z.int().min(1).max(0x7f);
const byte = z.int().min(0).max(255);

const chip = z.strictObject({
  device: name,
  address,
  model: z.string().describe("A JavaScript module, as a path from this file. Its default export makes the chip."),
});

const pump = z.strictObject({
  floor: z.boolean().optional().describe("With false, it runs without the floor."),
  maxOn: span.optional(),
  rest: moment.optional(),
  minOn: moment.optional(),
  priority: z.int().min(0).max(PRIORITY_MAX).optional(),
});

const network = z.strictObject({
  loss: probability.optional().describe("The chance that a datagram is lost. Default: 0."),
  delay: moment.optional().describe("Default: 2ms."),
  jitter: moment.optional().describe("Adds up to this much to each datagram's delay. Default: 0ms."),
  duplicate: probability.optional().describe("The chance that a datagram arrives twice. Default: 0."),
});

const device = z.strictObject({
  name: name.describe("A name alone stands for the whole map."),
  start: z
    .union([z.literal("never"), moment])
    .optional()
    .describe("When it is powered on; never waits for a start event."),
  interval: interval.optional().describe("Its own configured interval."),
  key: z.string().optional().describe("A label. Devices with different labels have different keys."),
  join: z.enum(["auto", "invited"]).optional().describe("An invited device founds nothing, and waits for an add."),
  role: z.enum(["peer", "follower"]).optional().describe("A follower never relays or possesses. Default: peer."),
  clock: z
    .strictObject({
      uptime: moment.optional().describe("What its clock reads at the first boot."),
      drift: z.number().min(-0.5).max(0.5).optional().describe("Its clock's rate error: 0.001 gains 1 ms a second."),
    })
    .optional()
    .describe("uptime at its first boot, and drift: 0.001 gains 1 ms a second."),
  sensors: sensorValues.optional().describe("Its sensors and their first values. Default: { temperature: 20 }."),
  pump: pump.optional().describe("Its pump's rules, as for an output in a fleet file."),
  interests: z.array(z.string()).optional().describe("Types that it holds an interest in from boot."),
});

const floor = z.strictObject({
  voters: z.array(name).min(1).optional().describe("Default: every device."),
  lease: time(1, LEASE_MS_MAX).optional().describe("Default: 7 intervals."),
  holders: z.int().min(1).max(PLACES_MAX).optional().describe("Default: 1."),
  subscription: name.optional().describe("Default: the first."),
});

const subscription = z.strictObject({
  members: z.array(name).min(1).optional().describe("Default: every device."),
  interval: interval.optional(),
});

const verbs = {
  crash: name.describe("Powers a device off."),
  start: name.describe("Powers a device on."),
  reboot: name.describe("Powers a device off and on at once."),
  halt: name.describe("Its program dies, its outputs keep their value, and it starts again 5 s later."),
  freeze: name.describe("It runs nothing while its clock goes on."),
  partition: z.array(z.array(name).min(1)).min(1).describe("No datagram crosses between these lists and the rest."),
  cut: z.tuple([name, name]).describe("Drops the link between two devices."),
  heal: z.literal(true).describe("Ends every partition and cut."),
  network: network.describe("Replaces the network's settings."),
  readdress: name.describe("It gets a new network address."),
  replay: span.describe("Delivers the datagrams of this last stretch of time again."),
  sensor: name.describe("Gives its sensors new values."),
  pin: name.describe("Sets what its pins read."),
  i2c: name.describe("Puts a chip with these registers on its bus, or with none takes it away."),
  setting: name.describe("Changes its settings, as systole set does."),
  press: name.describe("Presses one of its buttons."),
  add: name.describe("Asserts that it be added."),
  remove: name.describe("Asserts that it be removed."),
  leave: name.describe("It leaves the subscription."),
  cede: name.describe("The possessor cedes to it."),
  state: textOf(STATE_BYTES_MAX).describe("The possessor sets the subscription's state."),
  interest: name.describe("It takes or drops an interest."),
  send: name.describe("It sends a message."),
  request: name.describe("It asks for the floor."),
  release: name.describe("It gives up the floor, or its request."),
  want: name.describe("It wants its pump to run."),
};
export type Verb = keyof typeof verbs;
export const VERBS = Object.keys(verbs) as Verb[];

const details = z.strictObject({
  erase: z.boolean().describe("reboot: it loses all that it stored."),
  for: time(0, DURATION_MS_MAX).describe("freeze, want: for how long. A want for 0s ends the wish."),
  oneway: z.boolean().describe("cut: only from the first device to the second."),
  device: name.describe("network: on this device's links only."),
  set: z
    .record(name, z.union([z.number(), z.nan(), z.boolean(), z.string()]))
    .describe(
      "sensor: the new values; .nan and fail are values too. pin: 0 to 1, or a rate such as 5Hz. setting: the values.",
    ),
  button: name.describe("press: which one."),
  address: address.describe("i2c: the chip's."),
  registers: z.record(z.string(), z.union([byte, z.array(byte)])).describe("i2c: a byte or a list of bytes for each."),
  by: name.describe("add, remove, cede: the member that asserts it."),
  type: z.string().describe("interest, send: a dotted name."),
  drop: z.boolean().describe("interest: drops it."),
  body: textOf(SCENARIO_BODY_BYTES_MAX).describe("send: the message."),
  reliability: z
    .union([z.enum(["unreliable", "at-least-one", "all"]), z.int().min(1).max(MEMBERS_MAX)])
    .describe("send: how many must acknowledge. Default: unreliable."),
  to: name.describe("send: the one recipient."),
  keep: z.boolean().describe("request: once it holds the floor, it denies others."),
  floor: name.describe("request, release: which floor. Default: the first."),
  subscription: name.describe("In which subscription. Default: the device's first."),
});
export type Detail = keyof typeof details.shape;

const event = z.strictObject({
  at: moment.describe("When it happens."),
  ...z.object(verbs).partial().shape,
  ...details.partial().shape,
});

const outcome = z
  .object({
    check: z.enum(OUTCOME_CHECKS),
    from: moment.optional().describe("Default: the start."),
    to: moment.optional().describe("Default: the end."),
    devices: z.array(z.string()).optional(),
  })
  .catchall(z.string());

export const scenarioSchema = z.strictObject({
  version: z.literal(1).optional().describe("This format's version."),
  seed: z.int().optional().describe("One scenario and one seed always give the same trace. Default: 1."),
  duration: span.describe("How much simulated time to run."),
  interval: interval.optional().describe("The wait between pulses. Default: 1s."),
  date: date.optional().describe("The true time at 0s. Default: 2027-01-01T12:00:00Z."),
  cpu: z
    .number()
    .min(0)
    .max(CPU_MAX)
    .optional()
    .describe("Multiplies every board's computing time; 0 makes it instant. Default: 1 for a project, otherwise 0."),
  devices: z
    .union([z.int().min(1), z.array(z.union([name, device])).min(1)])
    .optional()
    .describe("A count, for d1 to dN, or a list. Without it, the project in the current folder runs."),
  project: z.string().optional().describe("The project to run, as a path from this file. It replaces devices."),
  link: z
    .enum(["tether", "w5500"])
    .optional()
    .describe("The real link that listed devices use. With tether, a member named gateway runs too."),
  topology: z
    .union([z.enum(["line", "ring", "grid", "star", "mesh"]), z.array(z.tuple([name, name]))])
    .optional()
    .describe("Who hears whom: line, ring, grid, star, mesh (the default), or a list of pairs."),
  network: network.optional().describe("loss, duplicate, delay (2ms unless given) and jitter."),
  floor: floor.optional().describe("voters, lease and holders of the floor that the pumps are tied to."),
  floors: z.record(name, floor).optional().describe("Several floors, by name. The pumps are tied to the first."),
  subscriptions: z.record(name, subscription).optional().describe("Several by name, each with members and interval."),
  chips: z.array(chip).optional().describe("I2C chips of your own, for a project's boards."),
  events: z.array(event).optional().describe("What happens. Equal times keep the file's order."),
  expect: z
    .array(z.union([z.string(), outcome]))
    .optional()
    .describe("Outcomes that the run must have, such as: steady 20s..60s d1..d4"),
});

export type ScenarioDocument = z.output<typeof scenarioSchema>;
export type DeviceEntry = z.output<typeof device>;
export type EventEntry = z.output<typeof event>;
export type NetworkEntry = z.output<typeof network>;
export type OutcomeEntry = z.output<typeof outcome>;
