import assert from "node:assert/strict";
import { applyEvent } from "../../src/view/model/apply.js";
import { Condenser } from "../../src/view/model/condense.js";
import { sentenceOf } from "../../src/view/model/log.js";
import { emptyPicture } from "../../src/view/model/picture.js";
import { Replay } from "../../src/view/model/replay.js";
import { seriesOf } from "../../src/view/model/series.js";
import { standingOf } from "../../src/view/model/standing.js";
import { hopsOf } from "../../src/view/page/topology.js";
import { boots, namesOf, round, rounds } from "./story.js";

const FOUR = namesOf(4);

function condensed(events) {
  const condenser = new Condenser();
  return events.toSorted((a, b) => a.t - b.t).flatMap((event) => condenser.condense(event) ?? []);
}

function pictureOf(...events) {
  const picture = emptyPicture();
  for (const event of condensed(events.flat())) applyEvent(picture, event);
  return picture;
}

const standing = (picture, nowMs = picture.nowMs) => standingOf(picture, picture.subscriptions[0], nowMs);
const roles = (picture, nowMs) => standing(picture, nowMs).members.map(({ role }) => role);
const row = (picture, name) => standing(picture).columns.map(({ cells }) => cells.get(name)?.outcome);
const sentences = (picture) => picture.log.map(sentenceOf);

