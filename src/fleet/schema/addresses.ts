import { isIPv4 } from "node:net";
import type { z } from "zod";
import type { Endpoint } from "../../base/address.js";
import { quote } from "../../base/words.js";
import { DEFAULT_PORT } from "../../protocol/tether/wire.js";
import { textAs } from "../../yaml/values.js";

export const DEFAULT_HTTP_PORT = 7480;

/** A board keeps each gateway's name in one stored setting. */
const HOST_LENGTH_MAX = 100;

/** `HOST` or `HOST:PORT`. To listen, port 0 lets the system choose. */
export function endpoint(defaultPort: number, lowestPort: 0 | 1 = 1): z.ZodType<Endpoint, string> {
  return textAs((text, refuse) => {
    const [, host = "", digits] = /^([\w.-]+)(?::(\d{1,5}))?$/.exec(text.trim().toLowerCase()) ?? [];
    const port = digits === undefined ? defaultPort : Number(digits);
    const isHost = host !== "" && host.length <= HOST_LENGTH_MAX && (isIPv4(host) || !/^[\d.]+$/.test(host));
    if (isHost && port >= lowestPort && port <= 65535) return { host, port };
    return refuse(
      `${quote(text)} is not an address. Write a host name or an IPv4 address, and a port if it is not ` +
        `${defaultPort}: pi.lan, 192.168.1.20:7500.`,
    );
  });
}

export const ipEndpoint = endpoint(DEFAULT_PORT).refine(({ host }) => isIPv4(host), {
  error: "a W5500 cannot look up names. Write an IPv4 address, as in 192.168.1.20.",
});

export const ipAddress = textAs((text, refuse) =>
  isIPv4(text) ? text : refuse(`${quote(text)} is not an IPv4 address. Write one such as 192.168.1.1.`),
);

/** An address with its prefix length, as in `192.168.1.20/24`. */
export const subnetAddress = textAs((text, refuse) => {
  const [, address = "", length] = /^([\d.]+)\s*\/\s*(\d+)$/.exec(text.trim()) ?? [];
  const bits = Number(length);
  if (!isIPv4(address) || bits < 1 || bits > 30)
    return refuse(`${quote(text)} is not an address with a prefix length. Write one such as 192.168.1.20/24.`);
  const mask = [24, 16, 8, 0].map((shift) => ((-1 << (32 - bits)) >>> shift) & 255).join(".");
  return { address, mask };
});

export const brokerUrl = textAs((text, refuse) => {
  // The text is never repeated: it may hold a password.
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url?.hostname || !["mqtt:", "mqtts:", "ws:", "wss:"].includes(url.protocol))
    return refuse("this is not a broker's address. Write mqtt://HOST, mqtts://HOST, ws://HOST or wss://HOST.");
  if (url.username || url.password)
    return refuse('the address holds credentials. Use "username" here, and "mqttPassword" in secrets.yaml.');
  return url.href;
});
