import assert from "node:assert/strict";
import { join } from "node:path";
import { startLive } from "../../sim/live/live.js";
import { parseScenario, projectScenario } from "../../sim/scenario/load.js";
import { simulate } from "../../sim/simulate.js";
import { packagePath } from "../../src/base/package-root.js";
import { serveTrace } from "../../src/view/serve-trace.js";
import { readTraceFile } from "../../src/view/trace-file.js";
import { cleanUp, tempFolder } from "../host/support/processes.js";
import { until } from "../support/until.js";
import { launchChromium, openPage, userOf } from "./browser.js";

describe("a simulation's page tells the truth", () => {
  let browser, live, events, user, faults;

  before(async function () {
    browser = await launchChromium(this);
  });
  afterEach(() => assert.deepEqual(faults, []));
  after(async () => {
    await live?.stop();
    await browser?.close();
    await cleanUp();
  });

  async function open(url) {
    await user?.page.close();
    const opened = await openPage(browser, url);
    [user, faults] = [userOf(opened.page), opened.faults];
  }

  async function run(scenario, engine = "node") {
    await live?.stop();
    events = [];
    const parsed = typeof scenario === "string" ? parseScenario(scenario) : scenario;
    live = await startLive(parsed, { engine, port: 0, onEvent: (event) => events.push(event) });
    await open(live.url);
  }

  const actionsOf = (verb) => events.filter((event) => event.event === "action" && event.verb === verb);

  // One run serves these, in this order.
  describe("of a fleet that is split", () => {
    const seesSide = (names, lacking) =>
      user.sees("#health [data-concern=side]", `is the possessor of ${names}. That side is missing ${lacking}.`);

    async function split(...names) {
      for (const name of names) await user.page.getByRole("checkbox", { name }).check();
      await user.button("Split these off").click();
    }

    before(async () => {
      const devices = [..."abcdef"].map((name) => `{ name: ${name}1, interests: [alarm] }`);
      await run(`duration: 1h\ninterval: 250ms\ndevices: [${devices}]`);
      await user.sees('[data-fact="last pulse reached"]', "6 of 6");
      await user.page.getByText("Split the fleet").click();
    });

    it("shows each side with its own possessor, and who it is missing", async () => {
      await split("a1", "b1", "c1");
      await seesSide("a1, b1, c1", "d1, e1 and f1");
      await seesSide("d1, e1, f1", "a1, b1 and c1");
      await user.sees('[data-fact="split into"]', "2 sides");
      assert.match(await user.textOf('[data-fact="possessors"]'), /^[abc]1 and [def]1$/);
      assert.doesNotMatch((await user.textOf("header")) + (await user.textOf("#grid-detail")), /reached/);
    });

    it("acts through the device that was picked, and says which", async () => {
      await user.send("alarm", "lost");
      await user.sees("#action-result", "Pick the member to go through");
      for (const [device, side] of [
        ["b1", "a1, b1 and c1"],
        ["e1", "d1, e1 and f1"],
      ]) {
        // The page shows a side before its roster has shed the others, whom a send to all would wait for.
        const lastPulse = () => events.findLast((event) => event.event === "pulse" && event.device === device);
        await until(`${device}'s side is its roster`, () => lastPulse().members.length === 3);
        await user.pick(device);
        await user.send("alarm", `from ${device}`, "all");
        await user.sees("#log", `From the page: ${device} sends alarm “from ${device}”.`);
        await user.sees("#log", `${device} sent “from ${device}”: acknowledged by ${side}.`);
      }
      assert.equal(actionsOf("send").length, 2);

      const heir = (await user.textOf('[data-fact="possessors"]')).includes("f1") ? "e1" : "f1";
      await user.pick(heir);
      await user.button("Cede to").click();
      await user.sees("#log", `${heir} asked the possessor to cede to ${heir}`);
      await user.sees("#health", `${heir} is the possessor of d1, e1, f1`);

      await user.remove("c1");
      await user.sees("#log", "c1 asked to remove c1");
      await user.sees("#health", "c1 is missing: it was removed");
      await user.page.getByLabel("Through", { exact: true }).selectOption("a1");
      await user.enter("Invite", "c1");
      await user.sees("#log", "a1 asked to add c1");
      await seesSide("a1, b1, c1", "d1, e1 and f1");
      await user.page.getByLabel("Through", { exact: true }).selectOption("");
    });

    it("keeps the first split when there is a second", async () => {
      await split("a1", "d1");
      for (const side of ["a1", "b1, c1", "d1", "e1, f1"]) await user.sees("#health", `is the possessor of ${side}.`);
      // Of the 15 links, only b1 to c1 and e1 to f1 are left.
      assert.equal(await user.page.locator("#graph .link.cut").count(), 13);
      await user.button("Heal all").click();
      await user.sees("#health", "Nothing is missing");
    });

    it("lists who holds each interest after a crash, a restart and a removal", async () => {
      await user.pick("a1");
      await user.button("Crash").click();
      await user.sees("#groups", /alarm\s*b1, c1, d1, e1, f1$/);
      await user.button("Restart").click();
      await user.sees("#groups", /alarm\s*a1, b1, c1, d1, e1, f1$/);
      await user.remove("f1");
      await user.sees("#groups", /alarm\s*a1, b1, c1, d1, e1$/);
    });

    it("logs an unreliable send, and one that is refused", async () => {
      await user.pick("b1");
      await user.send("nobody", "hello", "unreliable");
      await user.sees("#log", "b1 sends nobody “hello”, unreliably");
      await user.send("a..b", "hello");
      await user.sees("#log .bad", /Not done: .*a\.\.b/);
    });

    it("says how a run stood when it was stopped", async () => {
      await live.stop();
      await user.sees("#notice", /^\s*The run was stopped at \d:\d\d/);
    });
  });

  const EVENTFUL = `
duration: 4s
interval: 200ms
devices: [{ name: a, interests: [alarm] }, { name: b, interests: [frost] }, c]
subscriptions: { north: { members: [a, c] }, south: { members: [b, c] } }
network: { loss: 2% }
events:
  - { at: 1s, interest: c, type: gate, subscription: south }
  - { at: 2s, cut: [a, b] }
  - { at: 3s, crash: a }`;

  it("keeps the interests of two subscriptions apart, and logs the scenario's events", async () => {
    await run(EVENTFUL.replace("4s", "1h").replace("crash: a", "reboot: a"));
    await user.sees("#log", "Scenario: the link between a and b was cut.");
    await user.sees("#log", "Scenario: a was restarted.");
    await user.page.getByLabel("Subscription").selectOption("north");
    await user.sees("#groups", /^alarm\s*a$/);
    await user.page.getByLabel("Subscription").selectOption("south");
    await user.sees("#groups", /^frost\s*b\s*gate\s*c$/);
  });

  it("always shows the loss in force", async () => {
    const slider = () => user.page.getByLabel("Loss");
    const seesLoss = async (percent, text = `${percent}%`) => {
      await user.sees("#loss-value", new RegExp(`^${text}$`));
      await until("the slider agrees", async () => (await slider().inputValue()) === String(percent));
    };
    await seesLoss(2);
    await slider().fill("13");
    await user.sees('[data-fact="loss"]', "13%");
    await user.page.reload();
    await seesLoss(13);

    const changes = "[{ at: 0.5s, network: { loss: 7%, delay: 9ms } }, { at: 1s, network: { loss: 40% }, device: d2 }]";
    await run(`duration: 1h\ndevices: 3\nevents: ${changes}`);
    await seesLoss(7, "7%, 40% at d2");
    await slider().fill("0");
    await until("the change", () => actionsOf("network").length === 3);
    assert.equal(actionsOf("network")[2].delayMs, 9);
    await seesLoss(0);
  });

  it("says that a run finished, and how", async () => {
    for (const [outcome, how] of [
      ["", "Every guarantee held."],
      ["#> on 1s..2s d1", "and failed. Broken at 0:01: on 1s..2s d1: d1's output was off."],
    ]) {
      // The run waits for the page: no slow browser misses its end.
      await run(`${outcome}\nduration: 1h\ninterval: 200ms\ndevices: 2`);
      await user.sees("#mode", "Live simulation");
      await until("the outcome's time", () => events.at(-1)?.t > 2000);
      await live.stop();
      await user.sees("#notice", how);
    }
    // The page that is open finds the next run at its address, and need not load in time.
    live = await startLive(parseScenario("duration: 8s\ndevices: 2"), {
      engine: "node",
      port: Number(new URL(live.url).port),
    });
    await live.done;
    await user.sees("#notice", "The run finished at 0:08. Every guarantee held.");
    await user.page.waitForEvent("requestfailed");
    assert.equal(await user.textOf("#mode"), "Finished");
    assert.equal(await user.page.locator(".stale").count(), 0);
    assert.ok(await user.button("Send").isDisabled());
  });

  describe("of a replay", () => {
    let server;
    before(async () => {
      const trace = join(tempFolder(), "run.jsonl");
      await simulate(parseScenario(`#> pumps 1500ms..3s c${EVENTFUL}`), { engine: "node", trace });
      server = await serveTrace(await readTraceFile(trace), 0);
      await open(server.url);
    });
    after(() => server.close());

    it("goes to the moment of a failed outcome, and names it", async () => {
      await user.sees("#position", "0:00.000 /");
      await user.button("Go to the broken guarantee").click();
      await user.sees("#position", "0:01.500 /");
      await user.sees("#broken", "Broken at 0:01.5: pumps 1500ms..3s c: c never ran.");
      await user.sees("#log", "Broken: pumps 1500ms..3s c: c never ran.");
    });

    it("has the scenario's events on its scrubber", async () => {
      const mark = user.page.locator('#marks [title="0:03.0: Scenario: a lost power."]');
      const [at, track] = [await mark.boundingBox(), await user.page.locator("#marks").boundingBox()];
      assert.ok(Math.abs((at.x - track.x) / track.width - 0.75) < 0.02);
      await user.page.getByLabel("Go to an event").selectOption("0:03.0: Scenario: a lost power.");
      await user.sees("#position", "0:03.000 /");
      await user.sees("#log", "Scenario: a lost power.");
      await user.sees("#log", "Scenario: the link between a and b was cut.");
    });
  });

  it("says that a fleet runs slower than its interval, and which board is the cause", async () => {
    await run("duration: 1h\ninterval: 100ms\ncpu: 8\ndevices: 5");
    await user.sees("#health", /runs slower than its interval, at a pulse every \d+ms: d\d computes \d+% of the time/);
    await user.sees('[data-fact="every"]', "slowed");
  });

  describe("of a project's programs", () => {
    const value = (name, text) => user.sees(`#device-items output[aria-label="${name}"]`, text);
    before(() => run(projectScenario(packagePath("test/view/garden")), "vm"));

    it("lists what they listen to, for as long as they do", async () => {
      await user.sees("#groups", /^frost\s*bed-1, bed-2\s*throw\s*bed-1, bed-2$/);
      await user.sees("#health", "Nothing is missing");
      await user.send("frost", "", "all");
      await user.sees("#groups", /^throw\s*bed-1, bed-2$/);
    });

    it("dries a bed, and its pump starts until a setting says otherwise", async () => {
      await user.pick("bed-2");
      await value("pump", "off");
      await user.enter("What soil senses", "20");
      await value("soil", /^20(\.\d)? %$/);
      await value("pump", "on");
      await user.page.locator('.node[aria-label^="bed-2"] .bolt').waitFor();
      await user.enter("New value of dry", "5");
      await user.sees("#action-result", "5 is out of range: dry is at least 10");
      await user.enter("New value of dry", "15");
      await value("dry", "15");
      await value("pump", "off");
    });

    it("sets a pin and a choice, presses a button, and shows the log as text", async () => {
      const before = await user.textOf('#device-items output[aria-label="gate"]');
      const level = before === "0" ? "1" : "0";
      await user.page.getByLabel("Pin", { exact: true }).fill("5");
      await user.enter("Level", level);
      await user.sees("#log", `pin 5 was set to ${level} on bed-2`);
      await user.seesNo('#device-items output[aria-label="gate"]', before);
      await user.page.getByLabel("New value of mode").selectOption("boost");
      await user.button("Set mode").click();
      await value("mode", "boost");
      await user.button("Press flush").click();
      await user.sees("#console", "flush in boost");
      await user.sees("#console", "<b>first</b> program");
      await user.sees('[data-fact="load"]', /^[\d.]+%$/);
    });

    it("shows each board's error, at its line", async () => {
      await user.send("throw", "boom", "all");
      for (const name of ["bed-1", "bed-2"])
        await user.sees("#health", new RegExp(`${name} had an error: boom \\(at \\S*bed.ts:7\\)`));
      assert.doesNotMatch(await user.textOf("main"), /No error in a program/);
    });
  });
});
