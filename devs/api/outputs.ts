import type { Relay } from "@devicescript/core";
import type { Poller } from "../../src/protocol/base/context.js";
import type { Device } from "../../src/protocol/device.js";
import { Output as ProtocolOutput } from "../../src/protocol/floor/output.js";
import { RuledOutput } from "../../src/protocol/floor/ruled-output.js";
import { HAS_OUTPUT_RULES } from "../board/parts.js";
import { switchFor } from "../board/relays.js";
import { enter } from "../board/run-loop.js";
import type { OutputProvision } from "../provision.js";

/** A relay that the library switches, within its floor, longest run and rest. */
export interface Output {
  /** Call it each round: a wish that is not repeated lapses after 5 intervals. */
  want(on: boolean): void;
  /** Off now, whatever `minOn` says. */
  stop(): void;
  isOn(): boolean;
}

let outputs: ProtocolOutput[] | undefined;

function pollerOf(output: ProtocolOutput): Poller {
  return () => output.poll();
}

export function startOutputs(device: Device, configs: OutputProvision[], relays: Record<string, Relay>): void {
  for (const config of configs) {
    if (!relays[config.name]) throw new RangeError(`the output "${config.name}" has no relay; flash this board again`);
    let owner = device.subscriptions[0];
    for (const subscription of device.subscriptions)
      if (config.floor && !owner.floors.get(config.floor)) owner = subscription;
    if (!outputs) outputs = [];
    const onSwitch = switchFor(relays[config.name]);
    const output = HAS_OUTPUT_RULES
      ? new RuledOutput(owner, config, onSwitch, outputs as RuledOutput[])
      : new ProtocolOutput(owner, config, onSwitch);
    device.addPoller(pollerOf(output));
    outputs.push(output);
  }
}

export function allOutputs(): ProtocolOutput[] {
  return outputs || [];
}

export function handleOf(output: ProtocolOutput): Output {
  return {
    want: (on) => {
      enter();
      output.want(on);
    },
    stop: () => {
      enter();
      output.stop();
    },
    isOn: () => output.isOn(),
  };
}
