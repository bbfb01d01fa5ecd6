import { dhcpOptions, dhcpReply } from "../../../sim/links/dhcp.js";
import { BROADCAST_IP, BROADCAST_MAC } from "../../../sim/w5500/lan.js";
import { toAddress } from "../../../src/base/address.js";

export const ip = (dotted) => toAddress(dotted, 0) / 65536;
export { dhcpReply };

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

  take({ fromIp, toIp, toPort, payload }) {
    if (toPort !== 67 || !this.isUp) return;
    const options = dhcpOptions(payload);
    const mac = payload.toString("hex", 28, 34);
    if (!this.#macs.includes(mac)) this.#macs.push(mac);
    const given = this.firstIp + this.#macs.indexOf(mac);
    const clientIp = payload.readUInt32BE(12);
    const extending = toIp === BROADCAST_IP ? "rebind" : "renew";
    const kind = options[53] === 1 ? "discover" : clientIp ? extending : options[54] ? "request" : "confirm";
    this.requests.push({ kind, fromIp, atMs: this.world.nowMs });
    const type = kind === "discover" ? 2 : (clientIp || options[50]) === given ? 5 : 6;
    const reply = dhcpReply(payload, type, given, { 54: this.ip, 51: this.leaseS, 1: 0xffffff00, 3: this.ip });
    const to = clientIp && type !== 6 ? { toMac: mac, toIp: clientIp } : { toMac: BROADCAST_MAC, toIp: BROADCAST_IP };
    this.lan.send(this, { ...to, fromIp: this.ip, fromPort: 67, toPort: 68, payload: reply });
  }
}
