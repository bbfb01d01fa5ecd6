import { z } from "zod";
import { INTERVAL_MS_MAX, INTERVAL_MS_MIN } from "../../protocol/base/limits.js";
import { DEFAULT_PORT } from "../../protocol/tether/wire.js";
import { interval, name, time } from "../../yaml/values.js";
import { endpoint, ipAddress, ipEndpoint, subnetAddress } from "./addresses.js";

const CALIBRATION_POINTS_MAX = 8;
export const GATEWAYS_MAX = 4;
const PEERS_MAX = 8;
const DAY_MS = 86_400_000;

const pin = z.union([z.int().min(0), z.string()]).describe("A GPIO number, or a label printed on the board.");
const unit = z.string().max(16).describe("The unit that is shown beside the value.");
const activeLow = z.boolean().default(false);
const quantity = z.enum(["temperature", "humidity", "pressure"]);
const measure = "What to share. One quantity keeps the sensor's name; several are named SENSOR.QUANTITY.";

const sensorBasics = {
  every: time(INTERVAL_MS_MIN, INTERVAL_MS_MAX).optional().describe("The read period. Default: the interval."),
  unit: unit.optional(),
  class: z.string().optional().describe("Home Assistant's device class, such as moisture or door."),
  calibrate: z
    .array(z.tuple([z.number(), z.number()], { error: "a calibration point is a pair: [raw, true]." }))
    .min(2)
    .max(CALIBRATION_POINTS_MAX)
    .optional()
    .describe("Pairs of [raw, true] values, joined by straight lines."),
};

const chipBasics = {
  address: z.int().optional().describe("The I2C address, if it is not the chip's usual one."),
  measure: z
    .union([quantity, z.array(quantity).min(1)])
    .optional()
    .describe(measure),
  ...sensorBasics,
};

const sensorSchema = z.discriminatedUnion("driver", [
  z.strictObject({ driver: z.literal("sht30").describe("Temperature and humidity, on I2C."), ...chipBasics }),
  z.strictObject({ driver: z.literal("aht20").describe("Temperature and humidity, on I2C."), ...chipBasics }),
  z.strictObject({
    driver: z.literal("bme680").describe("Temperature, humidity and pressure, on I2C."),
    ...chipBasics,
  }),
  z.strictObject({ driver: z.literal("analog").describe("A voltage, read as 0 to 1."), pin, ...sensorBasics }),
  z.strictObject({
    driver: z.literal("switch").describe("A contact, read as 0 or 1."),
    pin,
    activeLow: activeLow.describe("It reads 1 when the pin is connected to ground."),
    every: sensorBasics.every,
    class: sensorBasics.class,
  }),
  z.strictObject({
    driver: z.literal("custom").describe("Your own code."),
    source: z.string().optional().describe("A TypeScript file that exports a function named read."),
    ...sensorBasics,
  }),
]);

const outputSchema = z.strictObject({
  driver: z.literal("relay").optional(),
  pin,
  activeLow: activeLow.describe("The relay closes when the pin is low."),
  floor: name.optional().describe("It runs only while this device holds that floor."),
  maxOn: time(INTERVAL_MS_MIN, 7 * DAY_MS)
    .optional()
    .describe("The longest run."),
  rest: time(0, 7 * DAY_MS)
    .optional()
    .describe("The least pause after a run."),
});

const settingValue = z.union([z.number(), z.boolean()]);
const settingSchema = z.union([
  settingValue,
  z.strictObject({
    default: settingValue.describe("A number, or true or false for a switch."),
    min: z.number().optional(),
    max: z.number().optional(),
    step: z.number().positive().optional().describe("The step of Home Assistant's control."),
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
      router: ipAddress.optional(),
      port: z.int().min(1).max(65535).optional(),
      peers: z.array(ipEndpoint).max(PEERS_MAX).optional().describe("Neighbours that a broadcast does not reach."),
      pins: z
        .strictObject({ sck: pin, mosi: pin, miso: pin, cs: pin, reset: pin.optional(), int: pin.optional() })
        .optional()
        .describe("For a module that is not part of the board."),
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
  subscriptions: z.array(name).min(1).optional().describe("Default: the one named after the fleet."),
  interval: interval.optional().describe("The wait between pulses while this device is the possessor."),
  join: z.enum(["auto", "invited"]).optional().describe("An invited device stays out until a member adds it."),
  i2c: z.strictObject({ sda: pin, scl: pin }).optional().describe("Instead of the board's I2C pins."),
  led: z
    .union([z.literal("none"), pin])
    .optional()
    .describe("The pin of a plain status LED, or none."),
  sensors: z.record(name, sensorSchema).default({}),
  outputs: z.record(name, outputSchema).default({}),
  settings: z
    .record(name, settingSchema)
    .default({})
    .describe("Numbers and switches that can change over the network."),
});

export const deviceSchema = z.strictObject({
  kind: name.optional().describe("The kind that it takes its other keys from."),
  ...kindSchema.shape,
});

export type DeviceEntry = z.output<typeof deviceSchema>;
export type SensorEntry = z.output<typeof sensorSchema>;
export type SettingEntry = z.output<typeof settingSchema>;
export type PinEntry = z.output<typeof pin>;