describe("the view's model", () => {
  it("shows who missed which pulse", () => {
    const picture = pictureOf(round(1000, FOUR), round(2000, FOUR, { missing: ["d3"] }));
    assert.deepEqual(row(picture, "d2"), ["receipt", "got"]);
    assert.deepEqual(row(picture, "d3"), ["receipt", "missed"]);
    assert.deepEqual(roles(picture), ["possessor", "member", "silent", "member"]);
  });

  it("shows the same from a gateway, which sees only its own member's events", () => {
    const events = [...round(1000, FOUR), ...round(2000, FOUR, { missing: ["d3"] })];
    const picture = pictureOf(events.filter(({ device }) => device === "d4"));
    assert.deepEqual(row(picture, "d2"), ["receipt", "got"]);
    assert.deepEqual(row(picture, "d3"), ["receipt", "missed"]);
    assert.deepEqual(roles(picture), ["possessor", "member", "silent", "member"]);
  });

  it("blames nobody for a round whose replies are still on their way", () => {
    const picture = pictureOf(round(1000, FOUR), round(2000, FOUR).slice(0, 1));
    assert.deepEqual(row(picture, "d2"), ["receipt", "waiting"]);
    assert.deepEqual(roles(picture), ["possessor", "member", "member", "member"]);
  });

  it("tells of a succession in plain words", () => {
    const before = [...boots(FOUR), ...round(1000, FOUR), { t: 1500, device: "d1", event: "down" }];
    assert.deepEqual(roles(pictureOf(before)), ["off", "member", "member", "member"]);
    const picture = pictureOf(before, round(4000, FOUR.slice(1)));
    assert.deepEqual(roles(picture), ["off", "possessor", "member", "member"]);
    assert.deepEqual(sentences(picture), [
      "d1, d2, d3 and d4 started.",
      "d1 is the possessor of 4 members.",
      "d1 went down.",
      "d2 took over the pulse from d1.",
      "d1 left the roster of d2.",
    ]);
  });

  it("tells once that a device joined, however many rival possessors admit it", () => {
    const founding = [...round(0, ["d1"]), ...round(100, ["d2"])];
    const merging = [...round(1000, FOUR, { missing: ["d2"] }), ...round(1100, FOUR, { possessor: "d2" })];
    assert.deepEqual(sentences(pictureOf(founding, merging)), [
      "d1 and d2 began to pulse alone.",
      "d1, d2, d3 and d4 joined the roster.",
    ]);
  });

  it("stops showing a possessor and readings that have fallen silent", () => {
    const picture = pictureOf(round(1000, FOUR));
    assert.equal(standing(picture).members[1].readings[0].value, 20);
    assert.deepEqual(standing(picture, 9000).reigns, []);
    assert.deepEqual(standing(picture, 9000).members[1].readings, []);
  });

  it("shows both possessors of a split in one column, and one after it heals", () => {
    const split = [...round(1000, FOUR, { missing: ["d4"] }), ...round(1300, ["d4"])];
    assert.deepEqual(roles(pictureOf(split)), ["possessor", "member", "member", "possessor"]);
    const healed = pictureOf(split, round(2000, FOUR));
    assert.deepEqual(roles(healed), ["possessor", "member", "member", "member"]);
    assert.deepEqual(row(healed, "d4"), ["elsewhere", "receipt"]);
  });

  it("leaves a gap for a fault, a missed reply and a time without pulses", () => {
    const picture = pictureOf(
      round(1000, FOUR),
      round(2000, FOUR, { reading: (name) => ({ temperature: name === "d2" ? null : 0 }) }),
      round(3000, FOUR, { missing: ["d3"] }),
      round(7000, FOUR),
    );
    const [{ timesMs, lines }] = seriesOf(standing(picture).columns);
    assert.deepEqual(timesMs, [1000, 2000, 3000, 4000, 7000]);
    assert.deepEqual(lines[1], { device: "d2", values: [20, null, 20, null, 20] });
    assert.deepEqual(lines[2], { device: "d3", values: [20, 0, null, null, 20] });
  });

  it("follows the floor through renewal, hand-over and the end of a lease", () => {
    const floor = (t, device, fence) => ({
      t,
      device,
      event: "floor",
      name: "water",
      held: true,
      fence,
      until: t + 500,
    });
    const release = { t: 1300, device: "d2", event: "floor", name: "water", held: false };
    const picture = pictureOf(
      round(1000, FOUR),
      floor(1100, "d2", 1),
      floor(1200, "d2", 1),
      release,
      floor(1400, "d3", 2),
    );
    const holders = (nowMs) =>
      standing(picture, nowMs)
        .members.filter(({ floors }) => floors.length > 0)
        .map(({ name }) => name);
    assert.deepEqual(holders(1899), ["d3"]);
    assert.deepEqual(holders(1900), []);
    assert.deepEqual(sentences(picture).slice(1), [
      "d2 took the floor “water” (fence 1).",
      "d2 stopped holding the floor “water”.",
      "d3 took the floor “water” after d2 (fence 2).",
    ]);
  });

  it("shows both holders of a floor that has two places", () => {
    const floor = (t, device, held) => ({ t, device, event: "floor", name: "water", held });
    const both = [round(1000, FOUR), floor(1100, "d2", true), floor(1200, "d3", true)];
    const holders = (picture) => standing(picture).floors[0].holds.map(({ holder }) => holder);
    assert.deepEqual(holders(pictureOf(...both)), ["d2", "d3"]);
    assert.deepEqual(holders(pictureOf(...both, floor(1300, "d2", false))), ["d3"]);
  });

  it("words assertions, verdicts and sends", () => {
    const verdict = { device: "d2", event: "verdict", assertion: "remove", subject: "d3" };
    const picture = pictureOf(
      { t: 1, device: "d3", event: "action", verb: "remove", by: "d2" },
      { ...verdict, t: 2, outcome: "refused", reason: "policy" },
      { ...verdict, t: 3, outcome: "expired" },
      { t: 4, device: "d1", event: "sent", body: "hi", outcome: "timeout", by: [] },
    );
    assert.deepEqual(sentences(picture), [
      "Scenario: d2 asked to remove d3.",
      "The possessor refused the call of d2 to remove d3 (policy).",
      "No verdict came in time on the call of d2 to remove d3.",
      "d1 sent “hi”: timed out, acknowledged by nobody.",
    ]);
  });

  it("lists type-groups as interests come and go", () => {
    const picture = pictureOf(
      round(0, FOUR),
      { t: 0, device: "d1", event: "interests", types: ["alarm", "light"] },
      { t: 0, device: "d3", event: "interests", types: ["alarm"] },
      { t: 1, device: "d2", event: "action", verb: "interest", type: "alarm" },
      { t: 2, device: "d1", event: "action", verb: "interest", type: "light", drop: true },
      { t: 3, device: "d3", event: "down" },
    );
    assert.deepEqual(standing(picture).groups, [{ type: "alarm", devices: ["d1", "d2"] }]);
  });

  it("keeps subscriptions apart", () => {
    const picture = pictureOf(
      round(1000, ["d1", "d2"], { subscription: "a" }),
      round(1000, ["d1", "d3"], { subscription: "b" }),
    );
    const names = picture.subscriptions.map((each) => standingOf(picture, each, 1100).members.map(({ name }) => name));
    assert.deepEqual(names, [
      ["d1", "d2"],
      ["d1", "d3"],
    ]);
  });

  it("takes names that JavaScript objects have as names, and passes over malformed events", () => {
    const names = ["__proto__", "constructor", "toString"];
    const junk = [
      { t: 1, event: "pulse", device: "x", round: 3 },
      { t: 1, event: "constructor" },
      { t: 1, event: "down" },
    ];
    const sent = JSON.stringify(pictureOf(junk, round(1000, names, { reading: () => ({ constructor: 5 }) })));
    assert.deepEqual(
      standing(JSON.parse(sent)).members.map(({ name, readings }) => [name, readings]),
      names.map((name) => [name, [{ sensor: "constructor", value: 5, unit: "" }]]),
    );
  });

  it("stays the same size however long it runs", () => {
    const noisy = (last) => rounds(1000, last, FOUR).map((event) => ({ ...event, state: String(event.t) }));
    const [early, late] = [1300, 1900].map((last) => JSON.stringify(pictureOf(noisy(last))).length);
    assert.ok(late < 1.01 * early, `${early} bytes grew to ${late}`);
  });

  it("draws the pulse along the relays that it knows, and marks the rest as guessed", () => {
    const [known] = pictureOf(round(1000, namesOf(6))).subscriptions[0].rounds;
    assert.deepEqual(hopsOf(known, []).at(-1), { from: "d2", to: "d6", depth: 2, isGuessed: false });
    const hops = hopsOf({ ...known, via: [-1, -1, -1, 4, 3, -1] }, [
      ["d1", "d2"],
      ["d2", "d3"],
    ]);
    assert.deepEqual(
      hops.map(({ from, to, isGuessed }) => `${from}>${to}${isGuessed ? "?" : ""}`),
      ["d1>d2?", "d2>d3?", "d1>d6?", "d1>d4?", "d4>d5"],
    );
  });

  it("scrubs back and forth to the picture that playing straight through gives", () => {
    const events = condensed([...boots(FOUR), ...rounds(1, 1200, FOUR)]);
    const replay = new Replay(events);
    for (const atMs of [1_150_500, 3000, 700_005, 699_000, 1_200_010, 0]) {
      replay.seek(atMs);
      const played = emptyPicture();
      for (const event of events.filter(({ t }) => t <= atMs)) applyEvent(played, event);
      assert.deepEqual(replay.picture, { ...played, nowMs: atMs });
    }
  });
});
