import type { Fleet } from "../fleet/model.js";
import type { Secrets } from "../fleet/secrets.js";
import type { Endpoint } from "../base/address.js";
import { InputError } from "../base/errors.js";
import { HostDevice } from "../host/host-device.js";
import { systoleVersion } from "../base/version.js";
import { Bridge } from "./bridge/bridge.js";
import { Sender } from "./bridge/sender.js";
import { Census, GATEWAY_PROGRAM } from "./census/census.js";
import { Evidence } from "./census/evidence.js";
import { Desk } from "./desk/desk.js";
import { watchFleet } from "./fleet-watch.js";
import type { Log } from "./log.js";
import { fleetMembership, type Membership } from "./membership.js";
import type { Mqtt } from "./mqtt/mqtt.js";
import { openTether } from "./tethering.js";
import { Updates } from "./updates/updates.js";

/** Each address that is set replaces the fleet file's, and turns its part on. */
export interface GatewayOptions {
  fleet: Fleet;
  secrets: Secrets;
  name: string;
  listen?: Endpoint;
  tether?: Endpoint;
  http?: Endpoint;
  peers?: Endpoint[];
  stateFile?: string;
  log: Log;
  /** Gets the member before it first runs. */
  prepare?(host: HostDevice): void;
}

export interface Gateway {
  host: HostDevice;
  desk: Desk;
  tether?: Endpoint;
  url?: string;
  close(): Promise<void>;
}

type Closer = () => unknown;

/** An ordinary member of each subscription, with the parts that the fleet file asks for. */
export async function startGateway(options: GatewayOptions): Promise<Gateway> {
  const { fleet, secrets, log } = options;
  const { interests, bridge: joined, mqtt: mqttConfig } = fleet.gateway;
  const httpAt = options.http ?? fleet.gateway.http?.listen;
  const tetherAt = tetherAddress(options);
  // A part that is off is not even loaded.
  const mqttModule = mqttConfig && (await import("./mqtt/mqtt.js"));
  const httpModule = httpAt && (await import("./http/http.js"));
  const membership = fleetMembership(fleet, options.name, options.stateFile);
  const host = await openMember(options, membership);
  const beforeLeaving: Closer[] = [];
  const afterLeaving: Closer[] = [];
  async function close(): Promise<void> {
    await Promise.all(beforeLeaving.splice(0).map((closer) => closer()));
    await host.close();
    await Promise.all(afterLeaving.splice(0).map((closer) => closer()));
  }
  try {
    options.prepare?.(host);
    const census = new Census(host, fleet);
    const evidence = new Evidence(host);
    const mqtt: Mqtt | undefined = mqttModule && new mqttModule.Mqtt(census, mqttConfig, secrets.mqttPassword, log);
    new Bridge(host, { interests, joined, outlets: mqtt?.outlets ?? [] }).start();
    const sender = new Sender(host, mqtt?.senderOutlets ?? { sites: [], broker: [] });
    const updates = new Updates(census, `${membership.stateFile}.updates`, log);
    beforeLeaving.push(() => updates.close());
    const desk = new Desk(census, evidence, sender, updates, () => mqtt?.warnings() ?? []);
    const tether = tetherAt && (await openTether(host, tetherAt, evidence, updates.boards));
    afterLeaving.push(() => tether?.close());
    const http = httpModule && (await httpModule.serveHttp(census, desk, httpAt, secrets.httpToken));
    mqtt?.start(desk, fleetMembership(fleet, options.name, options.stateFile).stateFile);
    beforeLeaving.push(
      watchFleet(census, log),
      () => mqtt?.close(),
      () => http?.close(),
    );
    return { host, desk, tether: tether?.endpoint, url: http?.url, close };
  } catch (error) {
    await close();
    throw error instanceof RangeError ? new InputError(`${fleet.file}: ${error.message}`) : error;
  }
}

/** A gateway that is told to listen on one interface must not leave its tether server open on all. */
function tetherAddress({ fleet: { gateway }, listen, tether }: GatewayOptions): Endpoint | undefined {
  if (tether || !listen || gateway.hasOwnTether) return tether ?? gateway.tether;
  return gateway.tether && { host: listen.host, port: gateway.tether.port };
}

function openMember(
  { fleet, secrets, name, log, ...given }: GatewayOptions,
  { subscriptions, stateFile }: Membership,
): Promise<HostDevice> {
  const { listen, peers } = fleet.gateway;
  const [wired] = fleet.devices.flatMap(({ link }) => (link.type === "w5500" ? [link] : []));
  return HostDevice.open({
    name,
    key: secrets.key,
    nextKey: secrets.nextKey,
    listen: given.listen ?? listen,
    peers: [...(given.peers ?? []), ...peers, ...otherGateways(fleet)],
    discoveryPort: wired?.port,
    subscriptions,
    program: GATEWAY_PROGRAM + systoleVersion(),
    stateFile,
    timezone: fleet.timezone,
    warn: log,
  });
}

/** The gateways that boards tether to meet each other by UDP: at their tether's port, unless the fleet file has two. */
function otherGateways({ gateways, gateway: { listen, tether } }: Fleet): Endpoint[] {
  if (gateways.length < 2) return [];
  const endpoints = gateways.map(({ host, port }) => ({
    host,
    port: tether?.port === listen.port ? port : listen.port,
  }));
  return endpoints.filter(({ port }) => port !== 0);
}
