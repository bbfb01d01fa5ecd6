import type { ChipSource, FleetSensor, I2cDriver } from "../../src/fleet/model.js";
import { bme280, bmp280 } from "./bosch.js";
import { ads1115, bh1750, ina219, rcwl9620 } from "./converters.js";
import type { ChipModel, Senses } from "./model.js";
import { ds18b20 } from "./one-wire.js";
import { aht20, scd4x, sht30, sht4x } from "./sensirion.js";

/** Each gets the fleet file's readings of that chip. The BME680 has none: a Jacdac module stands in for it. */
export const MODELS: Partial<Record<I2cDriver, (senses: Senses, readings: ChipSource[]) => ChipModel>> = {
  sht30,
  sht4x,
  aht20,
  scd4x,
  bmp280,
  bme280,
  bh1750,
  ads1115,
  rcwl9620,
  ina219: (senses, [{ shunt }]) => ina219(senses, shunt),
  ds18b20: (senses, readings) =>
    ds18b20(
      senses,
      readings.map(({ input = "" }) => input),
    ),
};

/** What a chip senses until a scenario says otherwise. */
export const MILD = {
  temperature: 20,
  humidity: 50,
  pressure: 1013,
  co2: 420,
  illuminance: 300,
  voltage: 12,
  current: 0.5,
  power: 6,
  distance: 100,
};

/** As calibrated. */
export function firstValueOf(sensor: FleetSensor): number {
  const [least, most] = sensor.range ?? [-Infinity, Infinity];
  const value = usualValueOf(sensor);
  return value >= least && value <= most ? value : (least + most) / 2;
}

function usualValueOf(sensor: FleetSensor): number {
  const { calibrate, driver } = sensor;
  const isWeather = "quantity" in sensor && ["temperature", "humidity", "pressure"].includes(sensor.quantity);
  if (calibrate.length > 0 && !isWeather) return (calibrate[0][1] + calibrate[calibrate.length - 1][1]) / 2;
  if ("quantity" in sensor) return sensor.fullScale ? sensor.fullScale / 4 : MILD[sensor.quantity];
  return sensor.binary || driver === "counter" ? 0 : 0.5;
}
