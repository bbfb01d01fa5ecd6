import { loadCompiler } from "../toolchain/compiler.js";
import { CHIPS } from "../fleet/hardware/chips.js";
import type { FleetDevice } from "../fleet/model.js";
import { busOf, mayUseWifi } from "../toolchain/program-names.js";

interface ConfigWriter {
  jsonToDcfg(config: object): object;
  serializeDcfg(entries: object): Uint8Array;
}

/** Jacdac reserves ids that start with 3 for products that are in no catalogue of its own. */
const PRODUCT_ID = 0x3a5e0100;

/** The runtime gives a program only the pins that have a label. */
export function labelledPins({ board, link }: FleetDevice): Record<string, number> {
  const pins = { ...board.pins };
  const unlabelled = [
    ...Object.values(board.i2c ?? {}),
    ...Object.values(link.type === "w5500" ? link.pins : {}),
    ...board.presets.map(({ pin }) => pin),
    board.i2cPower,
  ].filter((pin): pin is number => pin !== undefined && !Object.values(pins).includes(pin));
  for (const pin of unlabelled) pins[`GPIO${pin}`] = pin;
  return pins;
}

/** The first ESP32 has no source of noise for its random numbers but the radio. The later chips have an oscillator. */
function isRadioOff({ link, board, program }: FleetDevice): boolean {
  return link.type === "w5500" && board.chip !== "esp32" && !(program && mayUseWifi(program));
}

/**
 * The configuration that the runtime reads at power-on. A program's `configureHardware` would come too late for the
 * status LED, and writing it here lets one bare runtime serve every board with that chip.
 */
export function boardConfigOf(device: FleetDevice, isOverAir = false): Uint8Array {
  const { board, led } = device;
  const i2c = busOf(device);
  const { logPin } = CHIPS[board.chip];
  const pins = labelledPins(device);
  const labelOf = (pin: number): string | undefined => Object.keys(pins).find((label) => pins[label] === pin);

  const { jsonToDcfg, serializeDcfg } = loadCompiler() as unknown as ConfigWriter;
  return serializeDcfg(
    jsonToDcfg({
      devName: board.title,
      archId: board.chip,
      productId: PRODUCT_ID,
      // Otherwise the runtime starts drivers of its own for the chips that it finds.
      scanI2C: false,
      // The runtime then starts no Wi-Fi. With no network to join, it would scan and stall every 10 s.
      ...(!isOverAir && isRadioOff(device) && { devNetwork: true }),
      pins,
      sPin: Object.fromEntries(board.presets.map(({ pin, level }) => [labelOf(pin), level])),
      log: logPin === undefined ? {} : { pinTX: logPin },
      led: led ? { ...led, isMono: led.type === 0 } : {},
      i2c: i2c ? { pinSDA: i2c.sda, pinSCL: i2c.scl } : {},
    }),
  );
}
