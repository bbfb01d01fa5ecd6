import assert from "node:assert/strict";
import { join } from "node:path";
import { until } from "../support/until.js";
import { inbox, member, moreRounds, together } from "./support/members.js";
import { cleanUp, tempFolder } from "./support/processes.js";

describe("the host API", () => {
  afterEach(cleanUp);

  it("shares readings across hops, with NaN for a sensor that throws or hangs", async () => {
    const sensors = {
      level: async () => 21.5,
      broken: () => assert.fail("no such device"),
      hung: () => new Promise(() => {}),
    };
    const a = await member("a", { sensors });
    const c = await member("c", { peers: [await member("b", { peers: [a] })] });
    const round = await until("c has the level", () => c.rounds.find((one) => one.reading("a", "level") === 21.5));
    await moreRounds(c, 1);
    assert.equal(round.reading("a", "level"), 21.5, "a round can be kept");
    for (const sensor of ["broken", "hung", "absent"]) assert.ok(Number.isNaN(round.reading("a", sensor)));
    assert.deepEqual(
      a.errors.map(({ message }) => message),
      ["no such device"],
    );
  });

  it("reads a sensor's boolean as 0 or 1", async () => {
    const a = await member("a", { sensors: { open: () => true, shut: async () => false } });
    await until("both are read", () =>
      a.rounds.some((round) => round.reading("a", "open") === 1 && round.reading("a", "shut") === 0),
    );
  });

  it("delivers a message, says who has it, and goes on when the handler throws", async () => {
    const a = await member("a");
    const b = await member("b", { peers: [a] });
    const messages = inbox(b, "vent.north");
    b.listen("fault", () => assert.fail("bad handler"));
    await together([a, b]);
    assert.deepEqual(await a.send("vent", "öffnen", { timeoutMs: 30_000 }), { acknowledged: true, by: ["b"] });
    assert.deepEqual(
      messages.map(({ from, type, text }) => [from, type, text]),
      [["a", "vent", "öffnen"]],
    );
    assert.deepEqual(await a.send("nobody", "", { timeoutMs: 100 }), { acknowledged: false, by: [] });
    assert.throws(() => a.send("vent", "x".repeat(257)), /257 bytes/);
    await a.send("fault", "", { timeoutMs: 30_000 });
    await together([a, b]);
    assert.equal(b.errors[0].message, "bad handler");
  });

  it("hands a floor over with a higher fence", async () => {
    const subscriptions = [{ name: "default", intervalMs: 150, floors: [{ name: "water", voters: ["a"] }] }];
    await assert.rejects(member("a", { subscriptions }), /Give a stateFile/);
    const a = await member("a", { subscriptions, stateFile: join(tempFolder(), "a.json") });
    const b = await member("b", { subscriptions, peers: [a] });
    const changes = [];
    a.floor("water").onChange((change) => changes.push(change));
    a.floor("water").request();
    const first = await until("a holds it", () => a.floor("water").fence());
    b.floor("water").request();
    assert.ok((await until("b holds it", () => b.floor("water").fence())) > first);
    assert.equal(a.floor("water").isHeld(), false);
    assert.deepEqual(changes.slice(0, 2), ["gained", "lost"]);
  });

  it("remembers over a restart that it was removed", async () => {
    const stateFile = join(tempFolder(), "b.json");
    const a = await member("a");
    const b = await member("b", { peers: [a], stateFile });
    await together([a, b]);
    a.remove("b");
    await until("b is out", () => !b.isMember());
    await b.close();
    const again = await member("b", { stateFile });
    await moreRounds(a, 10);
    assert.deepEqual(again.rounds, [], "on its own, it would otherwise found a subscription");
  });

  it("ends an open send when it closes", async () => {
    const a = await member("a");
    const outcome = a.send("nobody", "", { timeoutMs: 3_600_000 });
    await a.close();
    assert.deepEqual(await outcome, { acknowledged: false, by: [] });
  });

  it("refuses bad options with their cause", async () => {
    await assert.rejects(member("a", { key: "abc" }), /64 hex digits, but it has 3 characters/);
    await assert.rejects(member("x".repeat(25)), /25 bytes/);
    await assert.rejects(member("a", { peers: ["nowhere"] }), /peers: "nowhere" is not an address/);
    await assert.rejects(member("a", { intervalMs: 5 }), /100 ms to 1 hour/);
    await assert.rejects(member("b", { listen: (await member("a")).address }), /another program uses that port/);
  });
});
