import assert from "node:assert/strict";
import { join } from "node:path";
import { provisionOf, wiringOf } from "../../src/toolchain/build.js";
import { findDevice, loadFleet } from "../../src/fleet/fleet.js";
import { fleetJsonSchema } from "../../src/fleet/schema/fleet.js";
import { folderWith, GREENHOUSE, KEY, parse } from "./project.js";

const withDevice = (entry, rest = "") => parse(`version: 1\nfleet: f\n${rest}\ndevices:\n  a: ${entry}`).devices[0];

describe("a fleet file", () => {
  it("gives each device its kind's parts, with its own laid over them", () => {
    const [bed1, bed2, tank] = parse(GREENHOUSE).devices;
    assert.deepEqual(bed1.settings, [{ name: "dry", type: "number", value: 30, min: 10, max: 60 }]);
    assert.deepEqual(bed2.settings, [{ name: "dry", type: "number", value: 40, min: 10, max: 60 }]);
    assert.deepEqual(bed2.outputs, [
      { name: "pump", pin: 26, activeLow: true, floor: "water", maxOnMs: 120_000, restMs: 1_200_000 },
    ]);
    assert.equal(tank.program, undefined);
    assert.equal(tank.board.chip, "esp32c3");
  });

  it("names a reading for each quantity of a chip, with its unit and period", () => {
    const { sensors } = parse(GREENHOUSE).devices[0];
    assert.deepEqual(
      sensors.map(({ name, unit, everyMs }) => `${name} ${unit} ${everyMs}`),
      ["air.temperature °C 10000", "air.humidity % 10000", "soil % 2000"],
    );
    assert.deepEqual(sensors[2].calibrate.flat(), [0.35, 100, 0.82, 0]);
  });

  it("keeps a sensor's own name when it measures one quantity", () => {
    const { sensors } = withDevice(
      "{ board: esp32_devkit_c, sensors: { air: { driver: bme680, measure: pressure } } }",
    );
    assert.deepEqual(
      sensors.map(({ name, unit }) => [name, unit]),
      [["air", "hPa"]],
    );
  });

  it("leases a floor for seven intervals", () => {
    assert.deepEqual(parse(GREENHOUSE).subscriptions[0].floors, [
      { name: "water", voters: ["bed-1", "bed-2", "tank"], leaseMs: 14_000 },
    ]);
  });

  it("chooses the link that the board and the fleet allow", () => {
    assert.equal(withDevice("{ board: esp32_bare }").link.type, "none");
    assert.deepEqual(withDevice("{ board: esp32_bare }", "gateways: pi.lan:7500").link, {
      type: "tether",
      gateways: [{ host: "pi.lan", port: 7500 }],
    });
    const { link } = withDevice("{ board: waveshare_esp32s3_eth }", "gateways: [pi.lan]");
    assert.deepEqual(link.pins, { sck: 13, mosi: 11, miso: 12, cs: 14, reset: 9, int: 10 });
  });

  it("takes a static address with its prefix length", () => {
    const { link } = withDevice("{ board: lilygo_t_eth_lite_s3, link: { type: w5500, address: 10.1.2.3/20 } }");
    assert.deepEqual(link.fixed, { address: "10.1.2.3", mask: "255.255.240.0", router: undefined });
  });

  it("puts a device in several subscriptions, each with its interval and floors", () => {
    const rest = "subscriptions: { barn: { interval: 5s } }\nfloors: { door: { voters: a, subscription: barn } }";
    const { subscriptions } = withDevice("{ board: esp32_bare, subscriptions: [barn, f] }", rest);
    assert.deepEqual(subscriptions, [
      { name: "barn", intervalMs: 5000, floors: [{ name: "door", voters: ["a"], leaseMs: 35_000 }] },
      { name: "f", intervalMs: 1000, floors: [] },
    ]);
  });

  it("turns on only the parts of the gateway that it asks for", () => {
    const gatewayOf = (text) => parse(`version: 1\nfleet: f\ngateway: ${text}`).gateway;
    const { http, mqtt, homeAssistant, tether } = gatewayOf("{ http: false }");
    assert.deepEqual([http, mqtt, homeAssistant, tether], [undefined, undefined, undefined, undefined]);
    const full = gatewayOf(
      "\n  http:\n  homeAssistant: yes\n  mqtt: { url: 'mqtts://b.lan', ca: ca.pem, bridge: alarm }",
    );
    assert.deepEqual(full.http.listen, { host: "127.0.0.1", port: 7480 });
    assert.deepEqual([full.homeAssistant.prefix, full.mqtt.bridge], ["homeassistant", ["alarm"]]);
    assert.match(full.mqtt.ca, /.[\\/]ca\.pem$/);
  });

  it("uses a project's own board, and pins by their labels", () => {
    const board = { devName: "Mine", archId: "esp32c3", productId: "0x30000001", pins: { D0: 2, D1: 3 } };
    const folder = folderWith({
      "boards/mine.board.json": JSON.stringify(board, null, "\t"),
      "Fleet.yml":
        "version: 1\nfleet: f\ndevices: { a: { board: mine, outputs: { x: { pin: d1 }, y: { pin: GPIO2 } } } }",
    });
    assert.deepEqual(
      findDevice(loadFleet(folder), "A").outputs.map(({ pin }) => pin),
      [3, 2],
    );
  });

  it("needs the programs only for a build", () => {
    const folder = folderWith({ "fleet.yaml": GREENHOUSE });
    assert.equal(loadFleet(folder).devices[0].program, join(folder, "bed.ts"));
    assert.throws(() => loadFleet(folder, { checkSources: true }), /fleet\.yaml:10: there is no file "bed\.ts"/);
  });

  it("changes no other board's build or settings when a board is added", () => {
    const builds = (text) =>
      parse(text).devices.map((device) => [wiringOf(device), provisionOf(device, { key: Buffer.from(KEY, "hex") })]);
    const grown = GREENHOUSE.replace("devices:\n", "devices:\n  bed-0: { kind: bed }\n");
    assert.deepEqual(builds(grown).slice(1), builds(GREENHOUSE));
  });

  it("has a JSON Schema that offers its keys to an editor", () => {
    const schema = fleetJsonSchema();
    assert.deepEqual(schema.required, ["version", "fleet"]);
    assert.equal(schema.additionalProperties, false);
    assert.match(JSON.stringify(schema.properties.devices), /"const":"sht30"/);
  });
});

