import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { loadScenario, projectScenario } from "../../sim/scenario/load.js";
import { temporaryFolder } from "./support.js";

const FLEET = `version: 1
fleet: garden
interval: 2s
gateways: [pi.lan]
hosts: [pi, laptop]
floors:
  water: { voters: [bed, tank, pi] }
devices:
  bed:
    board: esp32_devkit_c
    sensors:
      soil: { driver: analog, pin: 34, unit: "%", calibrate: [[0.82, 0], [0.35, 100]] }
    outputs:
      pump: { pin: 26, floor: water }
  tank: { board: esp32_devkit_c }
`;

describe("a scenario with no devices", () => {
  const inFolder = temporaryFolder();
  const load = (text) => {
    writeFileSync(inFolder("faults.yaml"), text);
    return loadScenario(inFolder("faults.yaml"));
  };
  before(() => writeFileSync(inFolder("fleet.yaml"), FLEET));

  it("runs the project's boards, and stand-ins for the hosts that vote", () => {
    const { devices, durationMs } = projectScenario(inFolder());
    assert.deepEqual(
      devices.map(({ name, project }) => `${name} ${project?.name}`),
      ["bed garden", "tank garden", "pi undefined"],
    );
    assert.deepEqual([devices[0].values, devices[0].units, durationMs], [{ soil: 50 }, { soil: "%" }, 120_000]);
  });

  it("has the first host as a member where no wired board is a peer", () => {
    const namesWith = (role) => {
      const device = `a: { board: waveshare_esp32s3_eth, role: ${role} }`;
      writeFileSync(inFolder("wired.yaml"), `version: 1\nfleet: shed\nhosts: [pi, laptop]\ndevices: { ${device} }`);
      return load("duration: 1m\nproject: wired.yaml").devices.map(({ name }) => name);
    };
    assert.deepEqual([namesWith("follower"), namesWith("peer")], [["a", "pi"], ["a"]]);
  });

  it("charges time, and has a gateway that is a member only if it votes", () => {
    const { cpu, gateways } = load("duration: 1m\nproject: .");
    assert.deepEqual([cpu, gateways], [1, [{ name: "pi", host: "pi.lan", port: 7401, place: 2 }]]);
    writeFileSync(inFolder("plain.yaml"), FLEET.replace("hosts: [pi, laptop]\n", "").replace(", pi]", "]"));
    const plain = load("duration: 1m\nproject: plain.yaml\nevents: [{ at: 5s, crash: gateway }]");
    assert.deepEqual([plain.devices.length, plain.gateways[0].name], [2, "gateway"]);
  });

  it("can change the project's interval, and its leases follow", () => {
    const [bed] = load("duration: 1m\nproject: .\ninterval: 500ms").devices;
    const [{ intervalMs, floors }] = bed.project.devices[0].subscriptions;
    assert.deepEqual([intervalMs, floors[0].leaseMs], [500, 3500]);
  });

  it("is held to the project's names", () => {
    assert.throws(
      () => load("duration: 1m\nproject: .\nevents:\n  - { at: 1s, crash: d1 }"),
      /:4: "d1" is not a device/,
    );
  });

  it("says so where there is no project", () => {
    assert.throws(() => load("duration: 1m"), /faults\.yaml:1: "devices" is missing, and there is no fleet\.yaml/);
  });
});
