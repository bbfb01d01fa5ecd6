import assert from "node:assert/strict";
import { isForUser, levelAndText } from "../../src/gateway/updates/console-lines.js";

describe("a board's console", () => {
  it("hides the runtime's connection, but not a program's warning that starts alike", () => {
    const runtime = ["* connected to pi.lan", "* connection to pi.lan closed", '* connection error: "no route"'];
    const program = ["* connected to the wrong tank", "* connection to the tank is lost"];
    assert.deepEqual([...runtime, ...program].filter(isForUser), program);
  });

  it("does not warn of a restart that was asked for", () => {
    assert.equal(levelAndText("* RESTART requested").level, "log");
  });
});
