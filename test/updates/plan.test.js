import assert from "node:assert/strict";
import { buildId, differences } from "../../src/flash/build-id.js";
import { sha256 } from "../../src/flash/shelf.js";
import { pauseMs } from "../../src/gateway/updates/floor-terms.js";
import { planUpdate } from "../../src/gateway/updates/plan.js";

const WATER = { name: "water", voters: ["a", "b", "c"], leaseMs: 7000 };
const OPTIONS = { waitMs: 0, trialMs: 1, withoutUndo: false, withoutMajority: false };

function build(name, { program = "1", cable = "1", isOverAir = true, ...terms } = {}) {
  const floor = { ...WATER, ...terms };
  const floors = sha256(JSON.stringify(floor));
  const id = buildId({ program: sha256(program), provision: sha256(name + floors), cable: sha256(cable), floors });
  const subscriptions = [{ name: "farm", floors: [floor] }];
  return { id, isOverAir, provision: { name, subscriptions, outputs: [{ name: "pump", floor: floor.name }] } };
}

function board(name, next, { old = {}, ...facts } = {}) {
  const kept = build(name, old);
  return { wanted: build(name, next), isAsked: true, standing: "member", runs: kept.id, kept, pending: [], ...facts };
}

const plan = (boards, options, gateway) =>
  planUpdate(boards, build("gw", gateway).provision, { ...OPTIONS, ...options });
const states = ({ steps }) => steps.map(({ device, state }) => `${device} ${state}`);
const EDITED = { program: "2" };

describe("planning an update", () => {
  it("takes broken boards first and voters last, and leaves those that are current or off", () => {
    const update = plan([
      board("a", EDITED),
      board("b", {}),
      board("c", EDITED, { standing: "off" }),
      board("d", EDITED),
      board("e", {}, { standing: "broken" }),
      board("f", EDITED, { isAsked: false }),
    ]);
    assert.deepEqual(states(update), ["e queued", "d queued", "a queued", "b current", "c off"]);
    assert.deepEqual(update.steps[1].why, ["its program has changed"]);
  });

  it("asks for the cable for a new link, a wired board with no Wi-Fi, and a board from the first release", () => {
    const released = board("c", EDITED, { runs: "0eda12a0", kept: undefined });
    const update = plan([board("a", { cable: "2" }), board("b", { ...EDITED, isOverAir: false }), released]);
    assert.deepEqual(states(update), ["a cable", "b cable", "c cable"]);
    assert.match(differences("0eda12a0", build("c").id)[0], /flashed before/);
  });

  it("needs a flag for a working board whose build is not kept", () => {
    const boards = [board("a", EDITED, { kept: undefined })];
    assert.match(plan(boards).notes[0], /could not be undone on a.*--no-undo/);
    assert.equal(plan(boards).phase, "refused");
    assert.equal(plan(boards, { withoutUndo: true }).phase, "planned");
  });

  for (const [change, terms] of Object.entries({
    "one more voter": { voters: ["a", "b", "c", "d"] },
    "one voter less": { voters: ["a", "b"] },
    "a shorter lease": { leaseMs: 3000 },
  }))
    it(`allows ${change}, and says to restart the gateway`, () => {
      const { phase, notes } = plan([board("a", terms), board("b", terms)]);
      assert.equal(phase, "planned");
      assert.match(notes[0], /restart every gateway/);
    });

  const FOUR = { voters: ["a", "b", "c", "d"] };
  const FIVE = { voters: ["a", "b", "c", "d", "e"] };
  for (const [change, boards, gateway] of [
    ["a replaced voter", [board("a", { voters: ["a", "b", "d"] })]],
    ["a voter and the lease at once", [board("a", { ...FOUR, leaseMs: 3000 })]],
    ["fewer holders", [board("a", {}, { old: { holders: 2 } })], { holders: 2 }],
    ["a new name", [board("a", { name: "tap" })]],
    [
      "a second step while a board that is off has missed the first",
      [board("a", FIVE, { old: FOUR }), board("b", FIVE, { standing: "off" })],
      FOUR,
    ],
    [
      "a second step while a board that is not asked for has missed the first",
      [board("a", FIVE, { old: FOUR }), board("b", FIVE, { isAsked: false })],
      FOUR,
    ],
    ["a second step while the gateway has missed the first", [board("a", FIVE, { old: FOUR })]],
    [
      "a second step while the first may still be undone",
      [board("a", FIVE, { old: FOUR, pending: [build("a")] })],
      FOUR,
    ],
    ["a third set of terms", [board("a", {}, { old: FOUR }), board("b", {}, { old: { leaseMs: 3000 } })]],
    [
      "a step while a board's terms are not known",
      [board("a", FOUR), board("b", FOUR, { runs: undefined, kept: undefined, standing: "off" })],
    ],
  ])
    it(`refuses ${change}, with the steps`, () => {
      const { phase, notes } = plan(boards, { withoutUndo: true }, gateway);
      assert.equal(phase, "refused");
      assert.match(notes[0], /add one voter, or remove one/);
    });

  it("keeps a voter off for its longer lease, on the way back too", () => {
    const terms = (name, leaseMs) => build(name, { leaseMs }).provision;
    assert.equal(pauseMs([terms("a", 7000)], terms("a", 3000)), 7140);
    assert.equal(pauseMs([terms("a", 7000), terms("a", 10_000)], terms("a", 7000)), 10_200);
    assert.equal(pauseMs([terms("a", 3000)], terms("a", 7000)), 0);
    assert.equal(pauseMs([terms("d", 7000)], terms("d", 3000)), 0);
  });
});
