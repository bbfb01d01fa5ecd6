import { randomBuffer } from "@devicescript/crypto";
import { DATAGRAM_BYTES_MAX } from "../../../src/protocol/base/limits.js";
import type { Bus } from "./chip.js";
import { command, Command, DHCP_SOCKET, openUdp, receive, transmit } from "./chip.js";
import type { Request } from "./dhcp-message.js";
import { CLIENT_PORT, REQUEST_BYTES, SERVER_PORT, writeRequest } from "./dhcp-message.js";
import type { Dhcp } from "./dhcp.js";
import { nextRequest, Phase, takeReply } from "./dhcp.js";
import { BROADCAST_IP } from "./ipv4.js";

/** Takes in one reply, and gives the request that is due, if any. That may end the lease, so apply it before sending. */
export async function stepDhcp(bus: Bus, dhcp: Dhcp, mac: Buffer, nowMs: number): Promise<Request | undefined> {
  if (dhcp.phase !== Phase.Bound) {
    const received = await receive(bus, DHCP_SOCKET, DATAGRAM_BYTES_MAX);
    if (received && received.port === SERVER_PORT) takeReply(dhcp, mac, received.payload, nowMs);
    if ((dhcp.phase as Phase) === Phase.Bound) await command(bus, DHCP_SOCKET, Command.Close);
  }
  return nowMs >= dhcp.dueAtMs ? nextRequest(dhcp, nowMs, randomBuffer(4).getAt(0, "u32")) : undefined;
}

/** It does not wait: a dead server's ARP timeout holds only DHCP's own socket. */
export async function sendRequest(bus: Bus, dhcp: Dhcp, mac: Buffer, request: Request): Promise<void> {
  const message = Buffer.alloc(REQUEST_BYTES);
  writeRequest(message, mac, request);
  await openUdp(bus, DHCP_SOCKET, CLIENT_PORT);
  const ip = dhcp.phase === Phase.Renewing ? dhcp.server : BROADCAST_IP;
  await transmit(bus, DHCP_SOCKET, ip * 65536 + SERVER_PORT, [message]);
}
