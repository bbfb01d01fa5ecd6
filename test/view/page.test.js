import assert from "node:assert/strict";
import { Condenser } from "../../src/view/model/condense.js";
import { serveTrace } from "../../src/view/serve-trace.js";
import { serveView } from "../../src/view/serve.js";
import { until } from "../support/until.js";
import { launchChromium, openPage } from "./browser.js";
import { boots, namesOf, round, rounds } from "./story.js";

const THREE = namesOf(3);

describe("the page in Chromium", () => {
  let browser, server, page, faults, actions;

  before(async function () {
    browser = await launchChromium(this);
  });
  after(() => browser?.close());
  afterEach(async () => {
    await page.close();
    await server.close();
    assert.deepEqual(faults, []);
  });

  async function serve(events, { kind = "simulation", title = "test", ...options } = {}) {
    actions = [];
    const act = (action) => {
      if (action.device === "nobody") throw new Error("There is no such device.");
      actions.push(action);
    };
    server = await serveView({ kind, title, act }, options);
    events.forEach(server.publish);
  }

  const open = async (options) => ({ page, faults } = await openPage(browser, server.url, options));
  const sees = (selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
  const button = (name) => page.getByRole("button", { name, exact: true });

  it("shows a device named like markup as text, everywhere", async () => {
    const name = "<img src=x onerror=f()>";
    const events = [
      ...boots([name]),
      { t: 0, device: name, event: "interests", types: [name] },
      { t: 0, device: name, event: "units", units: { [name]: name } },
      { t: 0, device: name, event: "log", level: "error", text: name },
      { t: 0, device: name, event: "floor", name, held: true },
      ...rounds(1, 2, [name, "d2"], { state: name, reading: () => ({ [name]: 1 }) }),
    ];
    await serve(
      events.map((event) => ({ ...event, wait: 3_600_000 })),
      { title: name },
    );
    await open();
    for (const part of [
      "h1",
      "#summary",
      "#graph .node",
      "#device",
      "#devices",
      "#health",
      "#groups",
      "#log",
      ".plot h3",
      ".plot .key",
    ]) {
      await sees(part, name);
    }
    assert.equal(await page.locator("img").count(), 1, "only the logo");
  });

  it("says when the gateway has gone, marks its data stale, and reconnects by itself", async () => {
    await serve(rounds(1, 2, THREE), { kind: "gateway" });
    await open();
    await sees("#mode", "Live");
    assert.equal(await button("Crash").isVisible(), false);

    await server.close();
    await sees("[role=alert]", /The gateway has gone away.*stale, from 0:02/);
    await sees(".stale #mode", "Stale");
    assert.equal(await page.locator(".stale .node").count(), 3);
    assert.equal(await button("Send").isDisabled(), true);

    await serve(round(9000, namesOf(4)), { kind: "gateway", port: server.port });
    await sees("[data-fact=devices]", "4");
    assert.equal(await page.locator(".stale, [role=alert]:visible").count(), 0);
  });

  it("asks for the token, and again if it is wrong", async () => {
    await serve(round(1000, THREE), { kind: "gateway", token: "sesame" });
    await open();
    await page.getByLabel("Token").fill("barley");
    await button("Connect").click();
    await sees("[role=alert]", "That token is wrong");
    await page.getByLabel("Token").fill("sesame");
    await button("Connect").click();
    await sees("[data-fact=devices]", "3");
  });

  it("shows a refusal, and logs it", async () => {
    await serve([...boots(THREE), ...round(1000, THREE)].map((event) => ({ ...event, wait: 3_600_000 })));
    await open();
    await sees("[data-fact=devices]", "3");
    await page.getByLabel("Invite").fill("nobody");
    await page.keyboard.press("Enter");
    await sees("#action-result", "Not done. There is no such device.");
    await sees("#log", "Not done: There is no such device.");
    assert.deepEqual(actions, []);
  });

  it("follows the system's theme until the user picks the other", async () => {
    await serve(round(1000, THREE));
    await open({ colorScheme: "dark" });
    const redOfPage = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
    assert.ok((await redOfPage()) < 50);
    await button("Light theme").click();
    assert.ok((await redOfPage()) > 200);
  });

  it("opens a trace at its broken guarantee, and steps, scrubs and plays", async () => {
    const condenser = new Condenser();
    const violation = { t: 5500, device: null, event: "violation", text: "two holders" };
    const story = [...rounds(1, 5, THREE), violation, ...rounds(6, 8, THREE, { possessor: "d3" })];
    server = await serveTrace({ name: "run.jsonl", events: story.flatMap((event) => condenser.condense(event) ?? []) });
    await open();
    await sees("#position", "0:05.500");
    await sees("#log", "Broken: two holders.");
    assert.equal(await page.locator("#actions").isVisible(), false);

    await button("Step").click();
    await page.keyboard.press(".");
    await sees("#position", "0:06.999");
    await sees("[data-fact=possessor]", "d3");
    await button("Step back").click();
    await sees("[data-fact=possessor]", "d1");

    await page.getByLabel("Time").fill("2100");
    assert.doesNotMatch(await page.locator("#log").innerText(), /Broken/);
    await until("the pulse", async () => (await page.locator("#graph .pulse-dot").count()) === 2);
    await page.getByLabel("Time").fill("2700");
    await until("the replies", async () => (await page.locator("#graph .reply-dot").count()) === 2);

    await page.getByLabel("Speed").selectOption("16");
    await button("Play").click();
    await sees("#position", "0:08.010");
    await button("Play").waitFor();
  });
});
