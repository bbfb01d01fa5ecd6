import assert from "node:assert/strict";
import { checkModel, checkPlaces } from "./model.js";

describe("the floor's Promela model, rule by rule", () => {
  for (const rule of ["NO_PROMISE", "NO_SIT_OUT", "LEASE_FROM_VOTES", "LEASE_FROM_GRANT", "GRANT_TWICE", "TAKE_BACK"])
    it(`finds two holders with ${rule}`, async function () {
      assert.equal((await checkModel(this, rule, "ONLY_HOLDERS")).fault, "two holders");
    });

  it("finds a fence that does not rise if voters store none", async function () {
    const { fault } = await checkModel(this, "FENCES", "NO_STORE", "LEASE=1", "GRANTS=1");
    assert.equal(fault, "a fence that does not rise");
  });

  for (const options of [
    ["FENCES", "LEASE=1", "GRANTS=1"],
    ["RIVALS=3", "TOKENS=3", "REBOOTS=2", "LEASE=1"],
    ["LEASE=3"],
  ])
    it(`finds no fault with ${options.join(", ")}`, async function () {
      assert.equal((await checkModel(this, ...options)).fault, undefined);
    });
});

describe("the Promela model of a floor with two holders", () => {
  it("never has three outputs on, nor two holders of one place", async function () {
    const { fault, states } = await checkPlaces(this);
    assert.equal(fault, undefined);
    assert.ok(states > 1_000_000, `only ${states} states: the model no longer gets far`);
  });

  for (const rule of ["SAME_TERMS", "SIT_OUT_FIRST"])
    it(`has three outputs on with ${rule}`, async function () {
      assert.equal((await checkPlaces(this, rule, "ONLY_OUTPUTS")).fault, "too many outputs");
    });

  // A third output would take a fourth token, beside the one that is released.
  it("has two holders of one place with RELEASE_ALL", async function () {
    assert.equal((await checkPlaces(this, "RELEASE_ALL")).fault, "two holders");
  });
});
