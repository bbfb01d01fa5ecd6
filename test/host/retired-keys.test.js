import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { HostBytes } from "../../src/host/bytes.js";
import { HostDevice } from "../../src/host/host-device.js";
import { Cursor } from "../../src/protocol/base/cursor.js";
import { changeKeys } from "../../src/protocol/upkeep/keyring.js";
import { Operation, Result } from "../../src/protocol/upkeep/wire.js";
import { cleanUp, later, tempFolder } from "./support/processes.js";

const keyNumbered = (number) => Buffer.from(number.toString(16).padStart(64, "0"), "hex");
const numberOf = (key) => Buffer.from(key).readUInt16BE(30);

describe("a host that restarts after key changes", () => {
  let stateFile, host, warnings;
  beforeEach(() => {
    stateFile = join(tempFolder(), "state.json");
    host = undefined;
    later(() => host?.halt());
  });
  afterEach(cleanUp);

  /** Gives the numbers of the keys in force. */
  async function restart(key, nextKey) {
    await host?.halt();
    warnings = [];
    host = await HostDevice.open({
      name: "gw",
      key: keyNumbered(key),
      nextKey: nextKey && keyNumbered(nextKey),
      listen: { host: "127.0.0.1", port: 0 },
      peers: [],
      subscriptions: [{ name: "farm", intervalMs: 1000 }],
      program: "test",
      stateFile,
      warn: (text) => warnings.push(text),
    });
    return host.keys.map(numberOf);
  }

  function step(operation, key = 0) {
    const { keyring } = host.upkeep;
    const body = Buffer.concat([Buffer.alloc(8), keyNumbered(key)]);
    body.writeDoubleLE(keyring.getAt(9, "i32"));
    const request = new Cursor(host.device.context.platform, HostBytes.copyOf(body), 0);
    assert.equal(
      host.call(() => changeKeys(host.device, keyring, operation, request)),
      Result.Done,
    );
  }

  function changeTo(...keys) {
    for (const key of keys)
      for (const operation of [Operation.Stage, Operation.Switch, Operation.Retire]) step(operation, key);
  }

  it("keeps its stored key when given any that it has retired, and says so", async () => {
    await restart(0);
    changeTo(1, 2, 3);
    for (const given of [1, 2, 3, 0, 1]) {
      assert.deepEqual(await restart(given), [3]);
      assert.match(warnings.join(), given === 3 ? /^$/ : /secrets\.yaml.* out of date/);
    }
    assert.ok(!readFileSync(stateFile, "utf8").includes(keyNumbered(2).toString("hex")));
  });

  it("does not accept the nextKey of a file that is out of date", async () => {
    await restart(0);
    changeTo(1, 2);
    assert.deepEqual(await restart(0, 1), [2]);
    assert.deepEqual(await restart(0, 9), [2]);
    assert.deepEqual(await restart(2, 9), [2, 9]);
  });

  it("keeps its place in a second change when given the key that is on its way out", async () => {
    await restart(0);
    changeTo(1);
    step(Operation.Stage, 2);
    assert.deepEqual(await restart(1), [1, 2]);
    step(Operation.Switch);
    assert.deepEqual([await restart(1), warnings], [[2, 1], []]);
  });

  it("retires the old key when given the new one of a change that ended without it", async () => {
    await restart(0);
    step(Operation.Stage, 1);
    assert.deepEqual([await restart(1), await restart(0)], [[1], [1]]);
  });

  it("takes a key that it has never had, and goes back if that was a slip", async () => {
    await restart(0);
    changeTo(1);
    step(Operation.Stage, 2);
    assert.deepEqual([await restart(9), await restart(1)], [[9], [1]]);
  });

  it("follows a change that is undone, and one back to an earlier key", async () => {
    await restart(0);
    step(Operation.Stage, 1);
    step(Operation.Retire);
    assert.deepEqual([await restart(0, 1), await restart(1)], [[0], [0]]);
    changeTo(1);
    assert.deepEqual([await restart(1), warnings], [[1], []]);
  });

  it("remembers the last 64", async () => {
    await restart(0);
    changeTo(...Array.from({ length: 66 }, (_, i) => i + 1));
    assert.deepEqual([await restart(2), await restart(1)], [[66], [1]]);
  });
});
