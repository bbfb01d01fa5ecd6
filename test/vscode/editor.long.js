import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../../src/base/package-root.js";
import { serveView } from "../../src/view/serve.js";
import { until } from "../support/until.js";
import { launchChromium } from "../view/browser.js";
import { jsonLines, round, rounds } from "../view/story.js";
import { startCodeServer } from "./code-server.js";

const DEADLINE_MS = 180_000;
const ATTEMPT_MS = 10_000;
const FLEET = "version: 1\nfleet: shed\ndevices:\n  tank: { board: esp32c3_supermini }\n";

// One editor serves them all, in this order: the workspace starts out untrusted.
describe("the extension in a real VS Code", () => {
  let home, project, browser, server, page;

  before(async function () {
    home = mkdtempSync(join(tmpdir(), "systole-editor-"));
    project = join(home, "project");
    mkdirSync(join(project, "node_modules"), { recursive: true });
    symlinkSync(packagePath(), join(project, "node_modules", "systole"));
    writeFileSync(join(project, "fleet.yaml"), FLEET);
    writeFileSync(join(project, "three.yaml"), "duration: 10m\ndevices: 3\n");
    writeFileSync(join(project, "typo.yaml"), "duration: 1m\ndevices: 3\ntopolgy: ring\n");
    const trace = [...rounds(1, 3, ["ash", "oak"]), ...rounds(4, 600, ["ash", "oak"], { possessor: "oak" })];
    writeFileSync(join(project, "run.jsonl"), jsonLines(trace));
    browser = await launchChromium(this);
    server = await startCodeServer(this, home);
    page = await browser.newPage({ viewport: { width: 1600, height: 900 } });
    page.setDefaultTimeout(DEADLINE_MS);
    await page.goto(`${server.url}?folder=${encodeURIComponent(project)}`);
    await row("fleet.yaml").waitFor();
  });

  after(async () => {
    await browser?.close();
    await server?.stop();
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });

  const row = (text) => page.getByRole("treeitem").filter({ hasText: text }).first();
  const statusBar = () => page.locator('[id="systole.systole.systole.pulse"]');
  const panel = () => page.frameLocator("iframe.webview").frameLocator("#active-frame");
  const sees = (where, selector, text) => where.locator(selector, { hasText: text }).first().waitFor();
  const choice = (text) => page.locator(".quick-input-list .monaco-list-row", { hasText: text }).first();
  const choose = (text) => choice(text).click();

  /** The palette lists the commands of the moment it opened, and closes if the focus moves, so this may take tries. */
  async function command(title) {
    const attempt = async () => {
      await page.keyboard.press("Escape");
      // Keys go to a webview while it has the focus.
      await page.locator(".part.sidebar .title-label").click();
      await page.keyboard.press("F1");
      await page.locator(".quick-input-box input").fill(`>${title}`, { timeout: ATTEMPT_MS });
      await choice(title).waitFor({ timeout: ATTEMPT_MS });
    };
    await until(
      title,
      () =>
        attempt().then(
          () => true,
          () => false,
        ),
      DEADLINE_MS,
    );
    await choose(title);
  }

  async function answer(title, text) {
    await sees(page, ".quick-input-title", title);
    await page.locator(".quick-input-box input").fill(text);
    await page.keyboard.press("Enter");
  }

  it("marks an error and completes a key, even in an untrusted workspace", async () => {
    await row("typo.yaml").click();
    await page.locator(".squiggly-error").waitFor();
    await command("View: Focus Problems");
    await row('Did you mean "topology"?').waitFor();
    await command("View: Toggle Panel Visibility");

    await page.locator(".view-line", { hasText: "topolgy" }).click();
    await page.keyboard.press("Control+End");
    await page.keyboard.type("netw");
    await page.keyboard.press("Control+Space");
    await sees(page, ".suggest-widget .monaco-list-row", "network");
    await page.keyboard.press("Escape");
  });

  it("replays a trace, and the tree follows the panel", async () => {
    await command("Systole: Open a Trace");
    await sees(page, ".quick-input-list .monaco-list-row", "run.jsonl");
    await choose("run.jsonl");
    await sees(panel(), "#mode", "Replay");
    await command("View: Show Systole");
    await panel().getByLabel("Time").fill("300500");
    await row(/oak.*possessor/).waitFor();
    await panel().getByLabel("Time").fill("2500");
    await row(/ash.*possessor/).waitFor();
  });

  it("follows the editor's theme", async () => {
    const background = () =>
      panel()
        .locator("body")
        .evaluate((body) => getComputedStyle(body).backgroundColor);
    assert.match(await background(), /^rgb\(2\d\d,/);
    await command("Preferences: Toggle between Light/Dark Themes");
    await until("a dark panel", async () => /^rgb\(\d\d?,/.test(await background()));
  });

  it("asks for a gateway's token once, acts with it, and says when the gateway has gone", async () => {
    const actions = [];
    const name = "$(bug) pi";
    const gateway = await serveView(
      { kind: "gateway", title: "barn", act: (action) => void actions.push(action) },
      { token: "sesame" },
    );
    try {
      for (const event of round(1000, [name, "hay"])) gateway.publish({ ...event, wait: 3_600_000 });
      await command("Systole: Connect to a Gateway");
      await answer("Connect to a gateway", gateway.url);
      await answer("Token for", "sesame");
      await row("hay").waitFor();
      await command("Systole: Stop Watching");
      await row("hay").waitFor({ state: "detached" });

      await command("Systole: Connect to a Gateway");
      await answer("Connect to a gateway", gateway.url);
      await row(name).waitFor();
      await statusBar().filter({ hasText: "(bug) pi" }).waitFor();
      await panel().locator("#device").selectOption("hay");
      await panel().getByRole("button", { name: "Remove" }).click();
      assert.deepEqual(await until("the action", () => actions[0]), { verb: "remove", device: "hay" });
    } finally {
      await gateway.close();
    }
    await statusBar().filter({ hasText: "stale" }).waitFor();
    await sees(panel(), "[role=alert]", "The gateway has gone away");
  });

  it("neither simulates nor flashes until the workspace is trusted", async () => {
    await command("Systole: Simulate");
    await sees(page, ".notification-toast", "Simulating runs this workspace's code");
    await command("Systole: Flash a Board");
    await sees(page, ".notification-toast", "Flashing runs this workspace's code");
    await command("Workspaces: Manage Workspace Trust");
    await page
      .getByRole("button", { name: /^Trust/ })
      .first()
      .click();
    await page.locator('[id="status.workspaceTrust"]').waitFor({ state: "detached" });
    // Newer editors show the trust page as a dialog.
    const dialog = page.locator(".monaco-modal-editor-block");
    if (await dialog.isVisible()) await dialog.locator(".codicon-close:visible").first().click();
    await dialog.waitFor({ state: "hidden" });
  });

  it("simulates from the command palette, and pulses arrive in the tree, the panel and the status bar", async () => {
    await command("Systole: Focus on Fleet View");
    await command("Systole: Simulate");
    await choose("three.yaml");
    await row(/pulse \d+, 3 members/).waitFor();
    await row(/d\d.*possessor.*temperature 20/).waitFor();
    await statusBar()
      .filter({ hasText: /from d\d, 3\/3/ })
      .waitFor();
    await sees(panel(), '[data-fact="last pulse reached"]', "3 of 3");
    const numberIn = async (place) => Number(/pulse (\d+)/.exec(await place.innerText())[1]);
    const lastSecondInGrid = async () => {
      await panel().locator("#grid").press("End");
      const [, minutes, seconds] = /at (\d+):(\d+)/.exec(await panel().locator("#announcer").textContent());
      return 60 * minutes + Number(seconds);
    };
    for (const pulses of [() => numberIn(row("3 members")), () => numberIn(statusBar()), lastSecondInGrid]) {
      const before = await pulses();
      await until("two more pulses", async () => (await pulses()) >= before + 2);
    }
  });

  it("flashes the chosen board through the project's own command", async () => {
    await command("Systole: Flash a Board");
    await choose("tank");
    // This project has no key, which stops the command before it looks for a port.
    await sees(page, ".xterm-rows", "secrets.yaml");
  });
});
