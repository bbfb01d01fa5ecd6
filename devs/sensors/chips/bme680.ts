// DeviceScript's own driver, without the Jacdac servers that its `start` function puts in front of it. Behind a server,
// a read that throws ends the program. The package does not export the class; Systole's compile step does.
import { BME680Driver } from "@devicescript/drivers";
import { check, transferTwice } from "../bus.js";
import type { Chip, Driver, Measurement } from "../chip.js";
import { chipOf } from "../chip.js";

const CHIP_ID = 0x61;

class Bme680 implements Driver {
  private readonly stock: Required<Driver>;

  constructor(private readonly address: 0x76 | 0x77) {
    this.stock = new BME680Driver(address) as unknown as Required<Driver>;
  }

  async initDriver(): Promise<void> {
    await this.stock.initDriver();
  }

  /** It has no checksum. So its values must be ones that it can measure, and the bus must still bring its id. */
  async readData(): Promise<Measurement> {
    const data = await this.stock.readData();
    check((await transferTwice(this.address, hex`d0`, 1))[0] === CHIP_ID);
    check(data.temperature >= -41 && data.temperature <= 86 && data.pressure >= 290 && data.pressure <= 1110);
    return data;
  }
}

export function bme680(address?: 0x76 | 0x77): Chip {
  return chipOf(new Bme680(address || 0x76));
}
