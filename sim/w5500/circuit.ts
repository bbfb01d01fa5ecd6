import type { W5500Pins } from "../../src/fleet/model.js";
import type { Circuit } from "../vm/peripherals.js";
import type { W5500 } from "./chip.js";

/** A chip on a board's SPI bus and pins. Each transfer must be one whole frame. */
export function w5500Circuit(chip: W5500, pins: W5500Pins): Pick<Circuit, "level" | "driven" | "spi"> {
  let isSelected = false;
  let transfers = 0;
  return {
    level: (gpio) => (gpio === pins.int && chip.isInterrupting() ? 0 : undefined),
    driven(gpio, isHigh) {
      if (gpio === pins.reset && !isHigh) chip.reset();
      if (gpio !== pins.cs) return;
      isSelected = !isHigh;
      if (isHigh) transfers = 0;
    },
    spi(written) {
      if (!isSelected) return () => Buffer.alloc(written.length);
      if (++transfers > 1) chip.faults.push("a frame in several transfers");
      return () => chip.exchange(written);
    },
  };
}
