import assert from "node:assert/strict";
import { cleanUp, later } from "../host/support/processes.js";
import { launchChromium, openPage, userOf } from "./browser.js";
import { gardenFarm, PROGRAM } from "./garden.js";

// One fleet serves them all, in this order.
describe("running three emulated boards from a gateway's page", () => {
  let site, edited, user, faults;
  const value = (name, text) => user.sees(`#device-items output[aria-label="${name}"]`, text);
  const statusOf = async (name) => (await site.gateway.desk.status()).devices.find((one) => one.name === name);

  before(async function () {
    const browser = await launchChromium(this);
    later(() => browser.close());
    site = await gardenFarm(3);
    site.edit(
      `${PROGRAM.replace("first", "second")}
let isDoomed = false;
member.listen("panic", () => {
  isDoomed = true;
});
while (!isDoomed) await sleep(100);
throw new Error("doomed");
`.replace("{ startMember }", "{ sleep, startMember }"),
    );
    edited = await site.build();
    site.edit(PROGRAM);
    await site.start();
    const opened = await openPage(browser, `${site.url}/`);
    [user, faults] = [userOf(opened.page), opened.faults];
    await user.sees("#health", "Nothing is missing: 4 devices");
    await user.pick("bed-2");
  });
  afterEach(() => assert.deepEqual(faults, []));
  after(cleanUp);

  it("changes a setting, and says why another change is refused", async () => {
    await value("dry", "30");
    await user.enter("New value of dry", "44");
    await user.sees("#log", "bed-2 stored dry = 44.");
    await value("dry", "44");
    await user.page.getByLabel("New value of mode").selectOption("boost");
    await user.button("Set mode").click();
    await value("mode", "boost");
    await user.enter("New value of dry", "99");
    await user.sees("#log", "Not done: 99 is out of range");
    assert.deepEqual((await statusOf("bed-2")).settings, { dry: 44, mode: "boost" });
    assert.equal(await user.page.getByLabel("What soil senses").count(), 0);
  });

  it("presses a button, and reads the board's log as text", async () => {
    await user.button("Press flush").dblclick();
    await user.sees("#log", "bed-2 had the press of flush.");
    await user.sees("#console", "flush in boost");
    await user.sees("#console", "<b>first</b> program");
    const presses = Object.values(site.boards).map(({ lines }) => lines.filter((line) => /^flush/.test(line)).length);
    assert.deepEqual(presses, [0, 1, 0]);
  });

  it("shows the error of a board that is not picked, at its line", async () => {
    await site.gateway.desk.send({ type: "throw", body: "boom", to: "bed-1" });
    await user.sees("#health", /bed-1 had an error: boom \(at \S*garden.ts:7\)/);
  });

  it("restarts a board", async () => {
    await user.button("Restart").click();
    await user.sees("#log", "bed-2 has restarted.");
    await user.sees('[data-fact="restarts"]', /^1; last: systole restart/);
  });

  it("follows an update, and shows the new build", async () => {
    await user.sees('[data-fact="build"]', site.report("bed-2").build);
    await site.update(edited, { trialMs: 2000 });
    await user.sees("#update", "An update is under way");
    await user.page.locator("#update progress").first().waitFor();
    await site.updated();
    await user.sees("#update", "The last update has ended: 3 boards updated");
    await user.sees("#log", /bed-3.* got the new build/);
    await user.sees('[data-fact="build"]', edited[1].build.id);
    await user.sees("#console", "<b>second</b> program");
    await user.seesNo("#health", "had an error");
  });

  it("shows a board's last panic", async () => {
    await site.gateway.desk.send({ type: "panic", body: "", to: "bed-2" });
    await user.sees('[data-fact="last panic"]', /doomed at \S*garden.ts:18/);
    await user.sees("#health", /bed-2 panicked: Error: doomed/);
    await site.runs("bed-2", edited[1].build.id);
    await user.sees('[data-fact="state"]', /member|possessor/);
    await user.sees("#health", /bed-2 panicked: Error: doomed/);
  });

  it("says why a board that was switched off is missing", async () => {
    site.boards["bed-3"].cutPower();
    await user.button("Show bed-3").click();
    await user.sees(
      "#device-problems",
      /bed-3 is missing: it was last heard \d+s ago. Check its power and its network./,
    );
    await user.sees('[data-fact="state"]', "missing");
    await value("pump", "–");
  });
});
