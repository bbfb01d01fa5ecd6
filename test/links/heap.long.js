// One board as bytecode, among 63 members that run the same protocol on Node. It prints what it measures.
import assert from "node:assert/strict";
import { DhcpServer, ip } from "./support/dhcp-server.js";
import { hasReceipt, memberGateway, memberSettings, tetheredNodeMember, wiredNodeMember } from "./support/members.js";
import { tcpSocket } from "./support/virtual-tcp.js";
import { bootWired, PORT, virtualLan } from "./support/wired.js";
import { program, seededBytes, World } from "./support/world.js";

/** What the runtime keeps for the 20 labelled pins of a Feather S2. These boards label few or none. */
const PINS_BYTES = 20 * 144;
const HEAP_BYTES_MAX = 24_000 - PINS_BYTES;
/** The ESP32-S2's. */
const heapBytes = 40 * 1024 - PINS_BYTES;
const SEEDS = [1, 4, 5, 7];
const nameOf = (i) => `a-board-with-long-name${i}`;
/** The runtime's Wi-Fi service, with a signal of -60 dBm. */
const hardware = (_name, serviceClass) =>
  serviceClass === 0x18aae1fa ? (command) => (command === 0x1101 ? Buffer.of(196) : undefined) : undefined;

async function tetheredFleet(world, random) {
  const gateway = memberGateway(world, "gateway");
  const others = Array.from({ length: 62 }, (_, i) => tetheredNodeMember(gateway, nameOf(i)));
  const link = {
    gateways: [{ host: "pi.lan", port: PORT }],
    wifi: { ssid: "greenhouse", password: "a long password" },
  };
  const settings = memberSettings("bed-1", link);
  const options = { bytecode: await program("tethered-member"), settings, heapBytes, hardware, random };
  return { board: world.boot(options, tcpSocket(world, { "pi.lan": gateway })), other: others[0] };
}

async function wiredFleet(world, random) {
  const lan = virtualLan(world);
  new DhcpServer(world, lan, "192.168.1.1", "192.168.1.200");
  const others = Array.from({ length: 63 }, (_, i) => wiredNodeMember(world, lan, nameOf(i), ip("192.168.1.10") + i));
  const settings = memberSettings("bed-1", { port: PORT });
  const options = { bytecode: await program("wired-member"), settings, heapBytes, random };
  return { board: bootWired(world, lan, options), other: others[0] };
}

function measure(world, board, role) {
  const leastOfRound = () => Math.min(...[0, 1, 2].map(() => (world.run(330), board.vm.heapBytes())));
  // A single round can hold less than the usual one.
  const sample = () => [0, 1, 2].map(leastOfRound).sort((a, b) => a - b)[1];
  world.run(10_500);
  const first = sample();
  board.logs.length = 0;
  world.run(20_000);
  assert.deepEqual(new Set(board.logs), new Set(["round 64 true"]));
  const last = sample();
  console.log(`      as ${role}: live heap ${first} bytes, and ${last} after 20 more pulses`);
  assert.ok(last <= first + 64, "the heap is flat");
  assert.ok(last <= HEAP_BYTES_MAX, `${last} bytes live`);
}

describe("with 64 members of 4 readings, an ESP32-S2's heap suffices and at most 24,000 bytes are live", () => {
  for (const [link, fleetOf] of Object.entries({ tethered: tetheredFleet, W5500: wiredFleet }))
    for (const seed of SEEDS)
      it(`on a ${link} board, seed ${seed}`, async () => {
        const world = new World();
        // The other members are seeded by the time at which they start.
        world.run(seed);
        const { board, other } = await fleetOf(world, seededBytes(seed));
        world.until("a receipt among 64", () => hasReceipt(board, 64), 30_000);
        measure(world, board, "member");
        const [subscription] = other.device.subscriptions;
        other.call(() => subscription.cede("bed-1"));
        const possessor = () => subscription.roster.nameAt(subscription.round.possessorSlot);
        world.until("the board possesses", () => possessor() === "bed-1", 10_000);
        measure(world, board, "possessor");
      });
});
