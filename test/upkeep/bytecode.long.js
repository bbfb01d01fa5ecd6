import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { compile } from "../../src/toolchain/compile.js";
import { hostPrimitives } from "../../src/host/cryptography.js";
import { fingerprintOf } from "../../src/protocol/upkeep/keyring.js";
import { virtualVm } from "../support/vm.js";

describe("upkeep, as bytecode", () => {
  it("answers, stores a setting and changes its key, and has both after a reboot", async () => {
    const { bytecode } = await compile({ entry: fileURLToPath(new URL("self-kept.ts", import.meta.url)) });
    const { logs, panics } = virtualVm({ bytecode }).run(12_000);
    const told = logs.map((line) => /^(\w+) (.*)$/.exec(line)).map(([, what, json]) => [what, JSON.parse(json)]);
    const newKey = hostPrimitives.alloc(32).fill(2);
    assert.deepEqual(panics, []);
    assert.deepEqual(Object.fromEntries(told), {
      interests: [{ instance: 1, isBridge: false, type: "vent.south" }],
      set: { outcome: "stored", value: 40.5, min: 10, max: 60 },
      refused: { outcome: "out-of-range", value: 40.5, min: 10, max: 60 },
      settings: [
        { name: "dry", value: 40.5 },
        { name: "manual", value: true },
      ],
      phase: ["done"],
      stored: [40.5, true],
      status: ["1.0", 1, "wire off", ["soil"], fingerprintOf(hostPrimitives, newKey).toString("hex")],
    });
  });
});
