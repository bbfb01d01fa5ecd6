import * as ds from "@devicescript/core";
import { avoidWrap, sleep } from "../../clock.js";

/** Jacdac commands share one throttle with relays and flash. */
const SIGNAL_EVERY_MS = 30000;
const RETRY_MS = 500;
/** What the runtime reports while it is not connected. */
const NO_SIGNAL = -128;
const SET_RSSI = 0x2101;

let signalDbm = NaN;

/** In dBm, or NaN. */
export function wifiSignal(): number {
  return signalDbm;
}

/** Gives the runtime the network, which it then joins and rejoins by itself, and follows the signal's strength. */
export async function runWifi(ssid: string, password: string): Promise<void> {
  const wifi = new ds.Wifi();
  let isAdded = false;
  for (;;) {
    try {
      await avoidWrap();
      if (wifi.isBound) {
        if (!isAdded) await wifi.addNetwork(ssid, password);
        isAdded = true;
        // Once its 32-bit clock has wrapped, the runtime answers from a cache until a write, which the radio ignores.
        await wifi.sendCommand(SET_RSSI, hex``);
        const rssi = await wifi.reading.read();
        signalDbm = rssi > NO_SIGNAL ? rssi : NaN;
      }
    } catch {
      signalDbm = NaN;
    }
    await sleep(signalDbm < 0 ? SIGNAL_EVERY_MS : isAdded ? SIGNAL_EVERY_MS / 6 : RETRY_MS);
  }
}
