/** With each one's unit, and its class in Home Assistant. */
export const QUANTITIES = {
  temperature: { unit: "°C", deviceClass: "temperature" },
  humidity: { unit: "%", deviceClass: "humidity" },
  pressure: { unit: "hPa", deviceClass: "atmospheric_pressure" },
  co2: { unit: "ppm", deviceClass: "carbon_dioxide" },
  illuminance: { unit: "lx", deviceClass: "illuminance" },
  voltage: { unit: "V", deviceClass: "voltage" },
  current: { unit: "A", deviceClass: "current" },
  power: { unit: "W", deviceClass: "power" },
  distance: { unit: "cm", deviceClass: "distance" },
};
export type Quantity = keyof typeof QUANTITIES;

export interface I2cChip {
  /** The first is the usual one. */
  addresses: number[];
  quantities: Quantity[];
}

const chip = (addresses: number[], ...quantities: Quantity[]): I2cChip => ({ addresses, quantities });
const from = (first: number, length: number): number[] => Array.from({ length }, (_, i) => first + i);

export const I2C_CHIPS = {
  sht30: chip([0x44, 0x45], "temperature", "humidity"),
  sht4x: chip([0x44, 0x45, 0x46], "temperature", "humidity"),
  aht20: chip([0x38], "temperature", "humidity"),
  bme280: chip([0x76, 0x77], "temperature", "humidity", "pressure"),
  bmp280: chip([0x76, 0x77], "temperature", "pressure"),
  bme680: chip([0x76, 0x77], "temperature", "humidity", "pressure"),
  scd4x: chip([0x62], "co2", "temperature", "humidity"),
  bh1750: chip([0x23, 0x5c], "illuminance"),
  ads1115: chip(from(0x48, 4), "voltage"),
  ina219: chip(from(0x40, 16), "voltage", "current", "power"),
  // The address is its DS2484 bridge's.
  ds18b20: chip([0x18], "temperature"),
  rcwl9620: chip([0x57], "distance"),
};
export type I2cDriver = keyof typeof I2C_CHIPS;

/** In volts, by the amplifier's setting. */
export const ADS1115_SCALES = [6.144, 4.096, 2.048, 1.024, 0.512, 0.256];

/** 1-Wire's. Over bytes that end in their own CRC it gives 0. */
export function oneWireCrc(bytes: Iterable<number>): number {
  let crc = 0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >> 1) ^ 0x8c : crc >> 1;
  }
  return crc;
}
