import * as ds from "@devicescript/core";
import type { Platform } from "../../../src/protocol/base/platform.js";
import type { UdpSocket } from "./chip.js";
import { aim, configure, DHCP_SOCKET, look, openUdp, receive, transmit } from "./chip.js";
import { CLIENT_PORT, REQUEST_BYTES, SERVER_PORT, writeRequest } from "./dhcp-message.js";
import type { Dhcp } from "./dhcp.js";
import { nextRequest, Phase, takeReply } from "./dhcp.js";
import { hurry } from "./hurry.js";
import { BROADCAST_IP } from "./ipv4.js";

let socket: UdpSocket | undefined;

/** Takes in the replies that have come, and sends the request that is due. */
export async function stepDhcp(dhcp: Dhcp, mac: Buffer, platform: Platform): Promise<void> {
  if (socket && dhcp.tries > 0) {
    await look(socket);
    for (let reply = await receive(socket); reply; reply = await receive(socket))
      if (socket.sender - Math.floor(socket.sender / 65536) * 65536 === SERVER_PORT)
        takeReply(dhcp, mac, reply, ds.millis());
  }
  if (ds.millis() < dhcp.dueAtMs) return;
  const request = nextRequest(dhcp, ds.millis(), platform.random(4).getAt(0, "u32"));
  const message = Buffer.alloc(REQUEST_BYTES);
  writeRequest(message, mac, request);
  // Only a request that extends a lease may come from its address (RFC 2131, 4.1).
  await configure(mac, dhcp, request.clientIp);
  socket = await openUdp(DHCP_SOCKET, CLIENT_PORT);
  // A dead server's ARP timeout holds only this socket, and nothing waits for it.
  const isRenewing = dhcp.phase === Phase.Renewing;
  await aim(socket, isRenewing ? dhcp.server : BROADCAST_IP, SERVER_PORT, hex`ffffffffffff`, 0);
  await transmit(socket, [message], isRenewing);
  await configure(mac, dhcp, dhcp.ip);
  hurry();
}
