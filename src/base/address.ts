import { lookup } from "node:dns/promises";
import { isIPv4 } from "node:net";
import type { Address } from "../protocol/base/platform.js";
import { InputError } from "./errors.js";
import { quote } from "./words.js";

const PORTS = 65536;

export interface Endpoint {
  host: string;
  port: number;
}

/** Reads `HOST:PORT`. `place` says where the text came from. Port 0 is for listening: the system picks one. */
export function parseEndpoint(text: string, place: string, lowestPort: 0 | 1 = 1): Endpoint {
  const match = /^([\w.-]+):(\d{1,5})$/.exec(text.trim());
  const port = Number(match?.[2]);
  const isBadNumber = match !== null && /^[\d.]+$/.test(match[1]) && !isIPv4(match[1]);
  if (!match || isBadNumber || port < lowestPort || port >= PORTS)
    throw new InputError(
      `${place}: ${quote(text)} is not an address. ` +
        `Write a host name or IPv4 address and a port from ${lowestPort} to 65535, as in 192.168.1.20:7400`,
    );
  return { host: match[1], port };
}

export function formatEndpoint({ host, port }: Endpoint): string {
  return `${host}:${port}`;
}

/** The protocol's number for an IPv4 address and a port. */
export function toAddress(ip: string, port: number): Address {
  return ip.split(".").reduce((sum, part) => sum * 256 + Number(part), 0) * PORTS + port;
}

export function fromAddress(address: Address): Endpoint {
  const ip = Math.floor(address / PORTS);
  return { host: `${ip >>> 24}.${(ip >>> 16) & 255}.${(ip >>> 8) & 255}.${ip & 255}`, port: address % PORTS };
}

export async function resolveEndpoint({ host, port }: Endpoint): Promise<Address> {
  return toAddress(isIPv4(host) ? host : (await lookup(host, { family: 4 })).address, port);
}

export function isLoopback(host: string): boolean {
  const name = host.toLowerCase().replace(/^\[(.*)\]$/, "$1");
  return name === "localhost" || name === "::1" || (isIPv4(name) && name.startsWith("127."));
}
