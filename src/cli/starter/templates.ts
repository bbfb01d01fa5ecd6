/** JSON is YAML, and its quotes keep every character as it is. */
const quoted = JSON.stringify;

export interface Wifi {
  ssid: string;
  password: string;
}

export const SCHEMA_FILE = "fleet.schema.json";
export const SCHEMA_LINE = `# yaml-language-server: $schema=./${SCHEMA_FILE}`;
export const PROGRAM_FILE = "bed.ts";

export function fleetText(name: string, gateway: string): string {
  return `${SCHEMA_LINE}
# Try it with "systole sim". Then plug in a board and run "systole flash bed-1".
version: 1
fleet: ${/^[a-z][\w-]*$/i.test(name) && !/^null$/i.test(name) ? name : quoted(name)}
interval: 2s # between pulses

# Wi-Fi boards reach each other through a machine that runs "systole gateway". List two, and they fail over.
gateways: [${gateway}]
# hosts: [pi, nas] # with several gateways, list their names too

# A floor is a right that one device holds at a time. This one lets only one pump run.
floors:
  water: { voters: [bed-1, bed-2, tank] }

# A kind is what several devices have in common.
kinds:
  bed:
    board: esp32_devkit_c
    role: follower # it leaves relaying to the gateway, and has more room for its program
    program: ${PROGRAM_FILE}
    sensors:
      air: { driver: sht30, every: 10s } # shares air.temperature and air.humidity
      soil: { driver: analog, pin: 34, unit: "%", calibrate: [[0.82, 0], [0.35, 100]] } # [raw, true] pairs
    outputs:
      pump: { pin: 26, activeLow: true, floor: water, maxOn: 2m, rest: 20m }
    settings: # "systole set" changes these while the board runs
      dry: { default: 30, min: 10, max: 60, unit: "%" }

devices:
  bed-1: { kind: bed }
  bed-2: { kind: bed, settings: { dry: 40 } }
  tank: # no program: it only shares its readings
    board: esp32c3_supermini
    role: follower
    sensors:
      level: { driver: analog, pin: 3, unit: "%", calibrate: [[0, 0], [1, 100]] }

gateway:
  http: true # the web page and "systole status", for the gateway's own machine only
  # mqtt: { url: "mqtt://broker.lan", username: systole }
  # homeAssistant: true
`;
}

export const PROGRAM_TEXT = `import { startMember } from "systole";

// Its name, key, link, sensors and outputs come from fleet.yaml.
const member = await startMember();
const pump = member.output("pump");

member.onRound((round) => {
  // A stale or faulty reading is NaN, which fails both comparisons, so the pump stays off.
  const soil = round.reading(member.name, "soil");
  const tank = round.recent("tank", "level"); // it outlasts a lost reply, until it is stale
  pump.want(soil < member.setting("dry") && tank > 10);
});
`;

export function secretsText(key: Buffer, { ssid, password }: Wifi): string {
  // In single quotes a backslash is itself, so a person can paste a password between them.
  const text = (value: string): string => (/\p{Cc}/u.test(value) ? quoted(value) : `'${value.replaceAll("'", "''")}'`);
  return `# Keep this file out of git, and keep a copy: whoever has the key is part of the fleet.
version: 1
key: "${key.toString("hex")}"
wifi: # write each between the quotes, and a ' as ''
  ssid: ${text(ssid)}
  password: ${text(password)}
# mqttPassword: ''
# httpToken: ''
`;
}

export const IGNORED = ["secrets.yaml*", ".systole/", ".devicescript/", "node_modules/"];

/** It lists no dependency: `systole` builds programs by itself, and the user chooses where to install it from. */
export const PACKAGE_JSON = { private: true, type: "module" };

export const TSCONFIG = {
  extends: "./.systole/types/tsconfig.json",
  include: ["**/*.ts", ".systole/types/@devicescript/core/src/*.ts"],
  exclude: ["node_modules", "host"],
};
