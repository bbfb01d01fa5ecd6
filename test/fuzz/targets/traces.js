// A trace file, as far as the picture that the view draws from it.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InputError } from "../../../src/base/errors.js";
import { Replay } from "../../../src/view/model/replay.js";
import { readTraceFile } from "../../../src/view/trace-file.js";

const folder = mkdtempSync(join(tmpdir(), "systole-fuzz-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

const round = "a/01/1";
const EVENTS = [
  { event: "boot", version: 1 },
  { event: "pulse", round, possessor: "a", members: ["a", "b"], wait: 1000, state: "", via: "b" },
  { event: "view", round, heard: ["a", "b"], readings: { a: { soil: 1 }, b: { soil: null } } },
  { event: "receipt", round },
  { event: "floor", name: "water", held: true, fence: 1, until: 9 },
  { event: "verdict", assertion: "add", subject: "b", outcome: "accepted" },
  { event: "action", verb: "partition", sides: [["a"]], ends: ["a", "all"], loss: 0.1 },
  { event: "message", from: "b", type: "t", body: "x" },
  { event: "sent", body: "x", outcome: "timeout", by: [] },
  { event: "output", name: "pump", on: true },
  { event: "links", peers: ["b"] },
  { event: "interests", types: ["t"] },
  { event: "violation", text: "x", at: 1 },
  { event: "action", verb: "pin", set: { 4: { hz: 5 } } },
  { event: "log", level: "error", text: "x" },
  { event: "down" },
].map((event, t) => JSON.stringify({ t, device: "a", ...event }));

export const seeds = () =>
  [EVENTS, ...EVENTS.map((line) => [EVENTS[1], line])].map((all) => Buffer.from(all.join("\n")));

export async function fuzz(data) {
  const path = join(folder, "trace.jsonl");
  writeFileSync(path, data);
  try {
    const replay = new Replay((await readTraceFile(path)).events);
    replay.seek(replay.endMs);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
}
