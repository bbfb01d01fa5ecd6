import assert from "node:assert/strict";
import { simpleHardware } from "../../sim/vm/modules.js";
import { gapsOf, loneBoard, roundsOf } from "./bench.js";

const SET_STATUS_LIGHT = 0x84;
const pumpProvision = { outputs: [{ name: "pump" }], settings: [{ name: "dry", value: 30 }] };

describe("a board with no link", () => {
  it("gets its rounds, knows that it is alone, and outlives a handler that throws or waits", () => {
    const { logs, panics } = loneBoard("handlers").run(15_000);
    assert.deepEqual(panics, []);
    const lines = logs.slice(0, 8).map((line) => line.replace(/\[stack [0-9a-f]+\]$/, "[stack]"));
    assert.deepEqual(lines, [
      "round 1 true true bed-é ",
      "round 2 true true bed-é ripe",
      "a bug of the user's [stack]",
      "round 3 true true bed-é ripe",
      "round 4 true true bed-é ripe",
      "age true",
      "late NaN 0",
      "round 8 true true bed-é ripe",
    ]);
  });

  for (const intervalMs of [1000, 10_000])
    it(`keeps its LED yellow and winks at each pulse, ${intervalMs} ms apart, and never leaves it to the runtime`, () => {
      const shown = [];
      const onPacket = ({ isCommand, service, command, data }) =>
        isCommand &&
        service === 0 &&
        command === SET_STATUS_LIGHT &&
        shown.push({ atMs: board.nowMs, colour: data.toString("hex", 0, 3) });
      const board = loneBoard("sources", { onPacket, provision: { subscriptions: [{ name: "garden", intervalMs }] } });
      board.run(8.5 * intervalMs);
      assert.deepEqual([...new Set(shown.map(({ colour }) => colour))].sort(), ["000000", "202000"]);
      const winks = shown.filter(({ colour }) => colour === "000000").length;
      assert.ok(winks > 0 && winks >= roundsOf(board).length);
      assert.ok(Math.max(...gapsOf(shown)) < 2000, `${gapsOf(shown)}`);
    });

  it("switches a relay off before its program does anything, on when wanted, and off when the wishes stop", () => {
    const relays = { pump: true };
    const board = loneBoard("pump", { provision: pumpProvision, hardware: simpleHardware({}, relays) });
    assert.equal(board.run(100) && relays.pump, false);
    assert.equal(board.run(9900) && relays.pump, true);
    assert.equal(board.run(5000) && relays.pump, false);
  });

  it("shares the settings service with its program, and names an output that it lacks", () => {
    const { logs } = loneBoard("pump", { provision: pumpProvision, hardware: simpleHardware({}) }).run(4000);
    assert.deepEqual(logs, ["dry 30", 'this board has no output "pomp"; check the fleet file']);
  });

  it("pulses alone if it was never provisioned, and says what to do", () => {
    const board = loneBoard("sources", { settings: { sys0: undefined } }).run(8000);
    assert.match(board.logs[0], /no fleet settings.*systole flash/);
    assert.ok(roundsOf(board).length > 0);
  });

  it("refuses settings that are damaged or of another version", () => {
    assert.match(loneBoard("sources", { settings: { sys0: "z7b22" } }).run(1000).panics[0], /damaged.*systole flash/);
    assert.match(loneBoard("sources", { settings: { sys1: undefined } }).run(1000).panics[0], /damaged/);
    assert.match(loneBoard("sources", { provision: { version: 2 } }).run(1000).panics[0], /version 2, not 1/);
  });
});

describe("a board's records", () => {
  it("are the old one or the new one after a power cut between any two writes", () => {
    const cuts = [];
    loneBoard("records", { onFlash: (flash) => cuts.push(Buffer.from(flash)) }).run(3000);
    const found = cuts.map((flash) => loneBoard("records", { flash }).run(500).logs[0]);

    assert.ok(cuts.length >= 9);
    assert.deepEqual([...new Set(found)], ["stored 0 of 0", "stored 512 of 1", "stored 512 of 2", "stored 512 of 3"]);
  });

  it("are in flash before a later datagram leaves, and hold back only a few", () => {
    const story = [];
    const options = { onLog: (line) => story.push(line), onFlash: () => story.push("flash") };
    loneBoard("saves", { provision: { link: {} }, ...options }).run(3000);
    const after = story.slice(story.indexOf("saving") + 1);
    assert.deepEqual(after, [...Array(4).fill("flash"), ...[1, 2, 3, 4, 5, 6, 7, 8].map((to) => `sent ${to}`)]);
  });
});
