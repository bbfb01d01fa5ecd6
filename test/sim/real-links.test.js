import assert from "node:assert/strict";
import { FileError } from "../../src/yaml/problems.js";
import { COMPILE_MS, eventsOf, scenarioOf } from "./support.js";

const run = (link, document, ...kinds) => eventsOf({ cpu: 1, devices: 4, link, ...document }, "vm", ...kinds);

describe("listed devices on a tether", function () {
  this.timeout(COMPILE_MS);

  it("share a roster with their gateway, warn while it is off, and come back to it", async () => {
    const events = [
      { at: "15s", crash: "gateway" },
      { at: "70s", start: "gateway" },
    ];
    const expect = ["steady 10s..15s d1..d4,gateway", "steady 90s..100s d1..d4,gateway"];
    const logs = await run("tether", { duration: "100s", events, expect }, "log");
    assert.deepEqual(new Set(logs.map(({ level }) => level)), new Set(["warning"]));
    assert.match(logs[0].text, /^gateway gateway:7401 does not answer/);
  });

  it("get loss as delay: nothing is repeated or out of order", async () => {
    const network = { loss: 0.1, jitter: "20ms", duplicate: 0.5 };
    const seen = await run("tether", { duration: "40s", network, expect: ["kept 20s..40s all"] }, "drop", "pulse");
    assert.deepEqual(
      seen.filter(({ reason, t }) => reason === "replay" && t > 20_000),
      [],
    );
    const sentAtMs = new Map(seen.filter((one) => one.device === one.possessor).map(({ round, t }) => [round, t]));
    assert.ok(seen.some(({ round, t }) => t - sentAtMs.get(round) > 200));
  });

  it("are split at the gateway, and keep their connections", async () => {
    const events = [{ at: "10s", partition: [["d1", "d3"]] }];
    const expect = ["steady 30s..40s d1,d3", "steady 30s..40s d2,d4,gateway", "count 0s..40s event=log max=0"];
    await run("tether", { duration: "40s", events, expect });
  });

  it("lose their connection by a cut that names the gateway", async () => {
    const events = [{ at: "10s", cut: ["d2", "gateway"] }];
    const expect = ["steady 30s..35s d1,d3,d4,gateway", "count 10s..20s d2 event=log level=warning min=1"];
    await run("tether", { duration: "35s", events, expect });
  });

  it("leave the gateway its name and its place", () => {
    const refuses = (devices, cause) =>
      assert.throws(
        () => scenarioOf({ duration: "1s", link: "tether", devices }),
        (error) => error instanceof FileError && cause.test(error.message),
      );
    refuses(64, /64 devices are one too many/);
    refuses(["a", "Gateway"], /the name "gateway" is the gateway's/);
  });
});

describe("listed devices with a W5500", function () {
  this.timeout(COMPILE_MS);

  it("ask DHCP, find each other along a line by broadcast, and follow one to its new address", async () => {
    const events = [{ at: "20s", readdress: "d2" }];
    const expect = ["steady 15s..20s all", "steady 40s..45s all"];
    const seen = await run("w5500", { duration: "45s", topology: "line", events, expect }, "log", "datagram");
    const addresses = seen.filter(({ device, text }) => device === "d2" && /is up/.test(text)).map(({ text }) => text);
    assert.deepEqual([addresses[0], addresses.at(-1)], ["Ethernet is up at 10.0.0.2", "Ethernet is up at 10.0.0.5"]);
    assert.ok(seen.some(({ to }) => to === "all"));
  });
});
