// A tether's stream in both directions, from the first byte of admission on.
import { virtualBoard } from "../../links/support/node-board.js";
import { VirtualGateway } from "../../links/support/virtual-tcp.js";
import { World } from "../../links/support/world.js";
import { hostPrimitives } from "../../../src/host/cryptography.js";
import { HostBytes } from "../../../src/host/bytes.js";
import { Edits, editSeeds } from "../edits.js";

export const seeds = () => editSeeds(0, 1, 2, 3, 5, 8, 12, 20);

export function fuzz(data) {
  const world = new World();
  const gateway = new VirtualGateway(world);
  const edits = new Edits(data);
  const { seal } = hostPrimitives;
  const connect = gateway.connect.bind(gateway);
  // Both the bytes on the wire, and the records within their seals.
  hostPrimitives.seal = (key, nonce, record) => seal(key, nonce, HostBytes.copyOf(edits.apply(record)));
  gateway.connect = (peer) => {
    const end = connect({ data: (bytes) => peer.data(edits.apply(bytes)), closed: () => peer.closed() });
    return { ...end, write: (bytes) => end.write(edits.apply(bytes)) };
  };
  try {
    const boards = ["a", "b"].map((name) => virtualBoard(gateway, name));
    for (let i = 0; i < 4; i++) {
      world.run(600);
      for (const board of boards) for (const to of board.neighbours.slice(0, 2)) board.send(to, "a datagram");
    }
  } finally {
    hostPrimitives.seal = seal;
  }
}
