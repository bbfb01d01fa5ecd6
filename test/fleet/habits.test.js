import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseDuration } from "../../src/base/duration.js";
import { announcementOf } from "../../src/fleet/classes.js";
import { loadFleet, parseFleet } from "../../src/fleet/fleet.js";
import { loadSecrets, saveKeys } from "../../src/fleet/secrets.js";
import { flashDevice } from "../../src/flash/flash.js";
import { folderWith, KEY, quietProgress, standInRuntime } from "./project.js";

const fleetOf = (text) => parseFleet(`version: 1\nfleet: garden\n${text}`, "fleet.yaml");
const warningsOf = (text) => fleetOf(text).warnings.map(({ line, message }) => `${line}: ${message}`);

describe("a file as people type it", () => {
  it("may spell a time in the usual ways", () => {
    const seconds = { "10min": 600, "90sec": 90, "1h30m": 5400, "2 Hours": 7200, "00:05:00": 300, "1 day": 86400 };
    const more = { "1 hr, 5 mins and 2.5 s": 3902.5, "250 milliseconds": 0.25, "100:00:00.5": 360000.5 };
    for (const [text, value] of Object.entries({ ...seconds, ...more }))
      assert.equal(parseDuration(text), value * 1000);
    for (const text of ["", "5", "5m5m", "30m1h", "1h30", "5 months", "00:61:00", "1,5s", `${"9".repeat(40_000)}x`])
      assert.equal(parseDuration(text), undefined, text);
    assert.throws(() => fleetOf("interval: 05:00"), /:3: "05:00" could be hours or minutes/);
  });

  it("may keep its anchors under a top-level key that starts with a dot", () => {
    const pumpOf = (head, pump) =>
      fleetOf(`${head}\ndevices: { bed: { board: esp32_devkit_c, outputs: { pump: ${pump} } } }`).devices[0].outputs;
    assert.deepEqual(
      pumpOf(".shared: { pump: &pump { maxOn: 90sec } }", "{ <<: *pump, pin: 26 }"),
      pumpOf("", "{ maxOn: 90s, pin: 26 }"),
    );
    assert.throws(() => pumpOf("", "{ .pin: 1, pin: 26 }"), /not a known key/);
  });

  it("may have comments among its secrets, except where one could cut a password short", () => {
    const secrets = (rest) => ({ file: join(folderWith({ "secrets.yaml": `version: 1  # checked\n${rest}` }), "f") });
    const fleet = secrets(`key: ${KEY} # of May\n`);
    assert.equal(Buffer.from(loadSecrets(fleet).key).toString("hex"), KEY);
    saveKeys(fleet, { key: Buffer.alloc(32) });
    assert.match(readFileSync(join(fleet.file, "../secrets.yaml"), "utf8"), /# checked\nkey: "0+" # of May/);
    assert.throws(() => loadSecrets(secrets(`key: ${KEY}\nmqttPassword: a #b\n`)), /starts a comment/);
  });
});

describe("a fleet file that loads, with a doubt", () => {
  const pins = { esp32s3_bare: [0, 4], esp32s2_bare: [45, 4], esp32c3_supermini: [2, 3] };
  for (const [board, [strapping, safe]] of Object.entries(pins))
    it(`warns once of a strapping pin on ${board}`, () => {
      const text = (pin) =>
        `kinds: { k: { board: ${board}, outputs: { pump: { pin: ${pin} } } } }\ndevices: { a: { kind: k }, b: { kind: k } }`;
      assert.match(warningsOf(text(strapping)).join("\n"), new RegExp(`^3: pin ${strapping} is a strapping pin.*$`));
      assert.deepEqual(warningsOf(text(safe)), []);
    });

  it("warns of what Home Assistant would drop, only if it is used", () => {
    const sensors = "{ hatch: { driver: analog, pin: 34, class: door } }";
    const text = `devices: { a: { board: esp32_devkit_c, sensors: ${sensors} } }\n`;
    assert.deepEqual(warningsOf(text), []);
    const gateway = "gateway: { mqtt: { url: mqtt://127.0.0.1 }, homeAssistant: true }";
    assert.match(warningsOf(text + gateway)[0], /^3: "hatch": .* only for what is on or off/);
  });
});

describe("a reading for Home Assistant", () => {
  const cases = [
    ["temperature", "°C", "temperature °C measurement"],
    ["temperature", "C", "temperature °C measurement"],
    ["Temperature", "degF", "temperature °F measurement"],
    ["volume_flow_rate", "l/min", "volume_flow_rate L/min measurement"],
    ["pm25", "ug/m3", "pm25 µg/m³ measurement"],
    ["power", "MW", "power MW measurement"],
    ["energy", "kwh", "energy kWh total_increasing"],
    ["water", "L", "water L total_increasing"],
    ["gas", "m3", "gas m³ total_increasing"],
    ["monetary", "EUR", "monetary EUR total"],
    ["power", "mw", " mw measurement", /does not take the unit "mw"/],
    ["water_level", "cm", " cm measurement", /no class "water_level"/],
    ["ph", "pH", " pH measurement", /Remove "unit"/],
    ["humidity", undefined, "humidity  measurement", /wants a unit/],
  ];
  for (const [written, unit, expected, fault = /^$/] of cases)
    it(`of class ${written} in ${unit}`, () => {
      const got = announcementOf({ isBinary: false, deviceClass: written, unit });
      assert.equal([got.deviceClass, got.unit, got.stateClass].join(" "), expected);
      assert.match(got.fault ?? "", fault);
    });
});

describe("an open Wi-Fi network", () => {
  it("is refused by flash, since the runtime would abort on its empty password", async () => {
    const folder = folderWith({
      "fleet.yaml": "version: 1\nfleet: f\ngateways: [127.0.0.1]\ndevices: { a: { board: esp32_devkit_c } }",
      "secrets.yaml": `version: 1\nkey: ${KEY}\nwifi: { ssid: cafe }`,
      "runtime.bin": standInRuntime(),
    });
    const fleet = loadFleet(folder);
    const options = { dryRun: true, runtime: join(folder, "runtime.bin") };
    await assert.rejects(flashDevice(fleet, fleet.devices[0], options, quietProgress()), /cannot join an open network/);
  });
});
