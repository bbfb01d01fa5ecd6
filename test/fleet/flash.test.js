import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { LiveVm } from "../../sim/vm/live.js";
import { simpleHardware } from "../../sim/vm/modules.js";
import { loadCompiler } from "../../src/toolchain/compiler.js";
import { flashDevice } from "../../src/flash/flash.js";
import { provisionIn } from "../../src/flash/records.js";
import { readSettings } from "../../src/flash/store.js";
import { findDevice, loadFleet } from "../../src/fleet/fleet.js";
import { PROGRAM_TEXT, secretsText } from "../../src/cli/starter/templates.js";
import { Runtime, SERVICE } from "../../src/toolchain/runtime.js";
import { TetherServer } from "../../src/gateway/tether/server.js";
import { systole } from "../support/commands.js";
import { until } from "../support/until.js";
import { folderWith, GREENHOUSE, KEY, quietProgress, standInRuntime } from "./project.js";

const WIFI = { ssid: "Café 'net'", password: '12#34e5 é"' };
const WIFI_SERVICE = 0x18aae1fa;
const ADD_NETWORK = 0x81;
const STORE = [0x1c0000, 0x200000];
const FAKE_TOOL = fileURLToPath(new URL("fake-esptool.js", import.meta.url));

// One project for all, so that the program is compiled once.
const folder = folderWith({
  "fleet.yaml": GREENHOUSE,
  "bed.ts": `${PROGRAM_TEXT}member.onRound((round) => console.log(\`\${member.name} \${round.reading(member.name, "soil")}\`));`,
  "secrets.yaml": secretsText(Buffer.from(KEY, "hex"), WIFI),
  "runtime.bin": standInRuntime(),
});
const runtime = join(folder, "runtime.bin");

function flash(name, options, progress = quietProgress()) {
  const fleet = loadFleet(folder);
  return flashDevice(fleet, findDevice(fleet, name), { runtime, baud: 115200, ...options }, progress);
}

/** An image as it lies in flash. */
function flashOf(path) {
  return Buffer.concat([Buffer.alloc(0x1000, 0xff), readFileSync(path)]);
}

