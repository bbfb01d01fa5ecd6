// `npm run reference` writes the manual's tables of keys from the schemas, so that the two cannot disagree.
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { format, resolveConfig } from "prettier";
import { z } from "zod";
import { scenarioSchema } from "../../sim/scenario/schema.js";
import { packagePath } from "../base/package-root.js";
import { fleetJsonSchema } from "../fleet/schema/fleet.js";

export const REFERENCE_PATH = packagePath("docs", "reference.md");

interface Schema {
  description?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  required?: string[];
  enum?: unknown[];
  default?: unknown;
  not?: object;
}

/** The maps that a value can be, or hold by name or in a list. */
function mapsIn(schema: Schema): Schema[] {
  if (schema.properties) return [schema];
  const inner = schema.anyOf ?? schema.oneOf ?? [schema.items ?? schema.additionalProperties];
  return inner.filter((one) => typeof one === "object").flatMap(mapsIn);
}

function below(schema: Schema, key: string): Schema {
  return { anyOf: mapsIn(schema).flatMap(({ properties }) => properties?.[key] ?? []) };
}

function meaningOf(key: string, { description, enum: words, default: value }: Schema, isRequired: boolean): string {
  if (!description) throw new Error(`The key "${key}" has no description.`);
  const choices = words ? `${words.map((word) => `\`${word}\``).join(", ")}. ` : "";
  return `${isRequired ? "Required. " : ""}${choices}${description}${typeof value === "number" ? ` Default: ${value}.` : ""}`;
}

/** `tag` is the key that tells a union's maps apart. A key that only some of them have names those. */
function tableOf(schema: Schema, tag = ""): string {
  const maps = mapsIn(schema);
  const keys = new Set(
    maps.flatMap(({ properties = {} }) => Object.keys(properties).filter((key) => !properties[key].not)),
  );
  const rows = [...keys]
    .filter((key) => key !== tag)
    .map((key) => {
      const owners = maps.filter(({ properties }) => properties?.[key]);
      const names = owners.map(({ properties }) => (properties?.[tag] as { const?: string } | undefined)?.const);
      const only = tag && owners.length <= maps.length / 2 ? `For ${names.join(", ")}. ` : "";
      const isRequired = owners.every(({ required }) => required?.includes(key));
      return `| \`${key}\` | ${only}${meaningOf(key, owners[0].properties?.[key] as Schema, isRequired)} |`;
    });
  return ["| Key | Meaning |", "| - | - |", ...rows].join("\n");
}

export async function reference(): Promise<string> {
  const fleet = fleetJsonSchema() as Schema;
  const scenario = z.toJSONSchema(scenarioSchema, { io: "input", unrepresentable: "any" }) as Schema;
  const [device, gateway] = [below(fleet, "devices"), below(fleet, "gateway")];
  const parts = [
    "# Reference",
    "<!-- Made from the schemas by `npm run reference`. -->",
    "Every key of a [fleet file](fleet-file.md) and of a [scenario](scenarios.md). For a command's flags, run it with `--help`.",
    ...["## Fleet file", tableOf(fleet)],
    ...["### Devices and kinds", tableOf(device)],
    ...["### Sensors", "Each has a [`driver`](sensors.md).", tableOf(below(device, "sensors"), "driver")],
    ...["### Outputs", tableOf(below(device, "outputs"))],
    ...["### Settings", "A bare value stands for the default.", tableOf(below(device, "settings"))],
    ...["### Links", "As a map, a link has a `type`.", tableOf(below(device, "link"), "type")],
    ...["### Floors", tableOf(below(fleet, "floors"))],
    ...["### Gateway", tableOf(gateway)],
    ...["### MQTT", tableOf(below(gateway, "mqtt"))],
    ...["## Scenario", tableOf(scenario)],
    ...["### Listed devices", tableOf(below(scenario, "devices"))],
    ...["### Events", tableOf(below(scenario, "events"))],
  ];
  return format(parts.join("\n\n"), { ...(await resolveConfig(REFERENCE_PATH)), parser: "markdown" });
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) writeFileSync(REFERENCE_PATH, await reference());
