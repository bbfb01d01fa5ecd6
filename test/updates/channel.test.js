import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import fc from "fast-check";
import { FAILURES_MAX } from "../../src/gateway/updates/channel/server.js";
import { Session } from "../../src/gateway/updates/channel/session.js";
import { UpdateKeys, updateKeyOf } from "../../src/gateway/updates/keys.js";
import { BED, gateway, site } from "../gateway/support/site.js";
import { cleanUp, KEY, tempFolder } from "../host/support/processes.js";
import { dial } from "./dial.js";

const keyOf = (name) => updateKeyOf(Buffer.from(KEY, "hex"), name);

describe("the update channel", () => {
  let port, logs;
  beforeEach(async () => {
    const started = await gateway(site({ devices: { "bed-1": BED, "bed-2": BED } }));
    [port, logs] = [started.tether.port, started.logs];
  });
  afterEach(cleanUp);

  it("takes a board's own key, and neither another board's nor the fleet's", async () => {
    assert.ok(await dial(port, "bed-1", keyOf("bed-1")));
    assert.equal(await dial(port, "bed-1", keyOf("bed-2")), undefined);
    assert.equal(await dial(port, "bed-1", Buffer.from(KEY, "hex")), undefined);
    assert.equal(await dial(port, "bed-3", keyOf("bed-3")), undefined);
  });

  it("ends a session at its first forged message, and soon turns that address away for that board", async () => {
    for (let i = 0; i < FAILURES_MAX; i++) {
      const socket = await dial(port, "bed-1", keyOf("bed-1"));
      socket.send(randomBytes(20));
      await socket.closed;
    }
    assert.equal(await dial(port, "bed-1", keyOf("bed-1")), undefined);
    assert.match(logs.join(), /wrong update key for bed-1/);
    assert.ok(await dial(port, "bed-2", keyOf("bed-2")));
  });

  it("survives any messages", () => {
    const message = fc.tuple(fc.integer({ min: 0x8f, max: 0x9c }), fc.uint8Array({ maxLength: 40 }));
    const check = (messages) => {
      const plain = { open: (bytes) => bytes, seal: (bytes) => bytes };
      const session = new Session("bed-1", keyOf("bed-1"), plain, { send() {}, close() {} });
      session.streamConsole(true);
      for (const [command, body] of messages)
        assert.ok(session.receive(Buffer.of(command, ...body)) || !session.isOpen);
      session.close();
    };
    fc.assert(fc.property(fc.array(message), check), { seed: 1, numRuns: 200 });
  });

  it("accepts a board's old key, through a restart, until that board has used the new", () => {
    const [file, old, next] = [join(tempFolder(), "keys.json"), randomBytes(32), randomBytes(32)];
    new UpdateKeys(file, () => [old]).follow(["a", "b"]);
    const keys = new UpdateKeys(file, () => [next]);
    keys.follow(["a", "b"]);
    keys.used("a", updateKeyOf(next, "a"));
    keys.used("b", updateKeyOf(old, "b"));
    assert.deepEqual(keys.of("a"), [updateKeyOf(next, "a")]);
    assert.deepEqual(keys.of("b"), [updateKeyOf(next, "b"), updateKeyOf(old, "b")]);
  });
});
