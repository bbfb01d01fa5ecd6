import { networkInterfaces } from "node:os";
import type { Address } from "../protocol/base/platform.js";
import { toAddress } from "../base/address.js";

/**
 * The broadcast address of each LAN that this machine is on, at the fleet's port. A member that adds them as
 * neighbours finds the wired boards and other gateways there. A socket bound to one address hears no broadcast, and
 * keeps to that address's LAN.
 */
export function broadcastAddresses(listenHost: string, port: number, interfaces = networkInterfaces()): Address[] {
  const found = Object.values(interfaces)
    .flatMap((entries) => entries ?? [])
    .filter(({ family, internal }) => family === "IPv4" && !internal)
    .filter(({ address }) => listenHost === "0.0.0.0" || listenHost === address)
    .map(({ address, netmask }) => ({ ip: toAddress(address, 0) / 65536, hostBits: ~(toAddress(netmask, 0) / 65536) }))
    // A /31 or /32, as on a VPN, has no broadcast address.
    .filter(({ hostBits }) => hostBits >>> 0 > 1)
    .map(({ ip, hostBits }) => ((ip | hostBits) >>> 0) * 65536 + port);
  return [...new Set(found)];
}