describe("the image of a dry run", () => {
  const admitted = [];
  let server, board, result, path;

  before(async () => {
    server = await TetherServer.open(
      { host: "127.0.0.1", port: 0 },
      {
        keys: [Buffer.from(KEY, "hex")],
        intervalMs: 1000,
        memberPort: 1,
        toMember() {},
        fleetAddresses: () => [],
        onBoard: ({ name }) => admitted.push(name),
      },
    );
    const text = GREENHOUSE.replace("pi.lan, nas.lan", `"127.0.0.1:${server.endpoint.port}"`).replace("2s", "200ms");
    writeFileSync(join(folder, "fleet.yaml"), text);
    result = await systole(["flash", "BED-2", "--dry-run", "--runtime", "runtime.bin"], { cwd: folder });
    path = join(folder, ".systole", "images", "bed-2-0x1000.bin");
  });

  after(async () => {
    board?.stop();
    await server?.close();
  });

  it("is left in a private file, and the output shows no secret", () => {
    assert.deepEqual([result.status, result.stderr], [0, ""]);
    assert.ok(result.stdout.includes(join(".systole", "images", "bed-2-0x1000.bin")));
    assert.ok(!result.stdout.includes(KEY) && !result.stdout.includes("34e5"));
    if (process.platform !== "win32") assert.equal(statSync(path).mode & 0o777, 0o600);
  });

  it("is reported with the room for code that is left", () => {
    const room = Number(/leaves room for ([\d,]+) bytes more/.exec(result.stdout)[1].replace(",", ""));
    assert.ok(room > 1000 && room < 40_000);
  });

  it("comes after warnings of a placeholder gateway and a mistyped name", async () => {
    const fleet = loadFleet(
      folderWith({
        "fleet.yaml": GREENHOUSE.replace("nas.lan", "gateway.lan"),
        "bed.ts": 'round.reading("tank", "levle");',
        "secrets.yaml": readFileSync(join(folder, "secrets.yaml")),
      }),
    );
    const progress = { ...quietProgress(), step: () => assert.fail("stopped before the build") };
    await assert.rejects(flashDevice(fleet, fleet.devices[0], { runtime, dryRun: true }, progress), /stopped before/);
    assert.match(progress.warnings.join("\n"), /"gateway\.lan", the placeholder.*\n.*bed\.ts:1: "levle"/);
  });

  it("holds the runtime, and a configuration that DeviceScript reads as the board's", () => {
    const image = flashOf(path);
    assert.deepEqual(image.subarray(0x1000, 0x9000), standInRuntime().subarray(0, 0x8000));
    assert.deepEqual(image.subarray(0xb000, 0x12000), standInRuntime().subarray(0xa000));
    const { errors, settings } = loadCompiler().decodeDcfg(image.subarray(0x9000, 0xb000));
    assert.deepEqual(errors, []);
    assert.deepEqual(
      ["led.pin", "i2c.pinSDA", "i2c.pinSCL", "pins.P26", "scanI2C"].map((key) => settings[key]),
      [2, 21, 22, 26, 0],
    );
  });

  it("boots as that device, with that key, its sensors and its Wi-Fi password intact", async () => {
    const [networks, logs, panics] = [[], [], []];
    const wifi = (command, data) => void (command === ADD_NETWORK && networks.push(data.toString().split("\0", 2)));
    const sensors = simpleHardware({ soil: 0.585 });
    board = new LiveVm({
      flash: flashOf(path).subarray(...STORE),
      hardware: (name, serviceClass) => (serviceClass === WIFI_SERVICE ? wifi : sensors(name, serviceClass)),
      onLog: (line) => logs.push(line),
      onPanic: (reason) => panics.push(reason),
    });
    const isCalibrated = (line) => /^bed-2 (50|49\.99)/.test(line);
    await until(
      "the board to start",
      () => panics.length > 0 || (admitted.length > 0 && networks.length > 0 && logs.some(isCalibrated)),
    );
    assert.deepEqual(panics, []);
    assert.equal(admitted[0], "bed-2");
    assert.deepEqual(networks[0], [WIFI.ssid, WIFI.password]);
  });
});

