// `npm run stock`: src/main.ts under DeviceScript's own hub and VM, with a simulated thermometer on their bus.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { provisionSettings, PROVISION_VERSION } from "../devs/provision.js";
import { compile } from "../src/toolchain/compile.js";
import { loadFleet } from "../src/fleet/fleet.js";
import { flashImage } from "../src/toolchain/runtime.js";
import { endpoint } from "../src/fleet/schema/addresses.js";
import { loadSecrets } from "../src/fleet/secrets.js";
import { name as nameSchema } from "../src/yaml/values.js";
import { InputError, messageOf, OperationError } from "../src/base/errors.js";
import { packagePath } from "../src/base/package-root.js";
import { DEFAULT_PORT } from "../src/protocol/tether/wire.js";

const require = createRequire(import.meta.url);
// The package's ES module cannot open a socket on Node, and its exports hide its types.
const jacdac = require("jacdac-ts");

/** DeviceScript's VM has no option for a larger flash. */
const STOCK_FLASH_BYTES = 128 * 1024;
const DRIFT_EVERY_MS = 1000;

const folder = mkdtempSync(join(tmpdir(), "systole-stock-"));
const children: ChildProcess[] = [];

function devs(args: string[], output: "inherit" | "pipe"): ChildProcess {
  const child = spawn(process.execPath, [require.resolve("@devicescript/cli/devicescript"), ...args], {
    cwd: folder,
    env: { ...process.env, CI: "1", NO_UPDATE_NOTIFIER: "1" },
    stdio: ["ignore", output, "inherit"],
  });
  children.push(child);
  return child;
}

/** With no settings the firmware pulses alone. With `--fleet` it joins that project's first subscription. */
function settingsFrom(args: string[]): Record<string, string> {
  const text = { type: "string" } as const;
  const { values } = parseArgs({ args, options: { fleet: text, gateway: text, name: text } });
  if (Object.keys(values).length === 0) return {};
  const fleet = loadFleet(values.fleet);
  const gateway = endpoint(DEFAULT_PORT).safeParse(
    values.gateway ?? `127.0.0.1:${fleet.gateway.tether?.port ?? DEFAULT_PORT}`,
  );
  const name = nameSchema.safeParse(values.name ?? "stock");
  if (!gateway.success) throw new InputError(`--gateway: ${gateway.error.issues[0].message}`);
  if (!name.success) throw new InputError(`--name: ${name.error.issues[0].message}`);
  return provisionSettings({
    version: PROVISION_VERSION,
    name: name.data,
    key: Buffer.from(loadSecrets(fleet).key).toString("hex"),
    subscriptions: fleet.subscriptions.slice(0, 1),
    link: { gateways: [gateway.data] },
  });
}

function startHub(): Promise<void> {
  const hub = devs(["devtools"], "pipe");
  return new Promise((resolve, reject) => {
    hub.stdout?.on("data", (text) => String(text).includes("dbgserver") && resolve());
    hub.on("exit", () => reject(new OperationError("devs devtools did not start. It needs the ports 8081 to 8083.")));
  });
}

async function serveThermometer(): Promise<void> {
  const bus = new jacdac.JDBus([jacdac.createNodeSocketTransport()], { client: false, disableRoleManager: true });
  const sensor = new jacdac.AnalogSensorServer(jacdac.SRV_TEMPERATURE, { readingValues: [20] });
  bus.addServiceProvider(new jacdac.JDServerServiceProvider("thermometer", [sensor]));
  setInterval(() => sensor.reading.setValues([20 + Math.round(8 * Math.sin(Date.now() / 20_000)) / 4]), DRIFT_EVERY_MS);
  bus.autoConnect = true;
  await bus.connect();
}

async function main(): Promise<void> {
  // npm runs a script in the package's folder, and a path is meant from where the user is.
  process.chdir(process.env.INIT_CWD ?? ".");
  const settings = settingsFrom(process.argv.slice(2));
  // `devs build` alone gives more code than the runtime can address, so this is the compile that boards get.
  const { bytecode } = await compile({ entry: packagePath("src", "main.ts") });
  const store = flashImage(bytecode, settings, STOCK_FLASH_BYTES);
  mkdirSync(join(folder, ".devicescript", "flash"), { recursive: true });
  writeFileSync(join(folder, ".devicescript", "flash", "sim.bin"), store);
  await startHub();
  await serveThermometer();
  await once(devs(["vm", "--tcp"], "inherit"), "exit");
  throw new OperationError("DeviceScript's VM stopped.");
}

process.on("exit", () => {
  for (const child of children) child.kill();
  rmSync(folder, { recursive: true, force: true });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(0));

main().catch((error) => {
  console.error(messageOf(error));
  process.exit(error instanceof OperationError ? 1 : 2);
});
