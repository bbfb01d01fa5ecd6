import assert from "node:assert/strict";
import { Zone } from "../../src/host/zone.js";
import { localTimeOf } from "../../src/protocol/time/calendar.js";
import { FleetClock, tellTime } from "../../src/protocol/time/clock.js";
import { BenchFleet } from "../support/bench-fleet.js";

const MINUTE_MS = 60_000;

const textOf = ({ year, month, day, hour, minute }) =>
  `${new Date(Date.UTC(year, month - 1, day, hour, minute)).toISOString().slice(0, 16).replace("T", " ")}`;
/** By the platform's own calendar. */
const trueText = (ms, timeZone) => new Date(ms).toLocaleString("sv", { timeZone }).slice(0, 16);

/** d1 is a gateway whose clock read `date` at the start, plus `fleet.skewMs`. The others are boards. */
function fleetAt(date, timezone, options) {
  const zone = new Zone(timezone);
  const state = { skewMs: 0, nowMs: () => 0 };
  const utcMs = () => Date.parse(date) + state.nowMs() + state.skewMs;
  const onBoot = (node) => {
    const { context, round, roster } = node.subscription;
    if (node.name === "d1") return void (node.onPulse = () => tellTime(round, zone.datingAt(utcMs()), 0));
    node.clock = new FleetClock(context, round, roster);
    node.onPulse = () => node.clock.onPulse();
    node.onView = () => node.clock.onView();
  };
  const fleet = new BenchFleet({ size: 4, onBoot, ...options });
  state.nowMs = () => fleet.nowMs;
  const localMs = (name) => (fleet.at(name), fleet.node(name).clock.localMs());
  const assertRight = (name) => assert.equal(textOf(localTimeOf(localMs(name))), trueText(utcMs(), timezone));
  return Object.assign(fleet, { state, utcMs, localMs, assertRight });
}

describe("a board's calendar", () => {
  it("agrees with the platform's on every day until 2100", () => {
    for (let ms = Date.UTC(2024, 0); ms < Date.UTC(2100, 0); ms += 86_400_000 - 1001) {
      const date = new Date(ms);
      const expected = ["FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds"].map((part) =>
        date[`getUTC${part}`](),
      );
      expected[1]++;
      assert.equal(Object.values(localTimeOf(ms)).join(), expected.join());
    }
  });
});

describe("the time of day", () => {
  /** Each is two and a half minutes before the zone's clocks change, if they ever do. */
  const CHANGES = [
    ["Europe/Berlin", "2027-03-28T00:57:30Z", 60],
    ["Europe/Berlin", "2027-10-31T00:57:30Z", -60],
    ["America/St_Johns", "2027-11-07T04:27:30Z", -60],
    ["Australia/Lord_Howe", "2027-10-02T15:27:30Z", 30],
    ["Asia/Kathmandu", "2027-12-31T18:12:30Z", 0],
  ];
  for (const [timezone, date, shift] of CHANGES)
    for (const isDead of [false, true])
      it(`is right in ${timezone} from ${date}, with the gateway ${isDead ? "dead" : "alive"}`, () => {
        const fleet = fleetAt(date, timezone, { topology: "line", configure: () => ({ intervalMs: 3000 }) });
        fleet.run(MINUTE_MS);
        if (isDead) fleet.crash("d1");
        const before = fleet.localMs("d4");
        for (let i = 0; i < 3; i++) {
          fleet.run(MINUTE_MS);
          for (const name of ["d2", "d4"]) fleet.assertRight(name);
        }
        assert.ok(Math.abs(fleet.localMs("d4") - before - (3 + shift) * MINUTE_MS) < 100);
      });

  it("is unknown until a gateway has told it, and after every board has lost it", () => {
    const fleet = fleetAt("2027-06-01T10:00:10Z", "UTC", { configure: (name) => ({ off: name === "d1" }) }).form();
    assert.equal(fleet.localMs("d2"), undefined);
    fleet.start("d1");
    fleet.form().assertRight("d2");
    fleet.crash("d1");
    for (const name of ["d2", "d3", "d4"]) fleet.reboot(name);
    fleet.run(MINUTE_MS);
    assert.equal(fleet.localMs("d2"), undefined);
  });

  it("reaches boards that restart one by one while the gateway is dead", () => {
    const fleet = fleetAt("2027-06-01T10:00:10Z", "Europe/Berlin").form();
    fleet.crash("d1");
    for (const name of ["d2", "d3", "d4", "d2"]) {
      fleet.reboot(name);
      fleet.run(30_000);
      assert.ok(Math.abs(fleet.localMs(name) - fleet.utcMs() - 120 * MINUTE_MS) < 500, name);
    }
  });

  it("follows a gateway whose clock is set, but stands still for a small step back", () => {
    const fleet = fleetAt("2027-06-01T10:00:10Z", "UTC").form();
    const before = fleet.localMs("d2");
    fleet.state.skewMs = -20_000;
    fleet.run(1500);
    const held = fleet.localMs("d2");
    fleet.run(5000);
    assert.ok(held >= before && fleet.localMs("d2") === held);
    for (const skewMs of [-180 * MINUTE_MS, 180 * MINUTE_MS]) {
      fleet.state.skewMs = skewMs;
      fleet.run(3000);
      fleet.assertRight("d2");
    }
  });

  it("is not told by a machine whose clock has not been set", () => {
    assert.equal(new Zone("UTC").datingAt(Date.UTC(1970, 0, 2)), undefined);
  });
});
