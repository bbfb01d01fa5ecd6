import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { BOARDS_MAX } from "../../src/gateway/tether/hub.js";
import { VISITORS_MAX } from "../../src/gateway/tether/lobby.js";
import { neighboursOf } from "../../src/gateway/tether/neighbours.js";
import { TetherServer } from "../../src/gateway/tether/server.js";
import { toAddress } from "../../src/base/address.js";
import { hostPrimitives } from "../../src/host/cryptography.js";
import { idOf } from "../../src/protocol/base/context.js";
import { until } from "../support/until.js";
import { loopbackBoard, virtualBoard } from "./support/node-board.js";
import { VirtualGateway } from "./support/virtual-tcp.js";
import { KEY, OTHER_KEY, World } from "./support/world.js";

const WIRED = toAddress("10.0.0.9", 7401);

describe("the tether server", () => {
  let world, gateway;
  beforeEach(() => {
    world = new World();
    gateway = new VirtualGateway(world);
  });

  function join(name, options) {
    const board = virtualBoard(gateway, name, options);
    world.run(20);
    return board;
  }

  function stranger(ip) {
    const peer = { heard: [], data: (bytes) => peer.heard.push(bytes), closed: () => (peer.isClosed = true) };
    return Object.assign(peer, gateway.connect(peer, ip));
  }

  const reasons = () => gateway.refusals.map(({ reason }) => reason);

  it("passes datagrams between boards and its own member without a socket", () => {
    const [a, b] = [join("a"), join("b")];
    a.send(gateway.board("b").address, "to b");
    a.send(a.neighbours[0], "to the member");
    assert.equal(gateway.hub.send(gateway.board("a").address, Buffer.from("to a")), true);
    assert.equal(gateway.hub.send(WIRED, Buffer.from("not local")), false);
    world.run(20);
    assert.deepEqual(b.received, [{ from: gateway.board("a").address, text: "to b" }]);
    assert.deepEqual(a.received, [{ from: a.neighbours[0], text: "to a" }]);
    assert.deepEqual(gateway.received, [{ from: gateway.board("a").address, datagram: Buffer.from("to the member") }]);
    assert.deepEqual(gateway.udp, []);
  });

  it("forwards UDP only to and from addresses at which its member has a synapse", () => {
    gateway.outsiders = [WIRED];
    world.run(100);
    const board = join("a");
    const others = [WIRED + 1, toAddress("10.0.0.10", 7401), toAddress("255.255.255.255", 7401)];
    for (const address of [...others, WIRED]) {
      board.send(address, "out");
      gateway.ports[0].receive(address, Buffer.from("in"));
    }
    world.run(20);
    assert.deepEqual(
      gateway.udp.map(({ to }) => to),
      [WIRED],
    );
    assert.deepEqual(board.received, [{ from: WIRED, text: "in" }]);
    assert.equal(gateway.board("a").blocked, 6);

    gateway.outsiders = [];
    world.run(61_000);
    board.send(WIRED, "too late");
    world.run(20);
    assert.equal(gateway.udp.length, 1);
    assert.ok(!board.neighbours.includes(WIRED));
  });

  it("knows its member by its real address too", () => {
    join("a").send(toAddress("10.0.0.1", 7401), "hello");
    world.run(20);
    assert.equal(gateway.received.length, 1);
  });

  it("says which board has another key, and opens no port for it", () => {
    const board = join("pump-2", { keys: [OTHER_KEY], ip: "10.0.0.7" });
    const { reason, ip, deviceId } = gateway.refusals[0];
    assert.deepEqual([reason, ip, deviceId], ["wrong-key", "10.0.0.7", idOf(hostPrimitives, "pump-2")]);
    assert.ok(board.isClosed);
    assert.deepEqual([gateway.ports, gateway.hub.boards()], [[], []]);
  });

  it("admits either key during a change, and afterwards the old one opens nothing", () => {
    gateway.hub.setKeys([OTHER_KEY, KEY]);
    const boards = [join("old"), join("new", { keys: [OTHER_KEY] }), join("both", { keys: [KEY, OTHER_KEY] })];
    assert.equal(gateway.hub.boards().length, 3);
    gateway.hub.setKeys([OTHER_KEY]);
    join("late");
    assert.deepEqual(
      boards.map((board) => board.isClosed),
      [true, false, false],
    );
    assert.deepEqual(reasons(), ["wrong-key"]);
  });

  it("gains a replayed connection nothing, and disturbs no session for it", () => {
    const board = join("a");
    board.send(board.neighbours[0], "once");
    stranger().write(Buffer.concat(board.written));
    world.run(20);
    assert.deepEqual([gateway.received.length, reasons(), board.isClosed], [1, ["wrong-key"], false]);
  });

  it("ends a connection in which a record is repeated, or reflected", () => {
    const repeater = join("a");
    repeater.send(repeater.neighbours[0], "once");
    repeater.end.write(repeater.written.at(-1));
    const mirror = join("b");
    mirror.data = (bytes) => mirror.end.write(bytes);
    gateway.hub.send(gateway.board("b").address, Buffer.from("mirrored"));
    world.run(20);
    assert.deepEqual([gateway.received.length, repeater.isClosed, mirror.isClosed], [1, true, true]);
  });

  it("keeps neither names nor datagrams readable on the wire", () => {
    const board = join("greenhouse-pump");
    board.send(board.neighbours[0], "a secret reading");
    assert.doesNotMatch(Buffer.concat(board.written).toString("latin1"), /greenhouse|secret/);
  });

  it("refuses another protocol or version at once, and silence after four seconds", () => {
    stranger().write(Buffer.from("GET / HTTP/1.1\r\n"));
    stranger().write(Buffer.of(2, 0, 1, 9));
    const silent = stranger();
    world.run(20);
    assert.deepEqual(reasons(), ["malformed", "version"]);
    world.until("the silent one being closed", () => silent.isClosed, 4200);
  });

  it("holds a bounded number of strangers, and lets a board through their crowd", () => {
    const board = virtualBoard(gateway, "a", { ip: "10.0.0.7" });
    const crowd = Array.from({ length: 1000 }, () => stranger("10.0.0.66"));
    world.run(20);
    assert.equal(crowd.filter((peer) => !peer.isClosed).length, VISITORS_MAX - 1);
    assert.ok(board.client.channel && !board.isClosed);
  });

  it("refuses one board more than its limit, and harms no other", () => {
    const boards = Array.from({ length: BOARDS_MAX }, (_, i) => virtualBoard(gateway, `b${i}`));
    world.run(20);
    assert.equal(join("one more").client.failure, "has no room for another board");
    assert.ok(boards.every((board) => !board.isClosed));
  });

  it("keeps an absent board's port and datagrams for a while, then gives them up", () => {
    join("a").end.close();
    world.run(20);
    gateway.hub.send(gateway.hub.boards()[0].address, Buffer.from("kept"));
    const back = join("a");
    assert.deepEqual([back.received[0].text, gateway.ports.length], ["kept", 1]);
    back.end.close();
    world.run(16_000);
    assert.deepEqual([gateway.hub.boards(), gateway.ports[0].isOpen], [[], false]);
  });

  it("lets a quiet neighbour through while another floods a board", () => {
    gateway.outsiders = [WIRED];
    world.run(100);
    const board = join("a");
    const flood = () => Array.from({ length: 500 }, () => gateway.ports[0].receive(WIRED, Buffer.alloc(1000)));
    flood();
    gateway.hub.send(gateway.board("a").address, Buffer.from("pulse"));
    flood();
    world.run(200);
    assert.ok(board.received.some(({ text }) => text === "pulse"));
  });

  it("tells no board more neighbours than it has synapses for, and leaves none out", () => {
    const boards = Array.from({ length: 63 }, (_, i) => 65537 + i);
    const outsiders = Array.from({ length: 10 }, (_, i) => WIRED + i * 65536);
    const lists = boards.map((_, i) => neighboursOf(i, boards, 65536, outsiders));
    assert.ok(lists.every((list, i) => list.length === 7 && list[0] === 65536 && !list.includes(boards[i])));
    assert.equal(new Set(lists.flat()).size, 1 + boards.length + outsiders.length);
  });
});

