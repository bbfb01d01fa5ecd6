import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HostBytes } from "../../src/host/bytes.js";
import { InputError, OperationError } from "../../src/base/errors.js";
import { Storage } from "../../src/host/storage.js";
import { cleanUp, tempFolder } from "./support/processes.js";

describe("a host's storage", () => {
  afterEach(cleanUp);

  it("keeps records over a restart, even one in the middle of a write, for its owner's eyes only", () => {
    const path = join(tempFolder(), "new", "state.json");
    new Storage(path).save("keys", HostBytes.copyOf([0, 255, 7]));
    writeFileSync(`${path}.draft`, '{"version":1,"rec', { mode: 0o600 });
    assert.equal(new Storage(path).load("keys").toString("hex"), "00ff07");
    assert.equal(statSync(path).mode & 0o077, 0);
  });

  it("refuses a damaged or newer file, leaves it as it is, and shows none of it", () => {
    const path = join(tempFolder(), "state.json");
    for (const text of [
      '{"records": 5ec2e7',
      "null",
      '{"version":2,"records":{}}',
      '{"version":1,"records":{"a":"z"}}',
    ]) {
      writeFileSync(path, text);
      const isClear = (error) => error instanceof InputError && error.message.startsWith(path) && !/5ec2e7/.test(error);
      assert.throws(() => new Storage(path), isClear);
      assert.equal(readFileSync(path, "utf8"), text);
    }
  });

  it("says at the start that it cannot write", () => {
    const path = join(tempFolder(), "x".repeat(252));
    assert.throws(() => new Storage(path), OperationError);
  });
});
