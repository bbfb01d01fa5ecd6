import { BROADCAST_IP, BROADCAST_MAC } from "../../../sim/w5500/lan.js";
import { toAddress } from "../../../src/base/address.js";

export const ip = (dotted) => toAddress(dotted, 0) / 65536;
const word = (value) => [value >>> 24, (value >>> 16) & 255, (value >>> 8) & 255, value & 255];

/** A server's reply to `request`. Options are 32-bit values by their code. */
export function dhcpReply(request, type, yourIp, options) {
  const head = Buffer.from(request.subarray(0, 240));
  head[0] = 2;
  head.writeUInt32BE(yourIp, 16);
  const rest = Object.entries(options).flatMap(([code, value]) => [Number(code), 4, ...word(value)]);
  return Buffer.concat([head, Buffer.of(53, 1, type, ...rest, 255)]);
}

function optionsOf(message) {
  const options = {};
  for (let at = 240; message[at] !== 255; at += 2 + message[at + 1])
    options[message[at]] = message.readUIntBE(at + 2, message[at + 1]);
  return options;
}

/** A DHCP server on a virtual LAN that tests can make fail. It gives the nth MAC the address `firstIp + n`. */
export class DhcpServer {
  isUp = true;
  leaseS = 3600;
  requests = [];
  #macs = [];

  constructor(world, lan, address, firstIp) {
    Object.assign(this, { world, lan, ip: ip(address), firstIp: ip(firstIp) });
    lan.stations.add(this);
  }

  mac() {
    return `0200${this.ip.toString(16).padStart(8, "0")}`;
  }

  answers(address) {
    return this.isUp && address === this.ip;
  }

  take({ toIp, toPort, payload }) {
    if (toPort !== 67 || !this.isUp) return;
    const options = optionsOf(payload);
    const mac = payload.toString("hex", 28, 34);
    if (!this.#macs.includes(mac)) this.#macs.push(mac);
    const given = this.firstIp + this.#macs.indexOf(mac);
    const clientIp = payload.readUInt32BE(12);
    const extending = toIp === BROADCAST_IP ? "rebind" : "renew";
    const kind = options[53] === 1 ? "discover" : clientIp ? extending : options[54] ? "request" : "confirm";
    this.requests.push({ kind, atMs: this.world.nowMs });
    const type = kind === "discover" ? 2 : (clientIp || options[50]) === given ? 5 : 6;
    const reply = dhcpReply(payload, type, given, { 54: this.ip, 51: this.leaseS, 1: 0xffffff00, 3: this.ip });
    const to = clientIp && type !== 6 ? { toMac: mac, toIp: clientIp } : { toMac: BROADCAST_MAC, toIp: BROADCAST_IP };
    this.lan.send(this, { ...to, fromIp: this.ip, fromPort: 67, toPort: 68, payload: reply });
  }
}
