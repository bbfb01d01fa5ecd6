import assert from "node:assert/strict";
import { STORED_BURST, STORED_PERIOD_MS, StoredNumbers } from "../../src/protocol/upkeep/stored.js";
import { BenchFleet } from "../support/bench-fleet.js";

const MINUTE_MS = 60_000;

/** One board, which does little else. `configs` may change before a reboot. */
function boardWith(...configs) {
  const board = { configs };
  const onBoot = ({ device }) => device.attach((board.numbers = new StoredNumbers(device.context, board.configs)));
  const fleet = new BenchFleet({ size: 1, onBoot, configure: () => ({ intervalMs: MINUTE_MS }) });
  return Object.assign(board, {
    run: (ms) => fleet.run(ms),
    set: (name, value) => (fleet.at("d1"), board.numbers.set(name, value)),
    afterPowerCut: (name) => (fleet.reboot("d1"), board.numbers.get(name)),
    writes: () => fleet.eventsOf("flash").filter(({ key }) => key === "stored"),
  });
}

const [ARMED, TOTAL] = [
  { name: "armed", value: 0 },
  { name: "total", value: 5 },
];

describe("a stored number", () => {
  it("starts at its first value, and writes nothing until it changes", () => {
    const board = boardWith(ARMED, TOTAL);
    board.set("total", 5);
    board.run(60 * MINUTE_MS);
    assert.deepEqual([board.writes(), board.afterPowerCut("total")], [[], 5]);
  });

  it("outlasts a power cut 2 s after a rare change, exactly, even beside one that never rests", () => {
    for (const value of [1, -0.1, 2 ** 53 - 1]) {
      const board = boardWith(ARMED, TOTAL);
      for (let i = 0; i < 600; i++) {
        board.set("total", i);
        board.run(2000);
      }
      board.set("armed", value);
      board.run(2000);
      assert.equal(board.afterPowerCut("armed"), value);
    }
  });

  for (const everyMs of [1000, 2000, 5 * MINUTE_MS])
    it(`that changes every ${everyMs} ms is never 15 minutes behind, with a bounded number of writes`, () => {
      const board = boardWith(TOTAL);
      const spanMs = 180 * MINUTE_MS;
      for (let ms = 0; ms < spanMs; ms += everyMs) {
        board.set("total", ms);
        board.run(everyMs);
      }
      const times = [0, ...board.writes().map(({ t }) => t), spanMs];
      assert.ok(
        times.slice(1).every((t, i) => t - times[i] <= 15 * MINUTE_MS + everyMs),
        times.join(),
      );
      assert.ok(board.writes().length <= STORED_BURST + spanMs / STORED_PERIOD_MS, `${board.writes().length} writes`);
      assert.ok(board.afterPowerCut("total") >= spanMs - everyMs - 15 * MINUTE_MS);
    });

  it("keeps its value by its name when an update adds, drops and reorders others", () => {
    const board = boardWith(ARMED, TOTAL);
    board.set("total", 77);
    board.run(2000);
    board.configs = [
      { name: "total", value: 0 },
      { name: "new", value: 3 },
    ];
    assert.deepEqual([board.afterPowerCut("total"), board.numbers.get("new")], [77, 3]);
  });

  it("refuses an unknown name, and what is no finite number", () => {
    const board = boardWith(ARMED);
    assert.throws(() => board.set("armd", 1), /no stored number "armd"/);
    for (const value of [NaN, Infinity, "1", undefined])
      assert.throws(() => board.set("armed", value), /only a finite number/);
  });
});
