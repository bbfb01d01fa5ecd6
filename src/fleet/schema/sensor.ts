import { z } from "zod";
import { quote } from "../../base/words.js";
import { INTERVAL_MS_MAX, INTERVAL_MS_MIN } from "../../protocol/base/limits.js";
import { textAs, time } from "../../yaml/values.js";
import { ADS1115_SCALES, oneWireCrc, QUANTITIES, type Quantity } from "../hardware/sensors.js";

const CALIBRATION_POINTS_MAX = 8;
const DS18B20_FAMILY = 0x28;

export const pin = z.union([z.int().min(0), z.string()]).describe("A GPIO number, or a label printed on the board.");
export const unit = z.string().max(16).describe("The unit that is shown beside the value.");
export const activeLow = z.boolean().default(false);
const quantity = z.enum(Object.keys(QUANTITIES) as Quantity[]);
const measure = "What to share. One quantity keeps the sensor's name; several are named SENSOR.QUANTITY.";

/** In the order of the wire. ESPHome writes it the other way round. */
const probeId = textAs((text, refuse) => {
  const digits = text.replace(/^0x|[\s:-]/gi, "");
  const bytes = /^[0-9a-f]{16}$/i.test(digits) ? [...Buffer.from(digits, "hex")] : [];
  const rom = [bytes, bytes.toReversed()].find((one) => one[0] === DS18B20_FAMILY && oneWireCrc(one) === 0);
  if (rom) return Buffer.from(rom).toString("hex");
  return refuse(`${quote(text)} is not a DS18B20's id. A board with one probe and no "id" prints it on its console.`);
});

const basics = {
  every: time(INTERVAL_MS_MIN, INTERVAL_MS_MAX).optional().describe("The read period. Default: the interval."),
  unit: unit.optional(),
  class: z.string().optional().describe("Home Assistant's device class, such as moisture or door."),
  calibrate: z
    .array(z.tuple([z.number(), z.number()], { error: "a calibration point is a pair: [raw, true]." }))
    .min(2)
    .max(CALIBRATION_POINTS_MAX)
    .optional()
    .describe("Pairs of [raw, true] values, joined by straight lines."),
  range: z
    .tuple([z.number(), z.number()], { error: "a range is a pair: [least, most]." })
    .optional()
    .describe("[least, most], after calibration. A value outside it is a fault."),
};

const chipBasics = {
  address: z.int().optional().describe("The I2C address, if it is not the chip's usual one."),
  measure: z
    .union([quantity, z.array(quantity).min(1)])
    .optional()
    .describe(measure),
  ...basics,
};

const driver = <Name extends string>(name: Name, what: string): z.ZodLiteral<Name> => z.literal(name).describe(what);

export const sensorSchema = z.discriminatedUnion("driver", [
  z.strictObject({ driver: driver("sht30", "Temperature and humidity, on I2C."), ...chipBasics }),
  z.strictObject({ driver: driver("sht4x", "Temperature and humidity, on I2C."), ...chipBasics }),
  z.strictObject({ driver: driver("aht20", "Temperature and humidity, on I2C."), ...chipBasics }),
  z.strictObject({ driver: driver("bme280", "Temperature, humidity and pressure, on I2C."), ...chipBasics }),
  z.strictObject({ driver: driver("bmp280", "Temperature and pressure, on I2C."), ...chipBasics }),
  z.strictObject({ driver: driver("bme680", "Temperature, humidity and pressure, on I2C."), ...chipBasics }),
  z.strictObject({ driver: driver("scd4x", "CO2, temperature and humidity, on I2C."), ...chipBasics }),
  z.strictObject({ driver: driver("bh1750", "Illuminance, on I2C."), ...chipBasics }),
  z.strictObject({ driver: driver("rcwl9620", "Distance by ultrasound, on I2C."), ...chipBasics }),
  z.strictObject({
    driver: driver("ads1115", "One of four voltages, on I2C."),
    channel: z.int().min(0).max(3).default(0).describe("The input, which is measured against ground."),
    fullScale: z.literal(ADS1115_SCALES).default(4.096).describe("The most volts that it reads."),
    ...chipBasics,
  }),
  z.strictObject({
    driver: driver("ina219", "Direct voltage, current and power, on I2C."),
    shunt: z.number().positive().default(0.1).describe("The shunt's resistance in ohms."),
    ...chipBasics,
  }),
  z.strictObject({
    driver: driver("ds18b20", "Temperature, through a DS2484 bridge on I2C."),
    id: probeId.optional().describe("The probe's 16 hex digits. The only probe needs none."),
    ...chipBasics,
  }),
  z.strictObject({ driver: driver("analog", "A voltage, read as 0 to 1."), pin, ...basics }),
  z.strictObject({
    driver: driver("switch", "A contact, read as 0 or 1."),
    pin,
    activeLow: activeLow.describe("The pin is connected to ground for a reading of 1, or a pulse."),
    latch: z.boolean().optional().describe("It reads 1 until every member has had that reading."),
    every: basics.every,
    class: basics.class,
  }),
  z.strictObject({
    driver: driver("counter", "A total of pulses, which outlasts restarts."),
    pin,
    activeLow: activeLow.describe("A pulse connects the pin to ground."),
    each: z.number().positive().default(1).describe("What one pulse adds."),
    every: basics.every,
    unit: basics.unit,
    class: basics.class,
  }),
  z.strictObject({
    driver: driver("custom", "Your own code."),
    source: z.string().optional().describe("A TypeScript file that exports a function named read."),
    ...basics,
  }),
]);

export type SensorEntry = z.output<typeof sensorSchema>;
