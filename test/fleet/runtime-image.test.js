import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { fetchRuntime, readRuntime } from "../../src/flash/runtime-image.js";
import { folderWith, quietProgress, standInRuntime } from "./project.js";

describe("the pinned runtime", () => {
  let server, requests, answer;

  beforeEach(async () => {
    requests = [];
    server = createServer((request, response) => {
      requests.push(request.url);
      answer(response);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    process.env.SYSTOLE_RUNTIME_URL = `http://127.0.0.1:${server.address().port}/`;
  });

  afterEach(() => {
    delete process.env.SYSTOLE_RUNTIME_URL;
    server.close().closeAllConnections();
  });

  it("is downloaded once, by its version", async () => {
    const [cache, image] = [folderWith(), standInRuntime(5, 0)];
    answer = (response) => response.end(image);
    for (let i = 0; i < 2; i++) assert.deepEqual(await fetchRuntime("esp32c3", cache, quietProgress()), image);
    assert.deepEqual(requests, ["/v2.16.1/devicescript-esp32c3-esp32c3_bare-0x0.bin"]);
  });

  it("is fetched again if the copy has changed, and refused if that is not what was first used", async () => {
    const [cache, image] = [folderWith(), standInRuntime()];
    const fetch = () => fetchRuntime("esp32", cache, quietProgress());
    const spoil = () => writeFileSync(join(cache, "v2.16.1/devicescript-esp32-esp32_bare-0x1000.bin"), other);
    const other = Buffer.concat([image, Buffer.of(1)]);
    answer = (response) => response.end(image);
    await fetch();
    spoil();
    assert.deepEqual(await fetch(), image);
    spoil();
    answer = (response) => response.end(other);
    await assert.rejects(fetch(), /not the runtime that this project first used.*delete .*\.sha256/s);
  });

  const flipped = (at) => (response) => response.end(Object.assign(standInRuntime(), { [at]: 99 }));
  const failures = {
    "its bootloader is damaged": flipped(33),
    "its application is damaged": flipped(0xf000 + 33),
    "its application's header is damaged": flipped(0xf000 + 4),
    "it is cut short": (response) => response.end(standInRuntime().subarray(0, 0xf020)),
    "it is not there": (response) => response.writeHead(404).end(),
    "a page comes instead": (response) => response.end("<html>Please log in</html>"),
    "it breaks off": (response) =>
      response.writeHead(200, { "content-length": 1e6 }).write(standInRuntime(), () => response.destroy()),
  };
  for (const [failure, respond] of Object.entries(failures))
    it(`is not kept when ${failure}, and the message says how to do without`, async () => {
      const cache = folderWith();
      answer = respond;
      await assert.rejects(fetchRuntime("esp32", cache, quietProgress()), /no runtime image: http.*--runtime FILE/s);
      assert.deepEqual(readdirSync(cache), []);
    });
});

describe("a local runtime image", () => {
  const read = (content, progress = quietProgress()) =>
    readRuntime(join(folderWith({ file: content }), "file"), "esp32", progress);

  it("is refused if it is missing, empty, for another chip, or a whole bundle", () => {
    assert.throws(
      () => readRuntime(join(folderWith(), "x"), "esp32", quietProgress()),
      /no such file.*esp32_bare-0x1000\.bin/,
    );
    assert.throws(() => read(""), /cannot have 0 bytes/);
    assert.throws(() => read(standInRuntime(9, 0)), /for the ESP32-S3, not the ESP32\./);
    assert.throws(() => read(Buffer.concat([standInRuntime(), Buffer.alloc(0x1c0000, 1)])), /more than a runtime/);
  });

  it("is taken with a warning if it is of no known kind", () => {
    const progress = quietProgress();
    assert.equal(read("stand-in", progress).toString(), "stand-in");
    assert.match(progress.warnings[0], /does not look like a runtime image/);
  });
});
