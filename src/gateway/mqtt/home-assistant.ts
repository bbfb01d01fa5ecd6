import { announcementOf } from "../../fleet/classes.js";
import type { DeviceItems, Item } from "../items.js";
import { escapeBytes, itemKey, matchTopic, toLevel, type Topics } from "./topics.js";

/** Home Assistant would otherwise keep a number within 1 to 100, in whole steps. */
const UNBOUNDED = 1e9;
const STEP_MIN = 0.001;
/** The classes under which it takes a counter as a total that only grows. */
const GROWING = [undefined, "distance", "duration", "energy", "gas", "precipitation", "volume", "water"];

/** Home Assistant's ids hold only `[a-zA-Z0-9_-]`. A `_` here starts two hex digits, so `__` can join names. */
function toId(...names: string[]): string {
  return names.map((name) => name.replace(/[^a-zA-Z0-9-]/gu, (character) => escapeBytes(character, "_"))).join("__");
}

/** Home Assistant's MQTT discovery: one retained topic describes each reading, output and setting. */
export class HomeAssistant {
  /** Home Assistant publishes `online` when it starts: at the first whatever its prefix, unless its user moves that too. */
  readonly statusTopics: string[];
  /** Every discovery topic of this fleet. */
  readonly filter: string;
  private readonly nodeId: string;

  constructor(
    private readonly prefix: string,
    private readonly topics: Topics,
    private readonly version: string,
  ) {
    this.nodeId = toId("systole", topics.fleet);
    this.statusTopics = [...new Set(["homeassistant/status", `${prefix}/status`])];
    this.filter = `${prefix}/+/${this.nodeId}/+/config`;
  }

  /** The device that a discovery topic of this fleet is about. */
  deviceOf(topic: string): string | undefined {
    const id = matchTopic(this.filter, topic)?.[1].split("__")[0];
    return id && Buffer.from(id.replace(/_([0-9A-F]{2})/g, byteOf), "latin1").toString();
  }

  /** The discovery topic and payload of one item. */
  describe(device: DeviceItems, item: Item, gateways: string[]): [string, string] {
    const objectId = toId(device.name, item.kind, item.name);
    const stateTopic = this.topics.item(device.name, item.kind, item.name);
    const [component, details] = componentOf(item, stateTopic);
    const isListed = `'${itemKey(item.kind, item.name)}' in value_json.available.get('${toLevel(device.name)}', [])`;
    const config = {
      name: item.name,
      unique_id: `${this.nodeId}__${objectId}`,
      ...(item.kind !== "button" && { state_topic: stateTopic, value_template: "{{ value_json.value }}" }),
      ...details,
      availability: gateways.map((gateway) => ({
        topic: this.topics.gateway(gateway),
        value_template: `{{ 'online' if ${isListed} else 'offline' }}`,
      })),
      availability_mode: "any",
      device: {
        identifiers: [`${this.nodeId}__${toId(device.name)}`],
        name: device.name,
        model: device.model,
        sw_version: device.program,
      },
      origin: { name: "Systole", sw_version: this.version },
    };
    return [`${this.prefix}/${component}/${this.nodeId}/${objectId}/config`, JSON.stringify(config)];
  }
}

function byteOf(_match: string, hex: string): string {
  return String.fromCharCode(parseInt(hex, 16));
}

function componentOf(item: Item, stateTopic: string): [string, object] {
  const announcement = announcementOf({ ...item, isBinary: item.type === "boolean" });
  const { unit: unit_of_measurement, deviceClass: device_class, stateClass } = announcement;
  const state_class = item.isTotal && GROWING.includes(device_class) ? "total_increasing" : stateClass;
  // A template renders JSON's true and false as Python writes them.
  const [on, off] = ["True", "False"];
  if (item.kind === "button") return ["button", { command_topic: `${stateTopic}/press` }];
  if (item.kind !== "setting") {
    return item.type === "boolean"
      ? ["binary_sensor", { device_class, payload_on: on, payload_off: off }]
      : ["sensor", { device_class, unit_of_measurement, state_class }];
  }
  const command = { command_topic: `${stateTopic}/set`, entity_category: "config" };
  if (item.choices) return ["select", { command_topic: command.command_topic, options: item.choices }];
  if (item.type === "boolean")
    return ["switch", { ...command, state_on: on, state_off: off, payload_on: "true", payload_off: "false" }];
  const { min = -UNBOUNDED, max = UNBOUNDED, step = STEP_MIN } = item;
  return ["number", { ...command, min, max, step: Math.max(step, STEP_MIN), mode: "box", unit_of_measurement }];
}
