// Runs one link without the protocol. It logs what the link tells it and echoes datagrams, unless their first byte is
// an order: 255 sends the rest to the address that follows, 254 sets the keys, 253 stalls for that many seconds,
// 252 logs the signal, 251 sprays.
import { readSetting } from "@devicescript/settings";
import { BoardPlatform } from "../../../devs/board/platform.js";
import { breathe, sleep } from "../../../devs/clock.js";
import type { Link, LinkHost } from "../../../devs/link.js";
import type { TetherSettings, W5500Settings } from "../../../devs/links/settings.js";
import { startTether } from "../../../devs/links/tether/tether.js";
import { readAddress } from "../../../src/protocol/tether/wire.js";
import { startModelledW5500 } from "./pins.js";

function keysIn(bytes: Buffer): Buffer[] {
  return bytes.length > 32 ? [bytes.slice(0, 32), bytes.slice(32)] : [bytes];
}

/** Sends `order[1]` copies at once, each `order[2]` IP addresses beyond the last. */
function spray(from: number, order: Buffer): void {
  for (let i = 0; i < order[1]; i++) link.send(from + i * order[2] * 65536, order.slice());
}

let keys = keysIn(Buffer.from((await readSetting<string>("keys")) as string, "hex"));

const host: LinkHost = {
  name: (await readSetting<string>("name")) as string,
  platform: new BoardPlatform(undefined),
  keys: () => keys,
  receive: async (from, datagram) => {
    if (datagram[0] === 255) link.send(readAddress(datagram, 1), datagram.slice(7));
    else if (datagram[0] === 254) keys = keysIn(datagram.slice(1));
    else if (datagram[0] === 253) await sleep(datagram[1] * 1000);
    else if (datagram[0] === 251) spray(from, datagram);
    else if (datagram[0] === 252) console.log(`signal ${link.signal()}`);
    else link.send(from, datagram);
    await breathe();
  },
  addNeighbour: (address) =>
    console.log(`add ${Math.floor(address / 65536)}:${address - Math.floor(address / 65536) * 65536}`),
  removeNeighbour: (address) =>
    console.log(`remove ${Math.floor(address / 65536)}:${address - Math.floor(address / 65536) * 65536}`),
  linkChanged: () => console.log("up"),
  reportError: (text) => console.log(`error: ${text}`),
};

const tether = await readSetting<TetherSettings>("tether");
const link: Link = tether
  ? startTether(host, tether)
  : startModelledW5500()(host, (await readSetting<W5500Settings>("w5500")) as W5500Settings);
