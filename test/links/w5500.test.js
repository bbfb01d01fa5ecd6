// The W5500 driver as bytecode, against the model of the chip on a virtual LAN.
import assert from "node:assert/strict";
import { W5500 } from "../../sim/w5500/chip.js";
import { DhcpServer, ip } from "./support/dhcp-server.js";
import { bootWired, PINS, PORT, virtualLan } from "./support/wired.js";
import { KEY, program, seededBytes, World } from "./support/world.js";

const FIXED = { ip: "192.168.1.50", mask: "255.255.255.0", router: "192.168.1.1" };

describe("a W5500 board", () => {
  let bytecode, world, lan, board, peer;
  before(async () => (bytecode = await program("probe")));
  beforeEach(() => {
    world = new World();
    lan = virtualLan(world);
    peer = host("192.168.1.9");
  });
  afterEach(() => assert.deepEqual(board.chip.faults, []));

  /** A computer on the LAN, which keeps what comes to the fleet's port. */
  function host(address, mac = `0200${ip(address).toString(16)}`) {
    const station = {
      heard: [],
      mac: () => mac,
      answers: (asked) => asked === ip(address),
      take: (packet) => packet.toPort === PORT && station.heard.push(packet),
      send: (payload) =>
        lan.send(station, {
          toMac: board.chip.mac(),
          fromIp: ip(address),
          fromPort: PORT,
          toIp: board.chip.ip(),
          toPort: PORT,
          payload,
        }),
    };
    lan.stations.add(station);
    return station;
  }

  function boot(w5500, options) {
    const settings = { name: "bed-1", keys: KEY.toString("hex"), w5500: { port: PORT, ...w5500 } };
    board = bootWired(world, lan, { bytecode, settings, ...options });
  }

  const comesUp = (withinMs) => {
    const count = board.count(/^up/);
    return world.until("the link coming up", () => board.count(/^up/) > count, withinMs);
  };

  function bootFixed(options) {
    boot({ address: FIXED }, options);
    comesUp(2000);
  }

  function echoes(payload = Buffer.from("ping"), from = peer) {
    from.heard.length = 0;
    from.send(payload);
    const tookMs = world.until("the echo", () => from.heard.length > 0, 100);
    assert.deepEqual(
      from.heard.map((packet) => packet.payload),
      [payload],
    );
    return tookMs;
  }

  function orderSend(address, text) {
    const order = Buffer.alloc(7, 255);
    order.writeUInt32LE(ip(address), 1);
    order.writeUInt16LE(PORT, 5);
    peer.send(Buffer.concat([order, Buffer.from(text)]));
  }

  it("keeps datagrams whole while its buffers and 16-bit pointers wrap around", () => {
    bootFixed();
    const random = seededBytes("wrap");
    for (let i = 0; i < 250; i++) echoes(Buffer.concat([Buffer.of(0), random((i * 397) % 1200)]));
  });

  it("skips datagrams that are empty or too long, and takes a burst in order", () => {
    bootFixed();
    echoes();
    peer.heard.length = 0;
    for (const length of [0, 1201, 1472, 1200, 256, 1, 248]) peer.send(Buffer.alloc(length));
    world.run(50);
    assert.deepEqual(
      peer.heard.map(({ payload }) => payload.length),
      [1200, 256, 1, 248],
    );
  });

  it("is not held up by dead neighbours' ARP timeouts, and reaches them once they live", () => {
    bootFixed({ heapBytes: 24 * 1024 });
    echoes();
    for (let round = 0; round < 40; round++) {
      for (let dead = 0; dead < 7; dead++) orderSend(`192.168.1.${100 + dead}`, "x".repeat(1000));
      assert.ok(
        echoes() <= 30,
        "one tick, and the frames of the datagrams before it, where an ARP timeout takes 600 ms",
      );
      world.run(100);
    }
    const revived = host("192.168.1.100");
    world.run(1000);
    revived.heard.length = 0;
    echoes(Buffer.from("back"), revived);
  });

  it("takes a full datagram for each synapse at once, and survives far more than that", () => {
    bootFixed({ heapBytes: 24 * 1024 });
    echoes();
    const spray = (count, stride, length) => {
      peer.heard.length = 0;
      peer.send(Buffer.concat([Buffer.of(251, count, stride), Buffer.alloc(length - 3)]));
      world.run(50);
      return peer.heard.length;
    };
    assert.equal(spray(8, 0, 1200), 8);
    assert.equal(spray(200, 0, 1200), 8);
    assert.equal(spray(200, 1, 3), 1);
    echoes();
  });

  it("works on when the runtime's clock wraps, after 49.7 days", () => {
    world.nowMs = 2 ** 32 - 5000;
    bootFixed();
    echoes();
    world.run(40_000);
    echoes();
  });

  it("sends nothing stale after an ARP timeout", () => {
    bootFixed();
    orderSend("192.168.1.100", "lost");
    world.run(5000);
    const sent = [];
    lan.onPacket = ({ fromIp, payload }) => fromIp === ip(FIXED.ip) && sent.push(payload.toString());
    host("192.168.1.100");
    orderSend("192.168.1.100", "fresh");
    world.run(50);
    assert.deepEqual(sent, ["\0", "fresh"]);
  });

  it("answers a crowd of 63 and keeps its busy neighbour's MAC", () => {
    bootFixed();
    for (let i = 0; i < 10; i++) echoes();
    const probes = [];
    lan.onPacket = ({ toIp, toPort }) => toPort === 9 && probes.push(toIp);
    const crowd = Array.from({ length: 63 }, (_, i) => host(`192.168.1.${100 + i}`));
    for (const each of crowd) each.send(Buffer.from("hello"));
    world.until("all the answers", () => crowd.every((each) => each.heard.length === 1), 200);
    echoes();
    assert.ok(!probes.includes(ip("192.168.1.9")));
  });

  it("finds a replacement board that has a neighbour's address and another MAC", () => {
    bootFixed();
    echoes();
    lan.stations.delete(peer);
    peer = host("192.168.1.9", "02aaaaaaaaaa");
    for (let second = 0; second < 32 && peer.heard.length === 0; second++) {
      peer.send(Buffer.from("ping"));
      world.run(1000);
    }
    echoes();
  });

  it("broadcasts, and reaches another subnet through its router", () => {
    const router = host("192.168.1.1");
    boot({ address: FIXED, neighbours: [{ host: "10.1.2.3", port: 7000 }] });
    comesUp(2000);
    assert.deepEqual(board.logs.slice(0, 2), [`add 4294967295:${PORT}`, `add ${ip("10.1.2.3")}:7000`]);
    orderSend("255.255.255.255", "anyone?");
    orderSend("10.1.2.3", "far");
    world.run(50);
    assert.deepEqual(
      router.heard.map(({ payload }) => payload.toString()),
      ["anyone?", "far"],
    );
  });

  it("has a local unicast MAC that stays over a reboot", () => {
    bootFixed();
    const mac = board.chip.mac();
    assert.equal(parseInt(mac.slice(0, 2), 16) & 3, 2);
    board.stop();
    bootFixed({ chip: board.chip, random: seededBytes(0) });
    assert.equal(board.chip.mac(), mac);
    echoes();
  });

  it("says that its cable is out, and is back within a second of its return", () => {
    bootFixed();
    echoes();
    peer.send(Buffer.from("in flight"));
    world.run(1);
    board.chip.hasCable = false;
    world.run(5000);
    assert.equal(board.count(/^error: the Ethernet cable is out/), 1);
    board.chip.hasCable = true;
    comesUp(1000);
    world.run(10);
    echoes();
  });

  it("recovers from a chip reset at any point of an exchange", () => {
    bootFixed();
    const exchange = board.chip.exchange.bind(board.chip);
    for (let frames = 1; frames <= 12; frames++) {
      let left = frames;
      board.chip.exchange = (frame) => (--left === 0 && board.chip.reset(), exchange(frame));
      peer.send(Buffer.from("interrupted"));
      comesUp(1500);
    }
    echoes();
    assert.ok(board.logs.includes("error: the W5500 was reset"));
  });

  it("says once that its chip is missing, and starts when it appears", () => {
    boot({ address: FIXED }, { chip: Object.assign(new W5500(lan, () => world.nowMs), { hasPower: false }) });
    world.run(10_000);
    assert.equal(board.count(/^error: the W5500 does not answer. Check its wiring/), 1);
    board.chip.hasPower = true;
    comesUp(1500);
  });

  function framesIn(work) {
    const exchange = board.chip.exchange;
    let frames = 0;
    board.chip.exchange = (frame) => (frames++, exchange.call(board.chip, frame));
    work();
    board.chip.exchange = exchange;
    return frames;
  }

  it("leaves the bus alone between checks, and echoes a datagram in nine frames", () => {
    bootFixed();
    echoes();
    world.run(1000);
    assert.ok(framesIn(() => world.run(10_000)) <= 80);
    const counts = Array.from({ length: 5 }, () => framesIn(() => (echoes(), world.run(10))));
    assert.equal(Math.min(...counts), 9);
  });

  it("polls the chip if it has no interrupt pin", () => {
    bootFixed({ pins: Object.fromEntries(Object.entries(PINS).filter(([line]) => line !== "int")) });
    echoes();
    for (let i = 0; i < 20; i++) assert.ok((world.run(107), echoes()) <= 30);
  });

  it("still gets its datagrams, late, if the interrupt pin's wire is broken", () => {
    bootFixed();
    board.chip.isInterrupting = () => false;
    peer.send(Buffer.from("ping"));
    world.until("the echo", () => peer.heard.length > 0, 300);
  });

  it("reports another device with its address", () => {
    bootFixed();
    board.chip.seeConflict();
    world.run(1000);
    assert.equal(board.count(/another device on the LAN has the address 192.168.1.50/), 1);
  });

  describe("with DHCP", () => {
    let server;
    beforeEach(() => {
      server = new DhcpServer(world, lan, "192.168.1.1", "192.168.1.200");
      server.leaseS = 40;
      boot({});
      comesUp(2000);
    });
    const kinds = (of = server) => of.requests.map(({ kind }) => kind);

    it("renews at half its lease without a break", () => {
      world.run(50_000);
      assert.deepEqual(kinds(), ["discover", "request", "renew", "renew"]);
      assert.deepEqual([board.chip.ip(), board.count(/^up/)], [ip("192.168.1.200"), 1]);
      echoes();
    });

    it("rebinds with another server when its own is dead, and is not held up meanwhile", () => {
      server.isUp = false;
      const other = new DhcpServer(world, lan, "192.168.1.2", "192.168.1.200");
      other.leaseS = 40;
      world.run(20_100);
      echoes();
      world.run(40_000);
      assert.deepEqual(kinds(other), ["rebind", "renew"]);
    });

    it("takes a new address after a NAK", () => {
      server.firstIp += 10;
      comesUp(21_000);
      assert.equal(board.chip.ip(), ip("192.168.1.210"));
      echoes();
    });

    it("gives its address up when the lease ends, and finds a server that comes back", () => {
      server.isUp = false;
      assert.ok(world.until("the lease's end", () => board.chip.ip() === 0, 40_100) > 39_000);
      world.run(40_000);
      server.isUp = true;
      comesUp(17_000);
      echoes();
    });

    it("sends from 0.0.0.0 whatever does not extend a lease", () => {
      world.run(21_000);
      board.chip.hasCable = false;
      world.run(1000);
      server.firstIp += 10;
      board.chip.hasCable = true;
      world.until("the new address", () => board.chip.ip() === server.firstIp, 1000);
      assert.deepEqual(
        server.requests.map(({ kind, fromIp }) => `${kind} ${fromIp && "its address"}`),
        ["discover 0", "request 0", "renew its address", "confirm 0", "discover 0", "request 0"],
      );
    });

    it("keeps its lease over a chip reset, and drops it on another network", () => {
      board.chip.reset();
      comesUp(1500);
      world.run(100);
      assert.deepEqual([kinds().at(-1), board.chip.ip()], ["confirm", ip("192.168.1.200")]);
      board.chip.hasCable = false;
      world.run(1000);
      server.firstIp = ip("192.168.2.200");
      board.chip.hasCable = true;
      world.until("the new address", () => board.chip.ip() === server.firstIp, 1000);
    });
  });
});
