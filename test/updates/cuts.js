// Updates one board to and fro, and cuts its power, its connection or its gateway meanwhile.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { readSettings } from "../../src/flash/store.js";
import { later } from "../host/support/processes.js";
import { until } from "../support/until.js";
import { farm } from "./farm.js";
import { tap } from "./tap.js";

export const KINDS = ["power", "connection", "gateway"];
/** The runtime's own wait before it dials again. */
const REDIAL_MS = 34_000;

/** All but those that every boot or update writes. */
function recordsOf({ flash }) {
  const records = [...readSettings(flash)].filter(([key]) => !/^~($|boots|update)/.test(key));
  return Object.fromEntries(records.map(([key, value]) => [key, value.toString("hex")]));
}

/** A farm of one bed, whose records stand still: its pump has run, and wants no more. */
export async function cuttingFarm(programs = ["bed.ts", "bed-edited.ts"]) {
  const line = tap();
  const site = await farm({ hasCommands: false, dial: line.dial });
  const builds = [];
  for (const program of programs) {
    site.use(program);
    builds.push((await site.build())[0]);
  }
  site.use(programs[0]);
  return { site, line, builds, cuts: 0 };
}

export async function startCutting(rig) {
  const { site } = rig;
  await site.start();
  const board = site.boards["bed-1"];
  await until("its pump has run", () => site.switches.length >= 2);
  await site.gateway.desk.set({ device: "bed-1", setting: "dry", value: 0 });
  // The test does not sit out the wait of a board with no program.
  let idleChecks = 0;
  const hurry = setInterval(() => {
    idleChecks = !board.isRunning && !site.gateway.desk.updates.boards.of("bed-1").session ? idleChecks + 1 : 0;
    if (idleChecks > 0 && idleChecks % 3 === 0) board.skip(REDIAL_MS);
  }, 200);
  later(() => clearInterval(hurry));
}

export async function cut(rig, kind) {
  const { site, line } = rig;
  rig.cuts++;
  if (kind === "connection") return line.cut();
  if (kind === "gateway") return site.cutGateway().then(site.startGateway);
  site.boards["bed-1"].cutPower();
  await sleep(100);
  site.boards["bed-1"].powerOn();
}

/** Runs one update while `harass` cuts it, and checks that the board is left whole. It gives how the update ended. */
export async function updateAmidCuts(rig, target, harass) {
  const { site } = rig;
  const board = site.boards["bed-1"];
  const dry = -rig.cuts;
  await until("it stores a setting", () =>
    site.gateway.desk.set({ device: "bed-1", setting: "dry", value: dry }).catch(() => false),
  );
  const [records, old] = [recordsOf(board), site.report("bed-1").build];
  await site.update([target]);
  await harass(() => site.gateway.desk.updates.current().phase === "ended");
  const [step] = (await site.updated()).steps;
  assert.ok(["updated", "undone"].includes(step.state), JSON.stringify(step));
  await site.runs("bed-1", step.state === "updated" ? target.build.id : old);
  assert.deepEqual(recordsOf(board), records);
  const settings = async () => (await site.gateway.desk.status()).devices[0].settings;
  await until("its setting is in force", async () => (await settings()).dry === dry);
  return step.state;
}

/** Cuts just before each of these messages of the gateway's, one connection after the other. `Infinity` is after its last. */
export function atSteps(rig, kind, steps, last) {
  return async (hasEnded) => {
    const left = [...steps];
    let cutting;
    rig.line.onStep = (index, isPassed) => {
      if (cutting || (left[0] === Infinity ? index !== last || !isPassed : index !== left[0])) return false;
      left.shift();
      cutting = sleep(isPassed ? 15 : 0)
        .then(() => cut(rig, kind))
        .then(() => (cutting = undefined));
      return true;
    };
    await until(
      () => `${kind} is cut at ${left}`,
      () => (left.length === 0 || hasEnded()) && !cutting,
      240_000,
    );
    rig.line.onStep = () => {};
    assert.deepEqual(left, [], "the exchange never got to these steps");
  };
}

export const otherThanRunning = ({ site, builds }) =>
  builds.find(({ build }) => build.id !== site.report("bed-1").build);
