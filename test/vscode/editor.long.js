import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../../src/base/package-root.js";
import { serveView } from "../../src/view/serve.js";
import { cleanUp } from "../host/support/processes.js";
import { until } from "../support/until.js";
import { launchChromium } from "../view/browser.js";
import { gardenFarm, PROGRAM } from "../view/garden.js";
import { jsonLines, round, rounds } from "../view/story.js";
import { startCodeServer } from "./code-server.js";

const DEADLINE_MS = 180_000;
const ATTEMPT_MS = 10_000;
const FLEET = "version: 1\nfleet: shed\ndevices:\n  tank: { board: esp32c3_supermini }\n";
const FAULTY = `${FLEET}  a: { bord: x }\n  b: { kind: bde }\n  c: { board: esp32c3_supermini, outputs: { pump: { pin: 2 } } }\n`;
const THROWING =
  "duration: 1h\nproject: .\nevents:\n  - { at: 10s, send: bed-1, type: throw, body: boom, reliability: all }\n";

// One editor serves them all, in this order: the workspace starts out untrusted.
describe("the extension in a real VS Code", () => {
  let home, site, project, browser, server, page;

  before(async function () {
    home = mkdtempSync(join(tmpdir(), "systole-editor-"));
    site = await gardenFarm(2);
    project = site.folder;
    for (const folder of ["node_modules", "shed", "faulty"]) mkdirSync(join(project, folder));
    symlinkSync(packagePath(), join(project, "node_modules", "systole"));
    writeFileSync(join(project, "shed", "fleet.yaml"), FLEET);
    writeFileSync(join(project, "faulty", "fleet.yaml"), FAULTY);
    writeFileSync(join(project, "throwing.yaml"), THROWING);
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

  // Name a folder in SYSTOLE_SHOTS to see how each test left the editor.
  afterEach(async function () {
    if (process.env.SYSTOLE_SHOTS)
      await page.screenshot({ path: join(process.env.SYSTOLE_SHOTS, `${this.currentTest.title}.png`) });
  });

  after(async () => {
    await browser?.close();
    await server?.stop();
    await cleanUp();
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

  async function openFile(path) {
    await command("Go to File...");
    await page.locator(".quick-input-box input").fill(join(project, path));
    await choose(path.split("/").at(-1));
  }

  async function onBoard(name, item) {
    await row(new RegExp(`^${name}`)).click({ button: "right" });
    await page.getByRole("menuitem", { name: item }).hover();
    await page.keyboard.press("Enter");
  }

  const chooseFarm = () => choose(/^fleet\.yaml/);
  const problem = (text) => page.locator(".markers-panel .monaco-list-row", { hasText: text }).first();
  const toast = (text) => sees(page, ".notification-toast", text);

  async function answer(title, text) {
    await sees(page, ".quick-input-title", title);
    await page.locator(".quick-input-box input").fill(text);
    await page.keyboard.press("Enter");
  }

  it("marks an error and completes a key, even in an untrusted workspace", async () => {
    await openFile("typo.yaml");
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

  it("marks each error of a fleet file, and its warnings as warnings", async () => {
    await openFile("faulty/fleet.yaml");
    await command("View: Focus Problems");
    await problem('"bord" is not a known key').locator(".codicon-error").waitFor();
    await problem('"bde" is not a kind').locator(".codicon-error").waitFor();
    await problem("pin 2 is a strapping pin").locator(".codicon-warning").waitFor();
    await command("View: Close Editor");
    await command("View: Toggle Panel Visibility");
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

  it("keeps a replay as it was while its tab is hidden, and opens it again", async () => {
    await panel().getByLabel("Speed").selectOption("4");
    await panel().locator("#device").selectOption("oak");
    await page.getByRole("tab", { name: "typo.yaml" }).click();
    await page.locator(".view-line", { hasText: "topolgy" }).waitFor();
    await command("Systole: Show the Pulse View");
    await sees(panel(), "#position", "0:02.500");
    assert.equal(await panel().getByLabel("Speed").inputValue(), "4");
    assert.equal(await panel().locator("#device").inputValue(), "oak");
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
      await command("Systole: Focus on Fleet View");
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
      await panel().getByRole("button", { name: "Remove hay" }).click();
      assert.deepEqual(await until("the action", () => actions.find(({ verb }) => verb !== "look")), {
        verb: "remove",
        device: "hay",
      });

      // Otherwise the rows of this connection could be taken for those of the next.
      await command("Systole: Stop Watching");
      await row("hay").waitFor({ state: "detached" });
      await command("Systole: Forget a Gateway's Token");
      await answer("Forget a gateway's token", gateway.url);
      await command("Systole: Connect to a Gateway");
      await answer("Connect to a gateway", gateway.url);
      await answer("Token for", "sesame");
      await row("hay").waitFor();
    } finally {
      await gateway.close();
    }
    await statusBar().filter({ hasText: "stale" }).waitFor();
    await sees(panel(), "[role=alert]", "The gateway has gone away");
  });

  it("runs none of the project's code until the workspace is trusted", async () => {
    for (const [title, doing] of [
      ["Simulate", "Simulating"],
      ["Flash a Board", "Flashing"],
      ["Check the Project", "Checking"],
      ["Update Boards", "Updating"],
    ]) {
      await command(`Systole: ${title}`);
      // The editor shows no fourth toast within 800 ms, but its list has them all.
      await command("Notifications: Show Notifications");
      await sees(page, ".notifications-center .monaco-list-row", `${doing} runs this workspace's code`);
    }
    await command("Notifications: Clear All Notifications");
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
    await choose("shed/fleet.yaml");
    await choose("tank");
    // This project has no key, which stops the command before it looks for a port.
    await sees(page, ".xterm-rows", "secrets.yaml");
  });

  it("shows a build's failure in the tab, and puts the errors of a check at their lines", async () => {
    site.edit(PROGRAM.replace("const pump", "const pomp"));
    await command("Systole: Simulate");
    await choose("throwing.yaml");
    await sees(panel(), "#notice", "Building");
    assert.equal(await panel().locator("#mode").textContent(), "Building");
    await sees(panel(), "#notice", /could not start.*garden.ts:11: Cannot find name 'pump'/s);
    await sees(panel(), "#mode", "Failed");

    site.edit(`\n${PROGRAM.replace("const pump", "const pomp").replace('setting("dry")', 'setting("dyr")')}`);
    await command("Systole: Check the Project");
    await chooseFarm();
    await toast("The check failed");
    await command("View: Focus Problems");
    await problem(/Cannot find name 'pump'.*Ln 12/).waitFor();
    await problem(/"dyr" is not a setting.*Ln 12/)
      .locator(".codicon-warning")
      .waitFor();
    await command("Notifications: Clear All Notifications");
  });

  it("checks again at a save, and shows the code left in the status bar", async () => {
    site.edit(PROGRAM);
    await openFile("garden.ts");
    await page.locator(".view-line", { hasText: "const pump" }).click();
    await command("File: Save without Formatting");
    await sees(page, '[id="systole.systole.systole.room"]', /bed-1: [\d,]+ bytes of code left/);
    await problem("Cannot find name 'pump'").waitFor({ state: "detached" });
    await command("View: Close Editor");
  });

  it("shows each simulated board's error in the tree, and at its line", async () => {
    await command("Systole: Simulate");
    await choose("throwing.yaml");
    for (const name of ["bed-1", "bed-2"]) {
      await row(new RegExp(`^${name}.*1 error`)).waitFor();
      await problem(new RegExp(`${name} had an error: boom.*Ln 7`)).waitFor();
    }
    await command("Systole: Stop Watching");
    await problem("had an error").waitFor({ state: "detached" });
  });

  it("restarts a real board and shows its log, from the palette and from the tree", async () => {
    delete site.content.devices["bed-2"];
    site.save();
    await site.start();
    await command("Systole: Restart a Board");
    await chooseFarm();
    await choose("bed-1");
    await toast("bed-1 has restarted");
    await command("Systole: Show a Board's Log");
    await chooseFarm();
    await choose("bed-1");
    await sees(page, ".panel .view-line", /first.*program/);

    await command("Systole: Connect to a Gateway");
    await answer("Connect to a gateway", site.url);
    await onBoard("bed-1", "Show a Board's Log");
    await site.gateway.desk.press({ device: "bed-1", button: "flush" });
    await sees(page, ".panel .view-line", /flush.in.eco/);
    await onBoard("bed-1", "Restart a Board");
    const hasRestarted = async () => {
      // The editor forgets a tree's rows while it redraws them, and the command then has to ask.
      if (await choice(/^bed-1/).isVisible()) await choose(/^bed-1/);
      return panel().locator("#log", { hasText: "bed-1 has restarted" }).isVisible();
    };
    await until("bed-1 has restarted", hasRestarted, DEADLINE_MS);
  });

  it("updates a board from the tree, and puts its panic at its line", async () => {
    const doom = 'let isDoomed = false;\nmember.listen("panic", () => {\n  isDoomed = true;\n});\n';
    const wait = 'while (!isDoomed) await sleep(100);\nthrow new Error("doomed");\n';
    site.edit(PROGRAM.replace("{ startMember }", "{ sleep, startMember }") + doom + wait);
    await onBoard("bed-1", "Update Boards");
    await chooseFarm();
    await page.locator(".monaco-dialog-box").getByRole("button", { name: "Update" }).click();
    await sees(panel(), "#update", "on trial");
    await toast("Updated 1 board");
    await site.gateway.desk.send({ type: "panic", body: "", to: "bed-1" });
    await command("View: Focus Problems");
    await problem(/bed-1 panicked: Error: doomed.*Ln 17/).waitFor();
  });
});
