import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../../src/base/package-root.js";
import { FeedClient } from "../../src/view/client.js";
import { Session } from "../../src/view/model/session.js";
import { TRACE_BYTES_MAX } from "../../src/trace/reader.js";
import { readTraceFile, replayMessages } from "../../src/view/trace-file.js";
import { until } from "../support/until.js";
import { jsonLines, namesOf, round, rounds } from "./story.js";

const COMMAND = packagePath("src", "cli", "systole.mjs");
const EVENTS = rounds(1, 3, namesOf(3));

describe("opening a trace", () => {
  let folder;
  before(() => (folder = mkdtempSync(join(tmpdir(), "systole-trace-"))));
  after(() => rmSync(folder, { recursive: true }));

  function saved(text) {
    const path = join(folder, "run.jsonl");
    writeFileSync(path, text);
    return path;
  }

  it("shows a truncated trace up to its last whole line", async () => {
    const whole = await readTraceFile(saved(jsonLines(EVENTS.slice(0, 20))));
    assert.equal(whole.note, undefined);
    for (const tail of [JSON.stringify(EVENTS[20]).slice(0, -1), "{", "\0".repeat(4096)]) {
      const cut = await readTraceFile(saved(jsonLines(EVENTS.slice(0, 20)) + tail));
      assert.deepEqual(cut.events, whole.events);
      assert.match(cut.note, /cut short in line 21/);
    }
  });

  it("reads one with a BOM, CRLF and no last newline like a clean one", async () => {
    const clean = await readTraceFile(saved(jsonLines(EVENTS)));
    assert.deepEqual(await readTraceFile(saved(`\ufeff${jsonLines(EVENTS).trim().replaceAll("\n", "\r\n")}`)), clean);
  });

  it("names the line or the cause where a file is no trace", async () => {
    await assert.rejects(
      readTraceFile(saved(`${jsonLines(EVENTS.slice(0, 2))}oops\n${jsonLines(EVENTS)}`)),
      /run\.jsonl:3: /,
    );
    await assert.rejects(readTraceFile(saved("")), /holds no events/);
    await assert.rejects(readTraceFile(saved('{"t":0,"device":"d1","event":"boot","version":2}')), /a later Systole/);
    await assert.rejects(readTraceFile(saved("x".repeat(2_000_000))), /a line of over 1 MB/);
    await assert.rejects(readTraceFile(join(folder, "none")), /no such file/);
    await assert.rejects(readTraceFile(folder), /it is a folder/);
  });

  it("refuses one past the size limit by its size alone, with status 2", () => {
    // Reading would end in the first megabyte, with another message.
    const path = saved("");
    truncateSync(path, TRACE_BYTES_MAX + 1);
    const { status, stderr } = spawnSync(process.execPath, [COMMAND, "view", path], { encoding: "utf8" });
    assert.match(stderr, /opens traces of up to 256 MB/);
    assert.equal(status, 2);
  });

  it("counts --at from the first event of a host's trace", async () => {
    const startMs = Date.UTC(2025, 0, 1);
    const [opening] = replayMessages(await readTraceFile(saved(jsonLines(round(startMs, ["pi"])))), 5);
    assert.equal(opening.atMs, startMs + 5);
  });

  it("systole view serves it at the time that was asked for", async () => {
    const child = spawn(process.execPath, [COMMAND, "view", saved(jsonLines(EVENTS)), "--at", "2.5s", "--port", "0"]);
    try {
      const [url] = /http:\S+/.exec(await once(child.stdout, "data"));
      const session = new Session();
      new FeedClient(url, undefined, (message) => session.receive(message, 0));
      await until("the trace", () => session.replay);
      assert.deepEqual([session.openAtMs, session.replay.endMs], [2500, 3010]);
    } finally {
      child.kill();
    }
  });
});
