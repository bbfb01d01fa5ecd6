import type { FleetDevice, FleetLink, FleetOutput, FleetSensor } from "../fleet/model.js";
import { outputRole, sensorRole } from "./roles.js";

/** Every name from the fleet file enters the generated text through this, so it stays a string. */
const literal = JSON.stringify;

/** A module's text. Only what is used gets imported: each imported class costs heap. */
class ModuleText {
  private readonly imports = new Set<string>();
  private readonly constants = new Map<string, string>();

  use(name: string, from: string): string {
    this.imports.add(`import { ${name} } from ${literal(from)};`);
    return name;
  }

  /** DeviceScript has no default exports, so every source exports `read`. */
  useSource(path: string): string {
    const name = `source${this.imports.size}`;
    this.imports.add(`import { read as ${name} } from ${specifierOf(path)};`);
    return name;
  }

  /** Names an expression, which is then evaluated once however often it is asked for. */
  constant(expression: string): string {
    const name = this.constants.get(expression) ?? `part${this.constants.size}`;
    this.constants.set(expression, name);
    return name;
  }

  /** Native servers take their pins at compile time, so this must stay a literal call. */
  pin(number: number): string {
    return `${this.use("gpio", "@devicescript/core")}(${number})`;
  }

  server(starter: string, role: string, pin: number, flag?: string): string {
    const config = `pin: ${this.pin(pin)}, name: ${literal(role)}${flag ? `, ${flag}: true` : ""}`;
    return `${this.use(starter, "@devicescript/servers")}({ ${config} })`;
  }

  endWith(statement: string): string {
    const constants = [...this.constants].map(([expression, name]) => `const ${name} = ${expression};`);
    return [...this.imports, ...constants, statement, ""].join("\n");
  }
}

/** The module that starts a device's hardware and hands it to `startMember`. */
export function wiringOf(device: FleetDevice): string {
  const text = new ModuleText();
  const fields = (pairs: [string, string | undefined][]): string =>
    `{ ${pairs.flatMap(([key, value]) => (value ? `${literal(key)}: ${value}` : [])).join(", ")} }`;
  const wiring = fields([
    ["link", linkStarter(text, device.link)],
    ["sensors", fields(device.sensors.map((sensor) => [sensor.name, sensorSource(text, sensor)]))],
    ["outputs", fields(device.outputs.map((output) => [output.name, relay(text, output)]))],
  ]);
  const steps = [
    `${text.use("wire", "systole/devs/wiring.js")}(${wiring});`,
    `await ${text.use("startUp", "systole/devs/board/start-up.js")}();`,
    ...(device.link.type === "tether" ? [`await ${text.use("lendSocket", "systole/devs/board/channel.js")}();`] : []),
  ];
  return text.endWith(steps.join("\n"));
}

/** A path as an import names it. */
export function specifierOf(path: string): string {
  return literal(path.replaceAll("\\", "/").replace(/\.ts$/, ".js"));
}

function linkStarter(text: ModuleText, link: FleetLink): string | undefined {
  if (link.type === "none") return undefined;
  if (link.type === "tether") return text.use("startTether", "systole/devs/links/tether/tether.js");
  const { reset: rst, ...bus } = link.pins;
  const pins = Object.entries({ ...bus, rst }).flatMap(([line, pin]) =>
    pin === undefined ? [] : `${line}: ${text.pin(pin)}`,
  );
  return `${text.use("w5500", "systole/devs/links/w5500/w5500.js")}({ ${pins.join(", ")} })`;
}

function sensorSource(text: ModuleText, sensor: FleetSensor): string | undefined {
  const fromClient = (client: string): string =>
    `${text.use("fromClient", "systole/devs/sensors/client.js")}(${client})`;
  switch (sensor.driver) {
    case "custom":
      return sensor.source && text.useSource(sensor.source);
    case "analog":
      return fromClient(text.server("startPotentiometer", sensorRole(sensor.name), sensor.pin));
    case "switch": {
      // The runtime's switch server leaves its pin floating; its button server pulls it up or down.
      const button = text.server(
        "startButton",
        sensorRole(sensor.name),
        sensor.pin,
        sensor.activeLow ? undefined : "activeHigh",
      );
      return `async () => Math.round((await ${text.constant(fromClient(button))}()) as number)`;
    }
    default: {
      const drivers = "systole/devs/sensors/i2c.js";
      const address = sensor.driver === "aht20" ? "" : sensor.address;
      const chip = text.constant(`${text.use(sensor.driver, drivers)}(${address})`);
      return `${text.use("fromChip", drivers)}(${chip}, ${literal(sensor.quantity)}, ${literal(sensorRole(sensor.name))})`;
    }
  }
}

function relay(text: ModuleText, { name, pin, activeLow }: FleetOutput): string {
  return text.server("startRelay", outputRole(name), pin, activeLow ? "activeLow" : undefined);
}
