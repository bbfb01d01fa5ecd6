import { chromium } from "playwright-core";
import { needs } from "../support/programs.js";

const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];
const DEADLINE_MS = 45_000;

export function launchChromium(context) {
  return chromium.launch({ executablePath: needs(context, "chromium", "apt-get install chromium"), args: QUIET });
}

/** A page, and the list of what it threw, what its policy blocked and what it asked of any other server. */
export async function openPage(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
  const faults = [];
  page.setDefaultTimeout(DEADLINE_MS);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(`asked for ${request.url()}`));
  await page.goto(url);
  return { page, faults };
}

/** What a user does on a page, and what they wait to see. */
export function userOf(page) {
  const button = (name) => page.getByRole("button", { name, exact: true });
  const textOf = (selector) => page.locator(selector).evaluate((element) => element.textContent);
  return {
    page,
    button,
    textOf,
    sees: (selector, text) =>
      page
        .locator(selector, { hasText: text })
        .first()
        .waitFor()
        .catch(async (cause) => {
          const shown = await page.locator(selector).allTextContents();
          throw new Error(`${selector} never showed ${text}, only: ${shown.join(" | ")}`, { cause });
        }),
    seesNo: (selector, text) => page.locator(selector, { hasText: text }).first().waitFor({ state: "hidden" }),
    pick: (device) => page.locator("#device").selectOption(device),
    async enter(label, text) {
      await page.getByLabel(label, { exact: true }).fill(text);
      await page.keyboard.press("Enter");
    },
    async send(type, body, reliability = "at-least-one") {
      await page.getByLabel("Type", { exact: true }).fill(type);
      await page.getByLabel("Body").fill(body);
      await page.getByLabel("Reliability").selectOption(reliability);
      await button("Send").click();
    },
    async remove(device) {
      await page.locator("#device").selectOption(device);
      await button("Remove").click();
      await button(`Remove ${device}`).click();
    },
  };
}
