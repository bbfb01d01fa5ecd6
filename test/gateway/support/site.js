import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadFleet } from "../../../src/fleet/fleet.js";
import { loadSecrets } from "../../../src/fleet/secrets.js";
import { startGateway } from "../../../src/gateway/gateway.js";
import { formatEndpoint, parseEndpoint } from "../../../src/base/address.js";
import { member } from "../../host/support/members.js";
import { addressOf, KEY, later, startSystole, tempFolder } from "../../host/support/processes.js";
import { until } from "../../support/until.js";

export const BED = {
  board: "esp32_devkit_c",
  sensors: { soil: { driver: "analog", pin: 34, unit: "%", class: "moisture" } },
  settings: { dry: { default: 30, min: 10, max: 60 }, auto: { default: true } },
};

/** A project folder whose fleet keeps to loopback. JSON is YAML, so the files are written as that. */
export function site({ fleet = "farm", key = KEY, intervalMs = 150, gateway: parts, secrets, ...rest } = {}) {
  const folder = tempFolder();
  const content = {
    version: 1,
    fleet,
    interval: `${intervalMs}ms`,
    gateways: ["127.0.0.1"],
    devices: { "bed-1": BED },
    gateway: { listen: "127.0.0.1:0", tether: "127.0.0.1:0", ...parts },
    ...rest,
  };
  const save = () => writeFileSync(join(folder, "fleet.yaml"), JSON.stringify(content, null, 2));
  save();
  writeFileSync(join(folder, "secrets.yaml"), JSON.stringify({ version: 1, key, ...secrets }));
  return { folder, fleet, key, intervalMs, content, save };
}

/** A gateway in this process. */
export async function gateway({ folder }, name = "gw", peers = []) {
  const fleet = loadFleet(folder);
  const logs = [];
  const started = await startGateway({
    fleet,
    secrets: loadSecrets(fleet),
    name,
    peers: peers.map(({ address }) => parseEndpoint(address, "peer")),
    log: (line) => logs.push(line),
  });
  later(started.close);
  return { ...started, logs, address: formatEndpoint(started.host.link.endpoint) };
}

/** `systole gateway`, in a process of its own. */
export async function gatewayProcess({ folder }, name = "gw", args = []) {
  const run = startSystole(["gateway", "--name", name, ...args], { cwd: folder });
  const address = await addressOf(run);
  return Object.assign(run, { address, url: /API: (\S+)/.exec(run.stdout)?.[1] });
}

/** A host member that stands in for a board of the kind `BED`. Its reading is `soil`, which the test may change. */
export async function bed({ fleet, key, intervalMs }, name, peers, options) {
  const sensor = { soil: 25 };
  const sensors = { soil: { read: () => sensor.soil, everyMs: intervalMs } };
  const defaults = { key, subscription: fleet, intervalMs, peers, sensors, settings: BED.settings };
  return Object.assign(await member(name, { ...defaults, ...options }), { sensor });
}

/** Waits until the gateway's status shows a device in some state, and gives that. */
export function shows({ desk }, name, condition) {
  return until(`the status of ${name} is right`, async () =>
    (await desk.status()).devices.find((device) => device.name === name && condition(device)),
  );
}

/** Waits until a gateway knows that a device is in a group. */
export function knowsGroup({ host }, type, name) {
  return until(`${name} is known to be in ${type}`, () =>
    host.subscriptions.some(({ groups }) => groups.members(type).includes(name)),
  );
}
