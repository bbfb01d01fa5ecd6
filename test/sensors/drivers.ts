// Measures with the driver that the setting "driver" names, and logs each result.
import { readSetting } from "@devicescript/settings";
import { sleep } from "../../devs/clock.js";
import type { Chip } from "../../devs/sensors/chip.js";
import { measure } from "../../devs/sensors/chip.js";
import { ads1115 } from "../../devs/sensors/chips/ads1115.js";
import { aht20 } from "../../devs/sensors/chips/aht20.js";
import { bh1750 } from "../../devs/sensors/chips/bh1750.js";
import { bme280, bmp280 } from "../../devs/sensors/chips/bmp280.js";
import { ds18b20 } from "../../devs/sensors/chips/ds18b20.js";
import { ina219 } from "../../devs/sensors/chips/ina219.js";
import { rcwl9620 } from "../../devs/sensors/chips/rcwl9620.js";
import { scd4x } from "../../devs/sensors/chips/scd4x.js";
import { sht30 } from "../../devs/sensors/chips/sht30.js";
import { sht4x } from "../../devs/sensors/chips/sht4x.js";

const CHIPS: Record<string, Chip> = {
  sht30: sht30(),
  sht4x: sht4x(0x44),
  aht20: aht20(),
  bmp280: bmp280(0x76),
  bme280: bme280(0x76),
  scd4x: scd4x(),
  bh1750: bh1750(0x23),
  ads1115: ads1115(0x48, [
    { channel: 0, gain: 1, fullScale: 4.096 },
    { channel: 3, gain: 5, fullScale: 0.256 },
  ]),
  ina219: ina219(0x40, 0.002),
  ds18b20: ds18b20([""]),
  probes: ds18b20(["280102030405069e", "28ff641e0f000034"]),
  rcwl9620: rcwl9620(),
};

const chip = CHIPS[(await readSetting("driver")) as string];
for (;;) {
  try {
    const values = await measure(chip);
    console.log(`read ${JSON.stringify(values)}`);
  } catch (error) {
    console.log(`fault ${(error as Error).message}`);
  }
  await sleep(1000);
}
