import { resolve } from "node:path";
import { DEFAULT_PORT } from "../../protocol/tether/wire.js";
import type { GatewayConfig, MqttConfig } from "../model.js";
import { DEFAULT_HTTP_PORT } from "../schema/addresses.js";
import type { FleetEntry } from "../schema/fleet.js";
import type { YamlFile } from "../../yaml/file.js";

const PUBLISH_EVERY_MS = 5000;

export function resolveGateway(file: YamlFile, entry: FleetEntry, folder: string): GatewayConfig {
  const { listen = { host: "0.0.0.0", port: DEFAULT_PORT }, tether, peers, interests, bridge, mqtt } = entry.gateway;
  const http = optionsOf(entry.gateway.http);
  const homeAssistant = optionsOf(entry.gateway.homeAssistant);
  if (homeAssistant && !mqtt)
    file.report(["gateway", "homeAssistant"], 'Home Assistant is reached through a broker. Add "mqtt" with its "url".');
  const [first] = entry.gateways;
  return {
    listen,
    tether: tether ?? (first && { host: listen.host, port: first.port }),
    hasOwnTether: tether !== undefined,
    peers,
    interests,
    bridge,
    http: http && { listen: http.listen ?? { host: "127.0.0.1", port: DEFAULT_HTTP_PORT } },
    mqtt: mqtt && resolveMqtt(file, mqtt, folder),
    homeAssistant: homeAssistant && { prefix: homeAssistant.prefix ?? "homeassistant" },
  };
}

function optionsOf<T extends object>(part: boolean | T | undefined): Partial<T> | undefined {
  return part === true ? {} : part || undefined;
}

function resolveMqtt(file: YamlFile, mqtt: NonNullable<FleetEntry["gateway"]["mqtt"]>, folder: string): MqttConfig {
  const { url, username, prefix = "systole", every = PUBLISH_EVERY_MS, messages, bridge } = mqtt;
  const [ca, cert, key] = [mqtt.ca, mqtt.cert, mqtt.key].map((path) => path && resolve(folder, path));
  if (!cert !== !key)
    file.report(["gateway", "mqtt", cert ? "cert" : "key"], 'give both "cert" and "key", or neither.');
  if ((ca || cert) && !/^(mqtts|wss):/.test(url))
    file.report(["gateway", "mqtt", "url"], "this address has no TLS, so no certificate is used. Write mqtts://HOST.");
  return { url, username, ca, cert, key, prefix, everyMs: every, messages, bridge };
}