describe("a fleet file as people save it", () => {
  const accented = GREENHOUSE.replaceAll("tank", "réservoir");
  const load = (content) => {
    const fleet = loadFleet(folderWith({ "fleet.yaml": content }));
    return JSON.stringify({ ...fleet, file: undefined }).replaceAll(JSON.stringify(fleet.folder).slice(1, -1), "");
  };
  const utf16 = (text) => Buffer.from(text, "utf16le");
  const forms = {
    "a byte order mark": `\ufeff${accented}`,
    CRLF: accented.replaceAll("\n", "\r\n"),
    "CR alone": accented.replaceAll("\n", "\r"),
    "UTF-16": utf16(`\ufeff${accented.replaceAll("\n", "\r\n")}`),
    "UTF-16, big-endian": utf16(`\ufeff${accented}`).swap16(),
    "decomposed accents": accented.normalize("NFD"),
    "accents decomposed in one place only": accented.replace("réservoir", "réservoir".normalize("NFD")),
    "keys in capitals": accented.replace(/\b(version|fleet|devices|kinds?|board|driver|pin|maxOn):/g, (key) =>
      key.toUpperCase(),
    ),
    "keywords and references in capitals": accented.replace(
      /sht30|analog|esp32\w+|pi\.lan|: bed\b(?!\.)|floor: water|\[bed-1|true/g,
      (word) => word.toUpperCase(),
    ),
    "another spelling of a key": accented.replace("activeLow", "active_low").replace("maxOn", "max-on"),
    "spaces in times": accented.replace("2s", "2 s").replace("10s", "10 S").replace("20m", "20\u00a0m"),
    "quoted numbers, and yes for true": accented.replace("pin: 34", 'pin: "34"').replace("true", "yes"),
    "indentation pasted from a web page": accented.replace(/^ +/gm, (indent) => "\u00a0".repeat(indent.length)),
    "a fence and no-break spaces from a chat": `\`\`\`yaml\n${accented.replace("interval: ", "interval:\u00a0")}\`\`\`\n`,
    "document markers": `---\n${accented}---\n`,
    "an anchor and a merge": accented.replace("bed-1: {", "bed-1: &b {").replace("{ kind: bed, s", "{ <<: *b, s"),
  };
  for (const [form, content] of Object.entries(forms))
    it(`gives the clean file's result with ${form}`, () => assert.equal(load(content), load(accented)));

  it("keeps a name made of digits as it is written", () => {
    const fleet = parse(
      "version: 1\nfleet: 1e3\nfloors: { x: { voters: [007] } }\ndevices: { 007: { board: esp32_bare } }",
    );
    assert.deepEqual(
      [fleet.name, fleet.devices[0].name, fleet.subscriptions[0].floors[0].voters],
      ["1e3", "007", ["007"]],
    );
  });

  it("names the line that is in a legacy code page, and does not guess", () => {
    assert.throws(() => load(Buffer.from(accented, "latin1")), /fleet\.yaml:6: this line is not UTF-8 text/);
  });
});
