import { TOTAL_MARK } from "../../devs/provision.js";
import { ADS1115_SCALES, I2C_CHIPS } from "../fleet/hardware/sensors.js";
import type { ChipSource, FleetDevice, FleetLink, FleetOutput, FleetSensor } from "../fleet/model.js";
import { outputRole, sensorRole } from "./roles.js";

/** Every name from the fleet file enters the generated text through this, so it stays a string. */
const literal = JSON.stringify;

const SENSORS = "systole/devs/sensors";
/** A Jacdac module may stand in for these. */
const WITH_ROLE = ["sht30", "aht20", "bme680"];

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
    ["sensors", fields(device.sensors.map((sensor) => [sensor.name, sensorSource(text, sensor, device.sensors)]))],
    ["outputs", fields(device.outputs.map((output) => [output.name, relay(text, output)]))],
  ]);
  const { i2cPower } = device.board;
  const steps = [
    `${text.use("wire", "systole/devs/wiring.js")}(${wiring});`,
    `await ${text.use("startUp", "systole/devs/board/start-up.js")}();`,
    ...(device.link.type === "tether" ? [`await ${text.use("lendSocket", "systole/devs/board/channel.js")}();`] : []),
    ...(i2cPower === undefined ? [] : [`await ${text.use("powerBus", `${SENSORS}/pins.js`)}(${text.pin(i2cPower)});`]),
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

function sensorSource(text: ModuleText, sensor: FleetSensor, all: FleetSensor[]): string | undefined {
  const fromClient = (client: string): string =>
    `${text.use("fromClient", "systole/devs/sensors/client.js")}(${client})`;
  switch (sensor.driver) {
    case "custom":
      return sensor.source && text.useSource(sensor.source);
    case "analog":
      return fromClient(text.server("startPotentiometer", sensorRole(sensor.name), sensor.pin));
    case "counter": {
      const { pin, activeLow, each, name } = sensor;
      return `${text.use("counter", `${SENSORS}/counter.js`)}(${text.pin(pin)}, ${activeLow}, ${each}, ${literal(name + TOTAL_MARK)})`;
    }
    case "switch": {
      if (sensor.latch)
        return `${text.use("latch", `${SENSORS}/latch.js`)}(${text.pin(sensor.pin)}, ${sensor.activeLow}, ${literal(sensor.name)})`;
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
      const { driver, address, quantity, input = quantity, name } = sensor;
      const sharers = all.flatMap((one) => ("address" in one && one.address === address ? [one] : []));
      const maker = text.use(driver, `${SENSORS}/chips/${driver === "bme280" ? "bmp280" : driver}.js`);
      const chip = text.constant(`${maker}(${chipArguments(sensor, sharers).map((one) => literal(one))})`);
      if (!WITH_ROLE.includes(driver))
        return `${text.use("fromBus", `${SENSORS}/chip.js`)}(${chip}, ${literal(input)})`;
      return `${text.use("fromChip", `${SENSORS}/module.js`)}(${chip}, ${literal(quantity)}, ${literal(sensorRole(name))})`;
    }
  }
}

/** `sharers` are all the readings of that chip. */
function chipArguments({ driver, address, shunt }: ChipSource, sharers: ChipSource[]): unknown[] {
  if (driver === "ds18b20") return [sharers.map(({ input }) => input)];
  if (driver === "ina219") return [address, shunt];
  if (driver !== "ads1115") return I2C_CHIPS[driver].addresses.length > 1 ? [address] : [];
  const inputs = sharers.map(({ input, fullScale = 0 }) => {
    return { channel: Number(input), gain: ADS1115_SCALES.indexOf(fullScale), fullScale };
  });
  return [address, inputs];
}

function relay(text: ModuleText, { name, pin, activeLow }: FleetOutput): string {
  return text.server("startRelay", outputRole(name), pin, activeLow ? "activeLow" : undefined);
}
