import assert from "node:assert/strict";
import fc from "fast-check";
import { HostBytes } from "../../src/host/bytes.js";
import { idOf } from "../../src/protocol/base/context.js";
import { combine, Head, isDirectory, KEY_MASK, lookUp, reportOf } from "../../src/protocol/groups/directory.js";
import { acknowledge, defer } from "../../src/protocol/groups/deferrals.js";
import { groupOf } from "../../src/protocol/groups/tuple.js";
import { MemberSet } from "../../src/protocol/base/member-set.js";
import { damaged } from "./damaged.js";
import { exactly, inbox, names, post, Switchboard } from "./switchboard.js";

/** A busy subscription, and one of each thing that travels in it. */
function sample() {
  const board = new Switchboard(names(4));
  const cargo = [];
  const gateway = board.groups("d4");
  gateway.listen("a", (message) => acknowledge(gateway, defer(gateway, message), ["far", "farther"]), { bridge: true });
  board.fate = () => [];
  for (const name of ["d2", "d3"]) inbox(board.groups(name), "a.b");
  for (let round = 0; round < 3; round++) {
    board.run(1000);
    cargo.push(board.cargo.pulse, ...board.cargo.replies);
  }
  board.fate = () => [2];
  post(board.groups("d2"), groupOf("a"), "all", { reliability: "all" });
  post(board.groups("d2"), groupOf("a"), "many", { reliability: 9, timeoutMs: 1e6 });
  post(board.groups("d2"), exactly("a", "d3"), "one");
  post(board.groups("d3"), groupOf("a"), "once", { reliability: "unreliable" });
  board.run(10);
  return { board, samples: [...cargo.filter(Boolean), ...board.log.map(({ payload }) => payload)] };
}

describe("malformed input from a holder of the key", () => {
  it("never throws, and leaves type-groups working", () => {
    const { board, samples } = sample();
    const groups = board.groups("d2");
    const feed = (bytes, from) => {
      groups.onRouted(idOf(board.platform, from), HostBytes.copyOf(bytes));
      const cargo = HostBytes.copyOf(bytes.subarray(0, 255));
      groups.onPulse(cargo);
      groups.mergeReply(cargo);
      assert.ok((groups.replyCargo()?.length ?? 0) <= 255 && (groups.pulseCargo()?.length ?? 0) <= 255);
      assert.ok(isDirectory(groups.naming.directory));
      groups.members("a");
    };
    fc.assert(fc.property(damaged(samples), fc.constantFrom("d3", "d4", "stranger"), feed), { seed: 1, numRuns: 5000 });
    assert.ok(board.drops("d2").includes("malformed"));

    board.run(4000);
    const outcome = post(groups, exactly("a", "d3"), "after");
    board.run(100);
    assert.deepEqual(outcome, { acknowledged: true, by: ["d3"] });
    assert.deepEqual(board.groups("d1").members("a"), ["d2", "d3"]);
  });
});

describe("merging directories", () => {
  it("gives one result in any order, and never loses a holder", () => {
    const { platform } = new Switchboard([]);
    const merge = (a, b) => combine(platform, a, b, false);
    const keys = fc.array(fc.integer({ min: 1, max: 120 }), { maxLength: 90, size: "max" });
    const check = (members) => {
      const parts = members.map((own, i) => reportOf(platform, 7 * i, own));
      const whole = parts.reduce(merge, platform.alloc(Head.Entries));
      assert.ok(isDirectory(whole));
      assert.deepEqual([...[...parts, ...parts].reduceRight(merge, platform.alloc(Head.Entries))], [...whole]);
      for (const [i, own] of members.entries())
        for (const key of own) {
          const found = new MemberSet(0, 0);
          lookUp(whole, key, KEY_MASK, found);
          assert.ok(found.has(7 * i));
        }
    };
    fc.assert(fc.property(fc.array(keys, { maxLength: 10 }), check), { seed: 1, numRuns: 300 });
  });
});
