import assert from "node:assert/strict";
import fc from "fast-check";
import { toAddress } from "../../src/base/address.js";
import { HostBytes } from "../../src/host/bytes.js";
import { hostPrimitives } from "../../src/host/cryptography.js";
import { sealRecord } from "../../src/protocol/tether/channel.js";
import { frameOf, FrameReader } from "../../src/protocol/tether/frames.js";
import { NodeBoard, virtualBoard } from "./support/node-board.js";
import { VirtualGateway } from "./support/virtual-tcp.js";
import { World } from "./support/world.js";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 4, numRuns: 300 });
const bytes = (minLength, maxLength) => fc.uint8Array({ minLength, maxLength, size: "max" }).map(HostBytes.copyOf);
const framed = (content) => Buffer.from(frameOf(hostPrimitives, HostBytes.copyOf(content)));

/** Noise, and frames of the right step and length with noise inside, which get past the first checks. */
const shapes = [
  [1, 21],
  [2, 16],
  [3, 37],
  [3, 74],
  [4, 10],
  [5, 1],
];
const noise = fc.array(
  fc.oneof(
    bytes(1, 100),
    bytes(1, 80).map(framed),
    ...shapes.map(([step, length]) =>
      bytes(length, length).map((body) => framed(Buffer.of(step, 1, ...body.slice(1)))),
    ),
  ),
  { minLength: 1, maxLength: 4 },
);

function admittedBoard() {
  const world = new World();
  const gateway = new VirtualGateway(world);
  const board = virtualBoard(gateway, "a");
  world.run(20);
  return { world, gateway, board };
}

describe("tether parsers", () => {
  it("find the same frames however the stream is cut", () => {
    check(
      fc.array(bytes(1, 1217), { maxLength: 5 }),
      fc.array(fc.integer({ min: 1, max: 1500 }), { minLength: 1 }),
      (contents, sizes) => {
        const stream = Buffer.concat(contents.map(framed));
        const reader = new FrameReader();
        const found = [];
        for (let at = 0, i = 0; at < stream.length; at += sizes[i++ % sizes.length]) {
          reader.push(HostBytes.copyOf(stream.subarray(at, at + sizes[i % sizes.length])));
          for (let content; (content = reader.next(hostPrimitives, 1217));) found.push(content);
        }
        assert.deepEqual(found, contents);
      },
    );
  });

  it("give a stranger no seat, no port and no more than a challenge and a refusal", () => {
    check(noise, (segments) => {
      const { world, gateway, board } = admittedBoard();
      const peer = {
        heardBytes: 0,
        data: (data) => (peer.heardBytes += data.length),
        closed: () => (peer.isClosed = true),
      };
      const end = gateway.connect(peer);
      for (const segment of segments) end.write(segment);
      world.run(4200);
      assert.deepEqual([gateway.ports.length, gateway.received, peer.isClosed, board.isClosed], [1, [], true, false]);
      assert.ok(peer.heardBytes <= 23);
    });
  });

  it("let no gateway without the key admit a board or hand it anything", () => {
    check(noise, (segments) => {
      const board = Object.assign(new NodeBoard("a", () => 0), { write() {} });
      for (const segment of segments) board.data(segment);
      assert.deepEqual([board.client.channel, board.received, board.neighbours], [undefined, [], []]);
    });
  });

  it("forward nothing from a record with any bit changed", () => {
    check(bytes(1, 200), fc.nat(), (datagram, bit) => {
      const { world, gateway, board } = admittedBoard();
      board.write = (frame) => {
        frame[(bit >> 3) % frame.length] ^= 1 << (bit & 7);
        board.end.write(frame);
      };
      board.send(board.neighbours[0], datagram);
      world.until("the connection's end", () => board.isClosed, 4200);
      assert.deepEqual([gateway.received, gateway.udp], [[], []]);
    });
  });

  it("survive any record from a holder of the key, and still forward only within the fleet", () => {
    const wired = toAddress("10.0.0.9", 7401);
    const record = fc.oneof(
      bytes(1, 1300),
      fc.tuple(fc.nat(5), bytes(0, 1210)).map(([kind, body]) => HostBytes.copyOf(Buffer.of(kind, 0, 0, ...body))),
    );
    check(fc.array(record, { maxLength: 4 }), (records) => {
      const { world, gateway, board } = admittedBoard();
      gateway.outsiders = [wired];
      const witness = virtualBoard(gateway, "b");
      world.run(100);
      for (const each of records) board.write(Buffer.from(sealRecord(hostPrimitives, board.client.channel, each)));
      witness.send(wired, "unharmed");
      world.run(20);
      assert.deepEqual(
        gateway.udp.map(({ to }) => to),
        [wired],
      );
    });
  });
});
