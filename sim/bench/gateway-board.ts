import { connect } from "node:net";
import { asUint8Array, HostBytes } from "../../src/host/bytes.js";
import { hostPrimitives } from "../../src/host/cryptography.js";
import { Runner } from "../../src/host/runner.js";
import { Storage } from "../../src/host/storage.js";
import type { Bytes } from "../../src/protocol/base/bytes.js";
import type { SubscriptionConfig } from "../../src/protocol/base/config.js";
import { boardCapacity } from "../../src/protocol/base/limits.js";
import { addressedRecord } from "../../src/protocol/tether/channel.js";
import { TetherClient } from "./tether-client.js";
import { ADDRESS_BYTES, Kind, readAddress, RECORD_HEADER_BYTES } from "../../src/protocol/tether/wire.js";
import { Upkeep } from "../../src/protocol/upkeep/upkeep.js";
import { subscribe } from "../../src/protocol/parts.js";

export interface BoardOptions {
  name: string;
  key: Uint8Array;
  subscription: SubscriptionConfig;
  sensors: string[];
  /** The tether server's, on loopback. */
  port: number;
}

/**
 * A board's protocol and tether client, with a board's limits, run on Node. It sends a gateway what the firmware
 * would, and leaves the machine to the gateway, which 63 VMs do not. It gives a function that stops it.
 */
export function startTetheredBoard({ name, key, subscription, sensors, port }: BoardOptions): () => void {
  const ignore = (): void => undefined;
  const fleetKey = HostBytes.copyOf(key);
  const staleMs = 2 * subscription.intervalMs;
  const runner = new Runner({
    config: { name, key: fleetKey, sensors: sensors.map((name) => ({ name, staleMs })), capacity: boardCapacity() },
    observer: { pulse: ignore, receipt: ignore, view: ignore, verdict: ignore, drop: ignore },
    storage: new Storage(undefined),
    send(to, datagram) {
      link.client.send(addressedRecord(hostPrimitives, Kind.Datagram, to, HostBytes.copyOf(datagram)));
      queueMicrotask(flush);
    },
    onKeys: ignore,
    onFailure: (error) => console.error(name, error),
  });
  const { device } = runner;
  subscribe(device, subscription);
  new Upkeep(device, fleetKey, [], () => ({ program: "bench", sensors, outputs: [] }));
  let neighbours: number[] = [];
  let link = dial();

  function dial(): { client: TetherClient; socket: ReturnType<typeof connect> } {
    const claim = { name: hostPrimitives.encode(name), boot: device.context.boot };
    const client = new TetherClient(hostPrimitives, claim, [fleetKey], performance.now());
    const socket = connect({ host: "127.0.0.1", port, noDelay: true }).on("error", ignore).on("connect", flush);
    socket.on("data", (segment) => {
      client.reader.push(HostBytes.copyOf(segment));
      for (let record; (record = client.next(performance.now()));) take(record);
      client.poll(performance.now());
      flush();
    });
    return { client, socket };
  }

  function flush(): void {
    if (link.client.output) link.socket.write(asUint8Array(link.client.output));
    link.client.output = undefined;
  }

  function take(record: Bytes): void {
    if (record[0] === Kind.Datagram) {
      const datagram = record.slice(RECORD_HEADER_BYTES + ADDRESS_BYTES);
      runner.receive(readAddress(record, RECORD_HEADER_BYTES), asUint8Array(datagram));
    } else if (record[0] === Kind.Neighbours) {
      const length = (record.length - RECORD_HEADER_BYTES) / ADDRESS_BYTES;
      const told = Array.from({ length }, (_, i) => readAddress(record, RECORD_HEADER_BYTES + i * ADDRESS_BYTES));
      runner.call(() => {
        for (const address of neighbours) if (!told.includes(address)) device.removeNeighbour(address);
        for (const address of told) device.addNeighbour(address);
      });
      neighbours = told;
    }
  }

  const timer = setInterval(() => {
    runner.call(() => sensors.forEach((_, index) => device.setReading(index, Math.random())));
    link.client.poll(performance.now());
    flush();
    if (!link.client.failure && !link.socket.destroyed) return;
    link.socket.destroy();
    link = dial();
  }, subscription.intervalMs);

  return () => {
    clearInterval(timer);
    runner.stop();
    link.socket.destroy();
  };
}
