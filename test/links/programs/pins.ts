// The W5500 of test/links/support/wired.js. Its interrupt pin is there if the board labels it.
import * as ds from "@devicescript/core";
import type { LinkStarter } from "../../../devs/link.js";
import type { W5500Settings } from "../../../devs/links/settings.js";
import { w5500 } from "../../../devs/links/w5500/w5500.js";

function pinOf(gpio: number): ds.IOPin | undefined {
  let pin: ds.IOPin | undefined;
  try {
    pin = ds.gpio(gpio);
  } catch {
    // The board does not label it.
  }
  return pin;
}

export function startModelledW5500(): LinkStarter<W5500Settings> {
  return w5500({ sck: ds.gpio(1), mosi: ds.gpio(2), miso: ds.gpio(3), cs: ds.gpio(4), rst: pinOf(5), int: pinOf(6) });
}
