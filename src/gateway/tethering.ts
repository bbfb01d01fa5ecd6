import type { Endpoint } from "../base/address.js";
import type { HostDevice } from "../host/host-device.js";
import type { Evidence } from "./census/evidence.js";
import { TetherServer } from "./tether/server.js";
import type { Boards } from "./updates/boards.js";

/** Opens the tether server, and joins it to the gateway's own member and to that member's keys. */
export async function openTether(
  host: HostDevice,
  endpoint: Endpoint,
  evidence: Evidence,
  boards: Boards,
): Promise<TetherServer> {
  const tether = await TetherServer.open(endpoint, {
    keys: host.keys,
    intervalMs: Math.min(...host.subscriptions.map(({ member }) => member.intervalMs)),
    memberPort: host.link.endpoint.port,
    toMember: (from, datagram) => host.runner.receive(from, datagram),
    fleetAddresses: () => host.device.synapses.table.filter(({ peerId }) => peerId !== 0).map(({ address }) => address),
    onRefused: (refusal) => evidence.noteRefusal(refusal),
    isShunned: (name) => boards.isShunned(name),
    takeOther: (socket, first) => boards.take(socket, first),
  });
  host.divert = (to, datagram) => tether.send(to, datagram);
  // After the protocol's turn: closing a tether must not come between a step and its answer.
  host.on("keys", () => setImmediate(() => tether.setKeys(host.keys)));
  tether.setKeys(host.keys);
  return tether;
}
