// The board's side of the tether as bytecode, against the real hub on a virtual clock.
import assert from "node:assert/strict";
import { toAddress } from "../../src/base/address.js";
import { Session } from "../../src/gateway/tether/session.js";
import { tcpSocket, VirtualGateway } from "./support/virtual-tcp.js";
import { KEY, OTHER_KEY, program, seededBytes, World } from "./support/world.js";

const TAKES_BARE = 5;

describe("a tethered board", () => {
  let bytecode, world, gateways;
  before(async () => (bytecode = await program("probe")));
  beforeEach(() => {
    world = new World();
    gateways = { a: new VirtualGateway(world), b: new VirtualGateway(world) };
  });

  function boot({ name = "bed-1", keys = [KEY], hosts = ["a"], wire = {}, wifi, ...options } = {}) {
    const tether = { gateways: hosts.map((host) => ({ host, port: 7401 })), wifi };
    const settings = { name, keys: Buffer.concat(keys).toString("hex"), tether };
    return Object.assign(world.boot({ bytecode, settings, ...options }, tcpSocket(world, gateways, wire)), { wire });
  }

  function admitted(options) {
    const board = boot(options);
    world.until("admission", () => board.logs.includes("up"), 2000);
    return board;
  }

  const send = (gateway, datagram) => gateway.hub.send(gateway.board("bed-1").address, datagram);

  function echoes(gateway, datagrams) {
    gateway.received.length = 0;
    for (const datagram of datagrams) send(gateway, datagram);
    world.until("the echoes", () => gateway.received.length === datagrams.length, 1000);
    assert.deepEqual(
      gateway.received.map(({ datagram }) => datagram),
      datagrams,
    );
  }

  for (const segmentBytes of [1, 7, 1024])
    it(`gets datagrams whole and in order from segments of ${segmentBytes} bytes`, () => {
      admitted({ wire: { segmentBytes } });
      const random = seededBytes(segmentBytes);
      echoes(
        gateways.a,
        [0, 1, 40, 1199, 3, 1003, 255].map((length) => Buffer.concat([Buffer.of(0), random(length)])),
      );
    });

  it("holds no more than a window of a flood while its program is busy", () => {
    const board = admitted({ heapBytes: 16 * 1024 });
    world.run(100);
    const idleBytes = board.vm.heapBytes();
    for (const length of [1, 1200]) {
      send(gateways.a, Buffer.of(253, 2));
      for (let i = 0; i < 1000; i++) world.after(i, () => send(gateways.a, Buffer.alloc(length)));
      world.run(1500);
      assert.ok(board.vm.heapBytes() - idleBytes <= 3072, `${board.vm.heapBytes() - idleBytes} bytes more`);
      world.run(1000);
    }
    assert.ok(gateways.a.board("bed-1").overflowed > 1800);
    assert.equal(gateways.a.board("bed-1").connections, 1);
    echoes(gateways.a, [Buffer.from("still here")]);
  });

  it("keeps a quiet connection, and a flat heap", () => {
    const board = admitted();
    world.run(20_000);
    const bytes = board.vm.heapBytes();
    world.run(300_000);
    assert.equal(gateways.a.board("bed-1").connections, 1);
    assert.ok(Math.abs(board.vm.heapBytes() - bytes) <= 32);
  });

  it("keeps its connection when the runtime's clock wraps, after 49.7 days", () => {
    world = Object.assign(new World(), { nowMs: 2 ** 32 - 5000 });
    gateways.a = new VirtualGateway(world);
    admitted();
    world.run(20_000);
    echoes(gateways.a, [Buffer.of(1)]);
    assert.equal(gateways.a.board("bed-1").connections, 1);
  });

  it("and its gateway both give up a half-open connection after four intervals", () => {
    const board = admitted({ hosts: ["a", "b"] });
    echoes(gateways.a, [Buffer.of(1)]);
    board.wire.end.isCut = true;
    assert.ok(world.until("failover", () => gateways.b.board("bed-1"), 4200) > 3900);
    world.until("the first gateway letting go", () => !gateways.a.board("bed-1"), 200);
    assert.ok(board.logs.includes("error: gateway a:7401 does not answer"));
  });

  it("goes to the next gateway at once when its own is killed, and forgets the old neighbours", () => {
    const board = admitted({ hosts: ["a", "b"] });
    world.run(3000);
    const oldMember = board.logs.find((line) => line.startsWith("add ")).slice(4);
    gateways.a.stop("refusing");
    world.until("failover", () => board.logs.includes(`remove ${oldMember}`), 100);
    echoes(gateways.b, [Buffer.of(1)]);
  });

  it("backs off to a try every two to four seconds, reports an outage once, and leaks nothing", () => {
    gateways.a.stop("refusing");
    const board = boot();
    world.run(30_000);
    const bytes = board.vm.heapBytes();
    world.run(300_000);
    const times = board.wire.attemptsAtMs;
    const gaps = times.slice(1).map((atMs, i) => atMs - times[i]);
    assert.ok(gaps[0] <= 260 && gaps.slice(4).every((gap) => gap >= 2000 && gap <= 4010), String(gaps));
    assert.ok(new Set(gaps).size > 20, "the waits are jittered");
    assert.equal(board.count(/^error/), 1);
    assert.ok(Math.abs(board.vm.heapBytes() - bytes) <= 32);
  });

  it("connects again when the runtime refuses a write", () => {
    const board = admitted();
    board.wire.isWriteFailing = true;
    send(gateways.a, Buffer.of(1));
    world.run(10);
    board.wire.isWriteFailing = false;
    world.until("a second admission", () => board.count(/^up/) === 2, 1000);
    echoes(gateways.a, [Buffer.of(2)]);
  });

  it("is told that the gateway has another key", () => {
    const board = boot({ keys: [OTHER_KEY] });
    world.run(5000);
    assert.ok(board.logs.includes("error: gateway a:7401 has another key. Flash this board again"));
    assert.equal(board.count(/^up/), 0);
  });

  it("reaches the next gateway though the end of a refused connection is told late", () => {
    gateways.a.hub.setKeys([OTHER_KEY]);
    const board = admitted({ hosts: ["a", "b"], wire: { isCloseLate: true } });
    assert.equal(board.wire.attemptsAtMs.length, 2);
  });

  it("is refused while another board has its name, but not after its own reboot", () => {
    const first = admitted({ wire: { ip: "10.0.0.7" } });
    const twin = boot({ wire: { ip: "10.0.0.8" } });
    world.run(5000);
    assert.ok(twin.logs.includes("error: gateway a:7401 already has a board of this name. Rename one"));
    assert.deepEqual(
      { ...gateways.a.refusals[0], deviceId: 0 },
      { reason: "duplicate-name", name: "bed-1", ip: "10.0.0.8", otherIp: "10.0.0.7", deviceId: 0 },
    );
    assert.equal(gateways.a.board("bed-1").connections, 1);
    for (const board of [first, twin]) board.stop();
    world.run(100);
    gateways.a.refusals.length = 0;
    admitted();
    assert.deepEqual(gateways.a.refusals, []);
  });

  for (const firstToRetire of ["board", "gateway"])
    it(`keeps its address through a key change that the ${firstToRetire} finishes first`, () => {
      const board = admitted({ hosts: ["a", "b"] });
      const { address } = gateways.a.board("bed-1");
      gateways.a.hub.setKeys([KEY, OTHER_KEY]);
      send(gateways.a, Buffer.concat([Buffer.of(254), OTHER_KEY, KEY]));
      world.run(3000);
      if (firstToRetire === "board") send(gateways.a, Buffer.concat([Buffer.of(254), OTHER_KEY]));
      else gateways.a.hub.setKeys([OTHER_KEY]);
      world.until("a second admission", () => board.count(/^up/) === 2, firstToRetire === "board" ? 2500 : 60);
      assert.equal(gateways.a.board("bed-1").address, address);
      assert.equal(board.count(/^error/), 0);
      echoes(gateways.a, [Buffer.of(1)]);
    });

  it("keeps a new connection when the end of the last one is told late", () => {
    const board = admitted({ hosts: ["a", "b"] });
    world.run(3000);
    board.wire.isWriteFailing = true;
    send(gateways.a, Buffer.of(1));
    world.until("a second attempt", () => board.wire.attemptsAtMs.length === 2, 100);
    board.wire.isWriteFailing = false;
    board.tell("close");
    world.until("a second admission", () => board.count(/^up/) === 2, 30);
    assert.deepEqual([board.count(/^error/), gateways.b.connectedAtMs], [0, []]);
  });

  it("seals no datagram a second time once the gateway has offered that", () => {
    const board = admitted();
    world.run(100);
    const blocksFor = (datagram) => {
      const before = board.vm.meter.read().aesBlocks;
      echoes(gateways.a, [datagram]);
      return board.vm.meter.read().aesBlocks - before;
    };
    assert.ok(blocksFor(Buffer.alloc(100)) > 0, "the gateway waits for the board's first bare datagram");
    assert.equal(blocksFor(Buffer.alloc(100)), 0);
  });

  it("seals every record for a gateway that does not offer to take them bare", () => {
    const { offer, bare } = Session.prototype;
    Session.prototype.offer = function (record) {
      return record[0] === TAKES_BARE || offer.call(this, record);
    };
    Session.prototype.bare = undefined;
    try {
      admitted();
      for (const length of [1, 1200, 300]) echoes(gateways.a, [Buffer.alloc(length)]);
      assert.equal(gateways.a.board("bed-1").connections, 1);
    } finally {
      Object.assign(Session.prototype, { offer, bare });
    }
  });

  it("is told of the gateway's member, the other boards and the fleet beyond", () => {
    gateways.a.outsiders = [toAddress("192.168.1.9", 7401)];
    const board = admitted();
    admitted({ name: "bed-2" });
    world.run(200);
    const local = Math.floor(gateways.a.board("bed-2").address / 65536);
    const told = new Set(board.logs.filter((line) => line.startsWith("add ")));
    assert.deepEqual(told, new Set([`add ${local}:0`, `add ${local}:2`, "add 3232235785:7401"]));
  });

  it("joins Wi-Fi with its password intact, and reads the signal's strength", () => {
    const added = [];
    const radio = (command, data) => {
      if (command === 0x81) added.push(data.toString());
      return command === 0x1101 ? Buffer.of(256 - 67) : undefined;
    };
    const hardware = (_name, serviceClass) => (serviceClass === 0x18aae1fa ? radio : undefined);
    const board = admitted({ wifi: { ssid: "Café", password: '12#34e5 é"' }, hardware });
    world.run(70_000);
    send(gateways.a, Buffer.of(252));
    world.run(10);
    assert.deepEqual(added, ["Café\0" + '12#34e5 é"\0']);
    assert.ok(board.logs.includes("signal -67"));
  });

  it("blames Wi-Fi and no gateway while it has no network", () => {
    const board = boot({ socket: undefined });
    world.run(90_000);
    assert.deepEqual(
      board.logs.filter((line) => line.startsWith("error")),
      ["error: Wi-Fi is not joined. Check its name and password"],
    );
  });
});
