// What Home Assistant takes in a discovery payload, as far as we use it. It is written from home-assistant/core:
// components/mqtt/schemas.py, each platform's file beside it, and components/sensor/const.py. Home Assistant drops an
// unknown key in silence, and these refuse it.
import { z } from "zod";

const text = z.string().min(1);
const topic = z.string().regex(/^[^#+\0]+$/);
const template = z.string().regex(/^\{\{ [^{}]+ \}\}$/);

const common = {
  name: text,
  unique_id: text,
  entity_category: z.enum(["config", "diagnostic"]).optional(),
  availability: z.array(z.strictObject({ topic, value_template: template })).min(1),
  availability_mode: z.enum(["all", "any", "latest"]),
  device: z.strictObject({
    identifiers: z.array(text).min(1),
    name: text,
    model: text.optional(),
    sw_version: text.optional(),
  }),
  origin: z.strictObject({ name: text, sw_version: text }),
};
const shown = { ...common, state_topic: topic, value_template: template };
const measured = { ...shown, entity_category: z.literal("diagnostic").optional() };
const changed = { ...shown, command_topic: topic };

const TOTALS = ["total", "total_increasing"];
/** By class: some of its units, and its state classes. */
const SENSOR_CLASSES = {
  moisture: [["%"], ["measurement"]],
  power: [["mW", "W", "kW", "MW"], ["measurement"]],
  water: [["L", "m³", "gal"], TOTALS],
  gas: [["L", "m³"], TOTALS],
  energy: [["Wh", "kWh"], TOTALS],
  distance: [
    ["mm", "cm", "m"],
    ["measurement", ...TOTALS],
  ],
};

function fitsClass({ device_class, unit_of_measurement, state_class }) {
  const [units = [], stateClasses] = SENSOR_CLASSES[device_class] ?? [];
  return device_class === undefined || (units.includes(unit_of_measurement) && stateClasses.includes(state_class));
}

export const DISCOVERY_SCHEMAS = {
  sensor: z
    .strictObject({
      ...measured,
      device_class: text.optional(),
      unit_of_measurement: text.optional(),
      state_class: z.enum(["measurement", ...TOTALS]),
    })
    .refine(fitsClass, "its class does not go with its unit or its state class"),
  binary_sensor: z.strictObject({
    ...measured,
    device_class: z.enum(["door", "motion"]).optional(),
    payload_on: text,
    payload_off: text,
  }),
  switch: z.strictObject({ ...changed, payload_on: text, payload_off: text, state_on: text, state_off: text }),
  number: z
    .strictObject({
      ...changed,
      min: z.number(),
      max: z.number(),
      step: z.number().min(0.001),
      mode: z.enum(["auto", "box", "slider"]),
      unit_of_measurement: text.optional(),
    })
    .refine(({ min, max }) => min < max, "max must be above min"),
  // It shows the state "none", in any case, as unknown.
  select: z.strictObject({ ...changed, options: z.array(text.regex(/^(?!none$)/i)).min(2) }),
  button: z.strictObject({ ...common, command_topic: topic }),
};
