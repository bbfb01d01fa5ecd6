import { z } from "zod";
import { INTERVAL_MS_MIN } from "../../protocol/base/limits.js";
import { PRIORITY_MAX } from "../../protocol/floor/rules.js";
import { DEFAULT_PORT } from "../../protocol/tether/wire.js";
import { interval, name, time } from "../../yaml/values.js";
import { endpoint, ipAddress, ipEndpoint, subnetAddress } from "./addresses.js";
import { activeLow, pin, sensorSchema, unit } from "./sensor.js";

export const GATEWAYS_MAX = 4;
const PEERS_MAX = 8;
/** Each is held in the board's settings, and on its heap. */
const CHOICES_MAX = 16;
const DAY_MS = 86_400_000;

const outputSchema = z.strictObject({
  driver: z.literal("relay").optional().describe("The only kind of output."),
  pin,
  activeLow: activeLow.describe("The relay closes when the pin is low."),
  floor: name.optional().describe("It runs only while this device holds that floor."),
  maxOn: time(INTERVAL_MS_MIN, 7 * DAY_MS)
    .optional()
    .describe("The longest run."),
  rest: time(0, 7 * DAY_MS)
    .optional()
    .describe("The least pause after a run."),
  minOn: time(0, 7 * DAY_MS)
    .optional()
    .describe("The least run. Only stop(), or a fault, ends one sooner."),
  priority: z.int().min(0).max(PRIORITY_MAX).optional().describe("The higher gets the floor first. Default: 0."),
  interlock: z
    .union([name, z.array(name)])
    .optional()
    .describe("Outputs of this device that it is never on with."),
  deadTime: time(0, DAY_MS).optional().describe("The least time between its run and theirs."),
});

const settingValue = z.union([z.number(), z.boolean(), z.string()]);
const settingSchema = z.union([
  settingValue,
  z.strictObject({
    default: settingValue.optional().describe("A number, true or false for a switch, or one of the choices."),
    choices: z.array(name).min(2).max(CHOICES_MAX).optional().describe("The words that it can be."),
    min: z.number().optional().describe("The least value."),
    max: z.number().optional().describe("The greatest value."),
    step: z.number().positive().optional().describe("A new value must be a whole number of these from min, or from 0."),
    unit: unit.optional(),
  }),
]);

export const gatewayList = z.array(endpoint(DEFAULT_PORT)).max(GATEWAYS_MAX);

const linkSchema = z.union([
  z.enum(["tether", "w5500", "none"]),
  z.discriminatedUnion("type", [
    z.strictObject({ type: z.literal("tether"), gateways: gatewayList.optional().describe("Instead of the fleet's.") }),
    z.strictObject({
      type: z.literal("w5500"),
      address: subnetAddress.optional().describe("A static address, as in 192.168.1.20/24. Default: DHCP."),
      router: ipAddress.optional().describe("For a static address."),
      port: z.int().min(1).max(65535).optional().describe("The fleet's UDP port. Default: 7401."),
      peers: z.array(ipEndpoint).max(PEERS_MAX).optional().describe("Neighbours that a broadcast does not reach."),
      pins: z
        .strictObject({ sck: pin, mosi: pin, miso: pin, cs: pin, reset: pin.optional(), int: pin.optional() })
        .optional()
        .describe("sck, mosi, miso, cs, and maybe reset and int, for a module that is not part of the board."),
    }),
  ]),
]);

export const kindSchema = z.strictObject({
  board: z.string().optional().describe("Such as esp32_devkit_c or esp32c3_supermini."),
  role: z
    .enum(["peer", "follower"])
    .optional()
    .describe("A follower never relays or possesses, which leaves more room for its program. Default: peer."),
  program: z.string().optional().describe("A TypeScript file. Without one, the board only shares its readings."),
  link: linkSchema.optional().describe("Default: w5500 if the board has one, else tether if there are gateways."),
  subscriptions: z.array(name).min(1).optional().describe("One or two. Default: the one named after the fleet."),
  interval: interval.optional().describe("The wait between pulses while this device is the possessor."),
  join: z.enum(["auto", "invited"]).optional().describe("An invited device stays out until a member adds it."),
  i2c: z.strictObject({ sda: pin, scl: pin }).optional().describe("sda and scl, instead of the board's I2C pins."),
  led: z
    .union([z.literal("none"), pin])
    .optional()
    .describe("The pin of a plain status LED, or none."),
  sensors: z.record(name, sensorSchema).default({}).describe("What it reads and shares, by name."),
  outputs: z.record(name, outputSchema).default({}).describe("Its relays, by name."),
  settings: z
    .record(name, settingSchema)
    .default({})
    .describe("Numbers, switches and choices that can change over the network."),
  buttons: z.array(name).optional().describe("What can be pressed over the network. The program's onButton gets it."),
  stored: z.record(name, z.number()).default({}).describe("Numbers that the program keeps, with their first values."),
});

export const deviceSchema = z.strictObject({
  kind: name.optional().describe("The kind that it takes its other keys from."),
  ...kindSchema.shape,
});

export type DeviceEntry = z.output<typeof deviceSchema>;
export type SettingEntry = z.output<typeof settingSchema>;
export type PinEntry = z.output<typeof pin>;
