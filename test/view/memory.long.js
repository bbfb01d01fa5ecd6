import assert from "node:assert/strict";
import { serveView } from "../../src/view/serve.js";
import { launchChromium, openPage } from "./browser.js";
import { boots, namesOf, round } from "./story.js";

const MEMBERS = namesOf(64);
/** Enough to fill the history of rounds and the log. */
const WARM_UP_PULSES = 300;
const PULSES = 1000;
const PULSES_PER_DRAW = 10;
/** Keeping every round would add about 5 MB. */
const GROWTH_BYTES_MAX = 500_000;
const SAMPLES = 12;

/** What a snapshot finds alive. The heap's used size would also count gaps, and code that V8 optimises late. */
async function liveBytes(inspector) {
  const chunks = [];
  const take = ({ chunk }) => chunks.push(chunk);
  inspector.on("HeapProfiler.addHeapSnapshotChunk", take);
  await inspector.send("HeapProfiler.takeHeapSnapshot");
  inspector.off("HeapProfiler.addHeapSnapshotChunk", take);
  const { snapshot, nodes } = JSON.parse(chunks.join(""));
  const { node_fields: fields, node_types: types } = snapshot.meta;
  const [typeAt, sizeAt] = [fields.indexOf("type"), fields.indexOf("self_size")];
  let bytes = 0;
  for (let at = 0; at < nodes.length; at += fields.length)
    if (types[typeAt][nodes[at + typeAt]] !== "code") bytes += nodes[at + sizeAt];
  return bytes;
}

/** The least of several samples, since a drawing can make garbage between a collection and the count. */
async function liveMemory(inspector) {
  const least = { nodes: Infinity, jsEventListeners: Infinity };
  for (let sample = 0; sample < SAMPLES; sample++) {
    await inspector.send("HeapProfiler.collectGarbage");
    const counts = await inspector.send("Memory.getDOMCounters");
    for (const name of Object.keys(least)) least[name] = Math.min(least[name], counts[name]);
  }
  return { ...least, bytes: await liveBytes(inspector) };
}

describe("the page's memory", () => {
  it("stays flat over 1,000 pulses of 64 members", async function () {
    const browser = await launchChromium(this);
    const view = await serveView({ kind: "simulation", title: "memory", act() {} });
    try {
      boots(MEMBERS).forEach(view.publish);
      const { page, faults } = await openPage(browser, view.url);
      const inspector = await page.context().newCDPSession(page);
      let pulse = 0;

      async function measureAfter(pulses) {
        for (const last = pulse + pulses; pulse < last;) {
          pulse++;
          const reading = (name) => ({
            a: Math.sin(pulse),
            b: name.length + pulse / 7,
            c: pulse % 9 ? 1.5 : null,
            d: 0,
          });
          const possessor = MEMBERS[Math.floor(pulse / 100)];
          const missing = pulse % 10 === 3 ? ["d64"] : [];
          round(pulse * 1000, MEMBERS, { possessor, missing, reading, state: `n${pulse}` }).forEach(view.publish);
          if (pulse % PULSES_PER_DRAW > 0) continue;
          await page.evaluate(async (state) => {
            while (!document.getElementById("log").textContent.includes(state))
              await new Promise(requestAnimationFrame);
          }, `“n${pulse}”`);
        }
        return liveMemory(inspector);
      }

      const before = await measureAfter(WARM_UP_PULSES);
      const after = await measureAfter(PULSES);
      const report = `before ${JSON.stringify(before)}, after ${JSON.stringify(after)}`;
      console.log(`      ${report}`);
      assert.ok(after.bytes - before.bytes < GROWTH_BYTES_MAX, report);
      assert.ok(after.nodes < 1.1 * before.nodes, report);
      assert.ok(after.jsEventListeners <= before.jsEventListeners, report);
      assert.deepEqual(faults, []);
    } finally {
      await view.close();
      await browser.close();
    }
  });
});