describe("the tether server on real sockets", () => {
  const options = { keys: [KEY], intervalMs: 10_000, memberPort: 1, toMember() {}, fleetAddresses: () => [] };

  it("gives each board a UDP port of its own", async () => {
    const peer = createSocket("udp4").bind(0, "127.0.0.1");
    await once(peer, "listening");
    peer.on("message", (_, from) => peer.send(`port ${from.port}`, from.port, from.address));
    const address = toAddress("127.0.0.1", peer.address().port);
    const server = await TetherServer.open(
      { host: "127.0.0.1", port: 0 },
      { ...options, fleetAddresses: () => [address] },
    );
    const boards = ["a", "b"].map((name) => loopbackBoard(server.endpoint.port, name));
    try {
      await until("the neighbours", () => boards.every((board) => board.neighbours.includes(address)));
      for (const board of boards) board.send(address, "which port?");
      await until("the answers", () => boards.every((board) => board.received.length === 1));
      assert.notEqual(boards[0].received[0].text, boards[1].received[0].text);
      const wrong = loopbackBoard(server.endpoint.port, "c", { keys: [OTHER_KEY] });
      await until("the refusal", () => wrong.isClosed);
      assert.match(wrong.client.failure, /another key/);
      await assert.rejects(TetherServer.open(server.endpoint, options), /Cannot listen .* another program/);
    } finally {
      peer.close();
      await server.close();
    }
    await until("the boards being let go", () => boards.every((board) => board.isClosed));
  });
});
