import { fileURLToPath } from "node:url";
import { provisionSettings } from "../../devs/provision.js";
import { compile } from "../../src/toolchain/compile.js";
import { virtualVm } from "../support/vm.js";

const { bytecode } = await compile({ entry: fileURLToPath(new URL("lone-board.ts", import.meta.url)) });

/** A board with no neighbours that runs one case of lone-board.ts. The other options are `virtualVm`'s. */
export function loneBoard(name, { provision, settings, ...options } = {}) {
  const provisioned = provisionSettings({
    version: 1,
    name: "bed-é",
    key: "5a".repeat(32),
    subscriptions: [{ name: "garden", intervalMs: 1000 }],
    ...provision,
  });
  const all = Object.entries({ case: name, ...provisioned, ...settings }).filter(([, value]) => value !== undefined);
  const stored = options.flash ? {} : { bytecode, settings: Object.fromEntries(all) };
  return virtualVm({ ...stored, heapBytes: 40 * 1024, ...options });
}

/** The rounds that a case logged, each as its time and readings. */
export const roundsOf = ({ logs }) =>
  logs
    .filter((line) => line.startsWith("round "))
    .map((line) => line.split(" ").slice(1).map(Number))
    .map(([atMs, ...values]) => ({ atMs, values }));

/** The distinct readings of the rounds in a stretch of time, to one decimal place. */
export function readingsBetween(board, fromMs, toMs) {
  const rounds = roundsOf(board).filter(({ atMs }) => atMs >= fromMs && atMs < toMs);
  return [...new Set(rounds.map(({ values }) => values.map((value) => Math.round(value * 10) / 10).join(" ")))];
}

export const gapsOf = (rounds) => [...new Set(rounds.slice(1).map(({ atMs }, i) => atMs - rounds[i].atMs))];
