// It prints what the gateway's process used, and asserts only that all were served: the figures depend on the machine.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { until } from "../support/until.js";
import { NodeMember } from "./support/members.js";
import { loopbackBoard } from "./support/node-board.js";
import { Project } from "./support/processes.js";

const ROUNDS = 20;

/** As a `World`, on the real clock. */
const realTime = {
  get nowMs() {
    return performance.now();
  },
  sleepers: new Set(),
};

function pollSleepers() {
  for (const sleeper of realTime.sleepers) if (sleeper.wakeAtMs() <= realTime.nowMs) sleeper.poll();
}

function usage(pid) {
  if (!existsSync(`/proc/${pid}`)) return { cpuMs: NaN, megabytes: NaN, atMs: NaN };
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  const peakKb = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1];
  return { cpuMs: (Number(fields[11]) + Number(fields[12])) * 10, megabytes: peakKb / 1024, atMs: performance.now() };
}

describe("one gateway", () => {
  const members = [];
  let project, ticker;
  before(() => {
    project = new Project();
    ticker = setInterval(pollSleepers, 2);
  });
  after(() => {
    clearInterval(ticker);
    for (const member of members) member.isStopped = true;
    return project.close();
  });

  it("serves 63 tethered boards at a 1 s interval", async () => {
    const gateway = await project.member("gateway", "pi", "--tether", "127.0.0.1:0");
    const boards = Array.from({ length: 63 }, (_, i) => {
      const board = loopbackBoard(gateway.tetherPort, `bed-${i}`);
      const member = new NodeMember(realTime, `bed-${i}`, (to, datagram) => board.send(to, datagram));
      board.onDatagram = (from, datagram) => member.receive(from, datagram);
      board.onNeighbours = (addresses) =>
        member.call((device) => addresses.forEach((each) => device.addNeighbour(each)));
      members.push(member);
      return board;
    });
    const isWhole = ({ device }) => device.subscriptions[0].round.heard.count() === 64;
    await until("a subscription of 64", () => members.every(isWhole), 90_000);
    for (const member of members) member.receipts = 0;
    const start = usage(gateway.child.pid);
    await until("the receipts", () => members.every(({ receipts }) => receipts >= ROUNDS), 90_000);
    const end = usage(gateway.child.pid);
    const share = (100 * (end.cpuMs - start.cpuMs)) / (end.atMs - start.atMs);
    console.log(
      `      ${ROUNDS} receipts in ${Math.round(end.atMs - start.atMs)} ms: ${share.toFixed(1)}% of a core, ${Math.round(end.megabytes)} MB at most`,
    );
    assert.ok(boards.every((board) => !board.isClosed));
  });
});
