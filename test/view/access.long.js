import assert from "node:assert/strict";
import { serveView } from "../../src/view/serve.js";
import { until } from "../support/until.js";
import { launchChromium, openPage, userOf } from "./browser.js";
import { boots, round } from "./story.js";

const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };
const FINGER_PX = 44;
const CONTRAST_MIN = 4.5;
/** A draw waits 120 ms for more news, so at this the page is idle for most of the time. */
const DRAW_MS_MAX = 100;
const LONG_NAME = "greenhouse-north-bed-007";

/** All that is cut off, too small to touch, overlapping or too faint. It runs in the page. */
function faultsOfLook({ fingerPx, contrastMin }) {
  const faults = [];
  const label = (element) => `${element.tagName}#${element.id} ${element.textContent.slice(0, 30)}`;
  const all = [...document.querySelectorAll("body *:not(.unseen, option, title)")].filter((one) =>
    one.checkVisibility(),
  );
  if (document.documentElement.scrollWidth > document.documentElement.clientWidth) faults.push("it scrolls sideways");
  for (const element of all.filter((one) =>
    one.matches("button, select, summary, input:not([type=checkbox]), .selection"),
  )) {
    const { width, height } = element.getBoundingClientRect();
    if (Math.round(Math.min(width, height)) < fingerPx) faults.push(`small: ${label(element)}`);
  }
  const luminance = (colour) => {
    const scale = colour.startsWith("color(") ? 1 : 255;
    const [r, g, b] = colour.match(/[\d.]+/g).map((part) => ((part / scale + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const backOf = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour.endsWith(", 0)") ? backOf(element.parentElement) : colour;
  };
  for (const element of all.filter((one) => [...one.childNodes].some((node) => node.nodeValue?.trim()))) {
    const { color, fill, fontSize } = getComputedStyle(element);
    const [ink, paper] = [element.tagName === "text" ? fill : color, backOf(element)].map(luminance);
    if (Math.max(ink / paper, paper / ink) < contrastMin) faults.push(`faint: ${label(element)}`);
    if (parseFloat(fontSize) < 11) faults.push(`tiny: ${label(element)}`);
    if (element.clientWidth > 0 && element.tagName !== "text" && element.scrollWidth > element.clientWidth + 1)
      faults.push(`cut off: ${label(element)}`);
  }
  const graph = document.querySelector("#graph").getBoundingClientRect();
  const names = [...document.querySelectorAll("#graph text.name")].map((text) => [text, text.getBoundingClientRect()]);
  for (const [text, a] of names) {
    if (a.left < graph.left || a.right > graph.right || a.bottom > graph.bottom) faults.push(`outside: ${label(text)}`);
    const meets = (b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
    if (names.some(([other, b]) => other.parentNode !== text.parentNode && meets(b)))
      faults.push(`hidden: ${label(text)}`);
  }
  return faults;
}

describe("the page, for a crowd and for everyone", () => {
  let browser, view, user, faults, actions;

  before(async function () {
    browser = await launchChromium(this);
  });
  after(() => browser?.close());
  afterEach(async () => {
    await user.page.close();
    await view.close();
    assert.deepEqual(faults, []);
  });

  // Name a folder in SYSTOLE_SHOTS to see what the first four tests saw.
  const reading = (name) => ({ soil: 20 + name.length, "#786dd8a0": 1, temperature: 21.5 });

  async function open(size, options) {
    const names = [LONG_NAME, ...Array.from({ length: size - 1 }, (_, index) => `bed-${index + 1}`)];
    actions = [];
    view = await serveView({ kind: "simulation", title: "crowd", act: (action) => void actions.push(action) });
    const facts = {
      ...{ isBoard: true, hasPins: true, subscriptions: [], sensors: ["soil"], outputs: ["pump"], buttons: ["flush"] },
      settings: [{ name: "dry", type: "number", value: 30 }],
    };
    for (const device of names) view.tell({ t: 0, device, event: "facts", facts });
    const story = [
      ...boots(names),
      { t: 1, device: "bed-2", event: "output", name: "pump", on: true },
      { t: 2, device: "bed-3", event: "log", level: "error", text: `it failed at ${"x".repeat(80)}` },
      ...[1, 2, 3].flatMap((second) => round(1000 * second, names, { possessor: "bed-1", reading })),
    ];
    for (const event of story) view.publish({ ...event, wait: 3_600_000 });
    const opened = await openPage(browser, view.url, options);
    [user, faults] = [userOf(opened.page), opened.faults];
    await user.sees('[data-fact="last pulse reached"]', `${size} of ${size}`);
    return names;
  }

  for (const [size, where, options] of [
    [16, "on a desk", {}],
    [16, "on a phone", PHONE],
    [64, "on a desk, in a dark theme", { colorScheme: "dark" }],
    [64, "on a phone, in a dark theme", { ...PHONE, colorScheme: "dark" }],
  ]) {
    it(`shows ${size} devices ${where}, with a running pump and every name whole`, async () => {
      const names = await open(size, options);
      const { page } = user;
      await page.locator('.node[aria-label^="bed-2:"] .shape')[options.hasTouch ? "tap" : "click"]();
      await user.sees('#device-items output[aria-label="pump"]', "on");
      assert.deepEqual(await page.locator(".node:has(.bolt) title").allTextContents(), ["bed-2"]);
      await user.sees("#devices li", /bed-2.*pump on/);
      const written = await page
        .locator(".node")
        .evaluateAll((nodes) =>
          nodes.map((node) => [...node.querySelectorAll(".name")].map((line) => line.textContent).join("")),
        );
      assert.deepEqual(written.toSorted(), names.toSorted());
      if (process.env.SYSTOLE_SHOTS)
        await page.screenshot({ path: `${process.env.SYSTOLE_SHOTS}/${size} ${where}.png`, fullPage: true });
      const limits = { fingerPx: options.hasTouch ? FINGER_PX : 32, contrastMin: CONTRAST_MIN };
      assert.deepEqual(await page.evaluate(faultsOfLook, limits), []);
    });
  }

  it("puts a sensor whose name nobody has told after the others, in plain words", async () => {
    await open(3);
    assert.deepEqual(await user.page.locator(".plot h3").allTextContents(), ["soil", "temperature", "unlisted sensor"]);
    assert.doesNotMatch(await user.textOf("main"), /786dd8a0/);
  });

  it("draws each round of 64 devices in a fraction of the time between two", async () => {
    const names = await open(64);
    const publish = (second) =>
      round(1000 * second, names, {
        possessor: "bed-1",
        state: `n${second}`,
        reading: () => ({ soil: second }),
      }).forEach(view.publish);
    for (let second = 4; second < 160; second++) publish(second);
    await user.sees('[data-fact="state"]', "n159");
    // The thread's own time, which a busy machine does not stretch.
    const inspector = await user.page.context().newCDPSession(user.page);
    await inspector.send("Performance.enable", { timeDomain: "threadTicks" });
    const draws = await user.page.evaluateHandle(() => 10);
    const spentMs = async () => {
      const { metrics } = await inspector.send("Performance.getMetrics");
      return 1000 * metrics.find(({ name }) => name === "TaskDuration").value;
    };
    const beforeMs = await spentMs();
    await draws.evaluate((count) => {
      const menu = document.querySelector("#device");
      for (let draw = 1; draw <= count; draw++) {
        menu.selectedIndex = draw;
        menu.dispatchEvent(new Event("change"));
      }
    });
    const eachMs = ((await spentMs()) - beforeMs) / 10;
    console.log(`      a draw with a new pick takes ${Math.round(eachMs)} ms`);
    assert.ok(eachMs < DRAW_MS_MAX, `${eachMs} ms`);
  });

  it("does every action on 64 devices by keyboard alone", async () => {
    await open(64);
    const { page } = user;
    const focused = () =>
      page.evaluate(() => {
        const { id, ariaLabel, textContent } = document.activeElement;
        return id || ariaLabel || textContent;
      });
    /** A stop for each device would take more presses than this. */
    async function tabTo(name) {
      for (let presses = 0; (await focused()) !== name; presses++) {
        assert.ok(presses < 12, `${name} is not near`);
        await page.keyboard.press("Tab");
      }
      assert.ok(await page.evaluate(() => document.activeElement.matches(":focus-visible")));
    }
    const press = async (...keys) => {
      for (const key of keys) await (/^[A-Z]/.test(key) ? page.keyboard.press(key) : page.keyboard.type(key));
    };
    await tabTo("Show bed-3");
    await press("Tab", "ArrowRight");
    await user.sees("#graph-detail", "bed-2: member, pump on");
    await press("Tab", "ArrowDown", "ArrowDown");
    await user.sees("#grid-detail", "bed-2 at 0:03.0: got the pulse");

    const device = "bed-2";
    const steps = [
      ["What soil senses", ["12", "Enter"], { verb: "sensor", device, name: "soil", value: "12" }],
      ["New value of dry", ["40", "Enter"], { verb: "set", device, name: "dry", value: "40" }],
      ["Press flush", ["Space"], { verb: "press", device, name: "flush" }],
      ["pin", ["4", "Tab", "1", "Enter"], { verb: "pin", device, name: "4", value: "1" }],
      ["restart", ["Enter"], { verb: "restart", device }],
      ["cede", ["Enter"], { verb: "cede", device, by: device }],
      ["crash", ["Enter"], { verb: "crash", device }],
      ["remove", ["Enter", "Tab", "Enter"], { verb: "remove", device, by: device }],
      ["newcomer", ["d9", "Enter"], { verb: "add", device: "d9", by: device }],
      [
        "type",
        ["alarm", "Tab", "Tab", "hi", "Enter"],
        { verb: "send", type: "alarm", body: "hi", reliability: "at-least-one", by: device },
      ],
      ["loss", ["ArrowRight"], { verb: "loss", loss: 0.01 }],
      ["peer", ["ArrowDown", "Tab", "Enter"], { verb: "cut", device, peer: "bed-1" }],
      ["heal", ["Enter"], { verb: "heal" }],
    ];
    for (const [control, keys, action] of steps) {
      await tabTo(control);
      await press(...keys);
      assert.deepEqual(await until(action.verb, () => actions.shift()), action);
    }
    await press("Tab", "Tab", "ArrowDown", "Enter");
    await user.sees("#device-problems", "bed-3 had an error");
    assert.equal(await focused(), "device");
  });
});
