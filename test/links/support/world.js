import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { fileURLToPath } from "node:url";
import { Vm } from "../../../sim/vm/vm.js";
import { compile } from "../../../src/toolchain/compile.js";
import { VirtualNetwork } from "../../support/network.js";

export const KEY = Buffer.alloc(32, 1);
export const OTHER_KEY = Buffer.alloc(32, 2);

const programs = new Map();

/** The bytecode of a program in test/links/programs. */
export function program(name) {
  const entry = fileURLToPath(new URL(`../programs/${name}.ts`, import.meta.url));
  if (!programs.has(name))
    programs.set(
      name,
      compile({ entry }).then(({ bytecode }) => bytecode),
    );
  return programs.get(name);
}

export function seededBytes(seed) {
  let count = 0;
  return (length) => createHash("shake256", { outputLength: length }).update(`${seed} ${count++}`).digest();
}

/** The virtual network, with real VMs on it. */
export class World extends VirtualNetwork {
  #boots = 0;

  /** Boots a VM. `socketOf` gets a function that gives the VM a socket event. A panic fails the test. */
  boot(options, socketOf) {
    let turn = 0;
    let isOn = true;
    const step = () => {
      const mine = ++turn;
      this.after(board.vm.step() - this.nowMs, () => isOn && mine === turn && step());
    };
    const tell = (event, data) => {
      if (!isOn) return;
      board.vm.socketEvent(event, data);
      step();
    };
    const board = { logs: [], tell, stop: () => (isOn = false) };
    board.count = (pattern) => board.logs.filter((line) => pattern.test(line)).length;
    board.vm = new Vm({
      clockMs: () => this.nowMs,
      random: seededBytes(this.#boots++),
      socket: socketOf?.(tell),
      onLog: (line) => board.logs.push(line),
      onPanic: (reason) => this.after(0, () => assert.fail(reason)),
      ...options,
      circuit: options.circuit && {
        ...options.circuit,
        interrupt: (afterMs, finish) => this.after(afterMs, () => isOn && (finish(), step())),
      },
    });
    this.after(0, step);
    return board;
  }
}