describe("flashing a board", function () {
  const { PATH } = process.env;
  const RECORDS = { "~f123": Buffer.of(1, 0, 2, 0, 0xff, 0xfe), "~keys": Buffer.of(1, 0, 1, 0, 7) };
  let port, log;

  const behave = (options) => (process.env.FAKE_ESPTOOL = JSON.stringify({ log, ...options }));
  const store = () => readFileSync(port).subarray(...STORE);
  const records = () => Object.fromEntries([...readSettings(store())].filter(([key]) => key.startsWith("~")));

  /** As a running board saves them, and often enough that the store moves to its other half. */
  function saveRecords() {
    const board = new Runtime({ random: (length) => Buffer.alloc(length, 1) }, store());
    const save = (key, value) => board.command(SERVICE.settings, 0x81, Buffer.concat([Buffer.from(`${key}\0`), value]));
    for (let i = 0; i < 80; i++) save("~f123", Buffer.alloc(200, i));
    for (const [key, value] of Object.entries(RECORDS)) save(key, value);
    board.runAt(board.nowMs);
    writeFileSync(port, Buffer.concat([readFileSync(port).subarray(0, STORE[0]), board.flash()]));
  }

  beforeEach(function () {
    if (process.platform === "win32") this.skip();
    const tools = folderWith({ port: Buffer.alloc(0x200000, 0xff), log: "" });
    writeFileSync(join(tools, "esptool"), `#!/bin/sh\nexec "${process.execPath}" "${FAKE_TOOL}" "$@"\n`, {
      mode: 0o755,
    });
    [port, log, process.env.PATH] = [join(tools, "port"), join(tools, "log"), tools];
    behave({});
  });

  afterEach(() => {
    process.env.PATH = PATH;
    delete process.env.FAKE_ESPTOOL;
  });

  it("writes it in one go at the chip's offset, and leaves no image behind", async () => {
    await flash("bed-1", { port });
    const common = `--chip esp32 --port ${port} --baud 115200`;
    assert.equal(
      readFileSync(log, "utf8"),
      `${common} --after no-reset read-flash 0x1c0000\n${common} write-flash 0x1000\n`,
    );
    assert.deepEqual([provisionIn(store()).name, provisionIn(store()).key], ["bed-1", KEY]);
    assert.deepEqual(
      readdirSync(join(folder, ".systole", "images")).filter((name) => name.startsWith("bed-1")),
      [],
    );
  });

  it("starts a chip with USB of its own by the watchdog, or with an older esptool says to press reset", async () => {
    writeFileSync(join(folder, "c3.bin"), standInRuntime(5, 0));
    const warningsWith = async (version) => {
      const progress = quietProgress();
      behave({ version });
      await flash("tank", { port, runtime: join(folder, "c3.bin") }, progress);
      return progress.warnings.join("\n");
    };
    assert.doesNotMatch(await warningsWith("5.1.0"), /reset button/);
    assert.match(readFileSync(log, "utf8"), /--after watchdog-reset write-flash 0x0\n$/);
    assert.match(await warningsWith("4.7.0"), /Press the board's reset button/);
    assert.match(readFileSync(log, "utf8"), /115200 write_flash 0x0\n$/);
  });

  it("keeps the fences that it stored but not a key that came over the network, even if a write breaks off", async () => {
    await flash("bed-1", { port, erase: true });
    saveRecords();
    behave({ failOn: "write", version: "4.7.0" });
    await assert.rejects(flash("bed-1", { port }), /esptool failed.*--baud 115200/);
    assert.match(readFileSync(log, "utf8"), /no_reset read_flash.*\n.*write_flash/);
    behave({});
    await flash("bed-1", { port });
    assert.deepEqual(records(), { "~f123": RECORDS["~f123"] });
    assert.ok(!existsSync(join(folder, ".systole", "images", "bed-1.backup")));
  });

  it("keeps nothing when it becomes another device, or is told to erase", async () => {
    const progress = quietProgress();
    await flash("bed-1", { port, erase: true });
    saveRecords();
    await flash("bed-2", { port }, progress);
    assert.deepEqual([records(), progress.warnings], [{}, ['This board was "bed-1". Its records are not kept.']]);
    saveRecords();
    await flash("bed-2", { port, erase: true });
    assert.deepEqual(records(), {});
  });

  const failures = {
    "[Errno 13] Permission denied": /no permission to use .*port/,
    "This chip is ESP32-C3, not ESP32. Wrong chip argument?": /is an ESP32-C3, not an ESP32\./,
    "Failed to connect to ESP32: No serial data received.": /does not answer\. Hold BOOT/,
  };
  for (const [failWith, advice] of Object.entries(failures))
    it(`says what to do after "${failWith}", and writes nothing`, async () => {
      behave({ failOn: "read", failWith });
      await assert.rejects(flash("bed-1", { port }), advice);
      assert.doesNotMatch(readFileSync(log, "utf8"), /write/);
    });

  it("says how to get the flashing tool, or a newer one", async () => {
    behave({ version: "3.3" });
    await assert.rejects(flash("bed-1", { port }), /esptool v3\.3 is too old.*pipx install esptool/);
    process.env.PATH = folderWith();
    await assert.rejects(flash("bed-1", { port }), /No flashing tool was found\..*pipx install esptool/);
  });

  it("says what to do when the port is not there", async () => {
    await assert.rejects(flash("bed-1", { port: join(folder, "ttyUSB9") }), /no serial port.*cable that carries data/);
  });

  it("refuses a Wi-Fi board that would have no network", async () => {
    const fleet = loadFleet(folderWith({ "fleet.yaml": GREENHOUSE, "secrets.yaml": `version: 1\nkey: ${KEY}` }));
    const flashing = flashDevice(fleet, fleet.devices[2], { port, baud: 115200 }, quietProgress());
    await assert.rejects(flashing, /secrets\.yaml: "tank" needs Wi-Fi/);
  });
});
