import assert from "node:assert/strict";
import { startLive } from "../../sim/live/live.js";
import { parseScenario } from "../../sim/scenario/load.js";
import { until } from "../support/until.js";
import { launchChromium, openPage } from "./browser.js";

describe("the page on a live fleet of VMs", function () {
  // The first run on a machine compiles the firmware.
  this.timeout(240_000);

  it("crashes the possessor by a click, and shows its successor", async function () {
    const browser = await launchChromium(this);
    const scenario = parseScenario("duration: 10m\ninterval: 500ms\ndevices: 4\n");
    let lastPulser;
    const onEvent = ({ event, possessor }) => event === "pulse" && (lastPulser = possessor);
    let live;
    try {
      live = await startLive(scenario, { engine: "vm", port: 0, onEvent });
      const { page, faults } = await openPage(browser, live.url);
      const possessor = page.locator("#graph .node.possessor");
      const reached = (text) => page.locator('[data-fact="last pulse reached"]', { hasText: text }).waitFor();
      await reached("4 of 4");
      const first = await possessor.locator("title").textContent();
      assert.equal(first, lastPulser);

      await possessor.locator(".glyph").click();
      await page.getByRole("button", { name: "Crash" }).click();
      await page.getByRole("option", { name: `${first}: off` }).waitFor();
      await reached("3 of 4");
      await until("one possessor", async () => (await possessor.count()) === 1);
      const successor = await possessor.locator("title").textContent();
      assert.notEqual(successor, first);
      assert.equal(successor, lastPulser);
      assert.ok((await page.locator("#log").innerText()).includes(`${successor} took over the pulse from ${first}.`));
      assert.deepEqual(faults, []);
    } finally {
      await live?.stop();
      await browser.close();
    }
  });
});
