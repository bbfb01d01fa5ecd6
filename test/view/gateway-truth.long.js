import assert from "node:assert/strict";
import { BED, bed, gateway, site } from "../gateway/support/site.js";
import { inbox } from "../host/support/members.js";
import { cleanUp, freePort, later } from "../host/support/processes.js";
import { until } from "../support/until.js";
import { launchChromium, openPage, userOf } from "./browser.js";

// One fleet serves them all, in this order.
describe("a gateway's page tells the truth", () => {
  let place, gw, user, faults, alarms;
  const beds = {};

  before(async function () {
    const browser = await launchChromium(this);
    later(() => browser.close());
    const [port, httpPort] = [await freePort(), await freePort()];
    place = site({
      intervalMs: 300,
      devices: { "bed-1": BED, "bed-2": BED, "bed-3": BED },
      gateway: { listen: `127.0.0.1:${port}`, http: { listen: `127.0.0.1:${httpPort}` } },
    });
    gw = await gateway(place);
    for (const name of ["bed-1", "bed-2"]) beds[name] = await bed(place, name, [gw]);
    alarms = inbox(beds["bed-1"], "alarm");
    inbox(beds["bed-2"], "alarm");
    const opened = await openPage(browser, gw.url);
    [user, faults] = [userOf(opened.page), opened.faults];
  });
  afterEach(() => assert.deepEqual(faults, []));
  after(cleanUp);

  /** The page and `status` name the same devices, with the same reasons. */
  async function agreesWithStatus(name, reason) {
    let last;
    await until(
      () => `the page agrees with status: ${JSON.stringify(last)}`,
      async () => {
        const { devices } = await gw.desk.status();
        const status = [devices.map((one) => one.name).sort(), devices.flatMap(({ problem }) => problem?.text ?? [])];
        const shown = ["#devices b", "#health [data-concern=device] span:nth-child(2)"];
        const page = await Promise.all(shown.map((selector) => user.page.locator(selector).allTextContents()));
        last = { status, page };
        const isRight = devices.find((one) => one.name === name).problem?.reason === reason;
        return isRight && JSON.stringify(status) === JSON.stringify(page);
      },
    );
  }

  it("shows a board that never came, with the reason that status gives", async () => {
    await agreesWithStatus("bed-3", "silent");
    await user.sees("#health", "bed-3 is missing: this gateway has not heard it since it started");
    await user.sees('[data-fact="last pulse reached"]', "3 of 4");
    await user.sees("#grid-detail", "The last pulse did not reach bed-3.");
    await user.page.getByRole("option", { name: "bed-3: missing" }).waitFor();
  });

  it("says that a board has another key", async () => {
    const stranger = await bed(place, "bed-3", [gw], { key: "22".repeat(32) });
    await user.sees("#health", /bed-3 is missing: .*another key/);
    await agreesWithStatus("bed-3", (await gw.desk.status()).devices[2].problem.reason);
    await stranger.close();
  });

  it("warns of a typo in an add, never calls it joined, and keeps no ghost", async () => {
    await user.enter("Invite", "bed1");
    const warning = '"bed1" is not a device that this gateway knows. Did you mean "bed-1"?';
    await user.sees("#log .warning", warning);
    await user.sees("#action-result", warning);
    await user.sees("#log", "bed1 never answered, and left the roster.");
    await user.seesNo("#devices", "bed1");
    assert.doesNotMatch(await user.textOf("#log"), /bed1 joined/);
    assert.equal(await user.page.locator("#log .good", { hasText: "bed1" }).count(), 0);

    beds["bed-3"] = await bed(place, "bed-3", [gw]);
    await user.sees("#log .good", "bed-3 joined the roster.");
    await user.sees("#health", "Nothing is missing: 4 devices");
  });

  it("removes nothing without a pick, asks first, and acts once for one gesture", async () => {
    const { page, button } = user;
    assert.equal(await page.locator("#device").inputValue(), "");
    for (const name of ["Remove", "Cede to", "Restart"]) assert.ok(await button(name).isDisabled(), name);
    await user.pick("bed-1");
    await button("Remove").dblclick();
    await user.sees("dialog", "Remove bed-1?");
    await page.keyboard.press("Enter");
    await page.locator("dialog").waitFor({ state: "hidden" });

    await user.sees("#groups", /alarm\s*bed-1, bed-2/);
    await page.getByLabel("Type", { exact: true }).fill("alarm");
    await page.getByLabel("Reliability").selectOption("all");
    await page.getByLabel("Body").fill("twice");
    // Slowly, so that the first click has been answered before the second.
    await button("Send").dblclick({ delay: 150 });
    await user.sees("#log", "gw sent “twice”: acknowledged by bed-1 and bed-2.");
    await user.send("alarm", "last", "all");
    await user.sees("#log", "gw sent “last”");
    assert.deepEqual(
      alarms.map(({ text }) => text),
      ["twice", "last"],
    );
    assert.doesNotMatch(await user.textOf("#log"), /remove bed-1/);
  });

  it("logs an unreliable send, and one that is refused", async () => {
    await user.send("alarm", "maybe", "unreliable");
    await user.sees("#log", "gw sends alarm “maybe”, unreliably");
    await user.send("a..b", "x");
    await user.sees("#log .bad", "Not done: The message cannot be sent");
    await user.send("alarm", "x".repeat(300));
    await user.sees("#log .bad", "Not done: body: is longer than");
  });

  it("names a sensor that the fleet file lacks", async () => {
    const sensors = { wind: { read: () => 7, everyMs: 300 } };
    const guest = await bed(place, "mast", [gw], { sensors });
    await user.sees(".plot h3", "wind");
    await user.seesNo(".plot h3", "unlisted");
    assert.deepEqual(await user.page.locator(".plot h3").allTextContents(), ["soil (%)", "wind"]);
    assert.doesNotMatch(await user.textOf("main"), /#[0-9a-f]{8}/);
    await guest.close();
  });

  it("lists who holds an interest now, after a board has gone, come back with another, or been removed", async () => {
    await beds["bed-2"].close();
    await user.sees("#groups", /^alarm\s*bed-1$/);
    beds["bed-2"] = await bed(place, "bed-2", [gw]);
    inbox(beds["bed-2"], "frost");
    await user.sees("#groups", /^alarm\s*bed-1\s*frost\s*bed-2$/);
    await user.remove("bed-2");
    await user.sees("#log", "gw asked to remove bed-2");
    await user.sees("#groups", /^alarm\s*bed-1$/);
  });

  it("still shows a removed board after the gateway has restarted", async () => {
    await gw.close();
    await user.sees("#mode", "Stale");
    const overflow = await user.page.locator("#device-heading").evaluate((h2) => h2.scrollWidth - h2.clientWidth);
    assert.equal(overflow, 0, "the picker covers the heading's (stale)");
    gw = await gateway(place, "gw", [beds["bed-1"]]);
    await user.sees("#mode", "Live");
    await agreesWithStatus("bed-2", "removed");
    await user.sees("#health", "bed-2 is missing: it was removed. To take it back, run: systole add bed-2");
  });
});
