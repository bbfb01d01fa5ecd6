// Run by dnsmasq.test.js inside a network namespace of its own. It joins that to a second one, which has dnsmasq,
// lets a W5500 board live through a lease, and prints what happened as JSON. The board's clock is virtual.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { UdpBridge } from "../../../sim/w5500/bridge.js";
import { fromAddress } from "../../../src/base/address.js";
import { until } from "../../support/until.js";
import { bootWired, PORT, virtualLan } from "./wired.js";
import { KEY, program, World } from "./world.js";

const SERVER = "10.77.0.1";
const { ip, nsenter, unshare, dnsmasq, folder } = JSON.parse(process.argv[2]);
assert.deepEqual(networkInterfaces(), {}, "this must run in an empty network namespace");

const holder = spawn(unshare, ["--net", "sh", "-c", "echo && exec cat"]);
await once(holder.stdout, "data");
const there = ["--target", String(holder.pid), "--net"];
const ipHere = (command) => execFileSync(ip, command.split(" "));
const ipThere = (command) => execFileSync(nsenter, [...there, ip, ...command.split(" ")]);
ipHere(`link add board type veth peer name lan netns ${holder.pid}`);
ipThere(`address add ${SERVER}/24 dev lan`);
ipThere("link set lan up");
ipHere("link set board up");
ipHere("route add default dev board");

let server;
let log = "";
process.on("exit", () => server?.kill());

async function serve(range) {
  if (server?.kill()) await once(server, "exit");
  log = "";
  const options = ["no-daemon", "conf-file=/dev/null", "port=0", "no-ping", "dhcp-authoritative", "interface=lan"];
  options.push(`dhcp-range=${range},2m`, `dhcp-leasefile=${join(folder, range)}`);
  server = spawn(nsenter, [...there, dnsmasq, ...options.map((option) => `--${option}`)]);
  server.stderr.on("data", (text) => (log += text));
  await until(
    () => `dnsmasq: ${log}`,
    () => log.includes("IP range"),
  );
}

const world = new World();
const lan = virtualLan(world);
let isUnicastLost = false;
const route = (to) => (to.port === 67 && !(isUnicastLost && to.host === SERVER) ? [to] : []);
new UdpBridge(lan, { ip: SERVER, bind: (port) => ({ host: "0.0.0.0", port }), route });
const settings = { name: "bed-1", keys: KEY.toString("hex"), w5500: { port: PORT } };
const board = bootWired(world, lan, { bytecode: await program("probe"), settings });

const dotted = (address) => fromAddress(address * 65536).host;
let [requests, replies] = [0, 0];
let sentTo;
lan.onPacket = ({ toPort, toIp }) => {
  if (toPort === 68) replies++;
  if (toPort !== 67 || route({ host: dotted(toIp), port: 67 }).length === 0) return;
  requests++;
  sentTo = dotted(toIp);
};

const exchanges = [];

/** Runs the board until its next request, and holds its clock until dnsmasq has answered. */
async function exchange() {
  const [requestsBefore, repliesBefore] = [requests, replies];
  world.until("a request", () => requests > requestsBefore, 120_000);
  log = "";
  world.run(1);
  await until(
    () => `an answer: ${log}`,
    () => replies > repliesBefore && /DHCP(OFFER|ACK|NAK)/.test(log),
  );
  const atS = Math.round(world.nowMs / 1000);
  exchanges.push({ atS, to: sentTo, messages: log.match(/DHCP[A-Z]+/g).join(" ") });
}

/** The kernel stands in for the chip on this wire, so it must have the chip's address. */
function adoptAddress() {
  world.run(100);
  ipHere("address flush dev board");
  ipHere(`address add ${dotted(board.chip.ip())}/24 dev board`);
  ipHere("route replace default dev board");
  return dotted(board.chip.ip());
}

await serve("10.77.0.50,10.77.0.50");
await exchange();
await exchange();
const addresses = [adoptAddress()];
await exchange();
isUnicastLost = true;
await exchange();
isUnicastLost = false;
await serve("10.77.0.60,10.77.0.60");
for (let i = 0; i < 3; i++) await exchange();
addresses.push(adoptAddress());

console.log(JSON.stringify({ exchanges, addresses, logs: board.logs, faults: board.chip.faults }));
process.exit(0);
