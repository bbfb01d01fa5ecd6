import type { Endpoint } from "../base/address.js";
import type { FloorConfig } from "../protocol/base/config.js";
import type { StoredConfig } from "../protocol/upkeep/stored.js";
import type { I2cDriver, Quantity } from "./hardware/sensors.js";
import type { Problem } from "../yaml/problems.js";

/** A fleet file with its kinds merged into its devices and every default filled in. It holds no secret. */
export interface Fleet {
  name: string;
  /** The fleet file as the user named it, for messages. */
  file: string;
  /** Absolute. */
  folder: string;
  intervalMs: number;
  /** An IANA name. With one, gateways tell the time of day. */
  timezone?: string;
  /** The tether servers that Wi-Fi boards try, in order. */
  gateways: Endpoint[];
  /** Members that are not boards: gateways and other Node programs. */
  hosts: string[];
  /** The first is named after the fleet. */
  subscriptions: FleetSubscription[];
  devices: FleetDevice[];
  gateway: GatewayConfig;
  /** What is doubtful in the file. */
  warnings: Problem[];
}

export interface FleetSubscription {
  name: string;
  intervalMs: number;
  floors: FloorConfig[];
}

export interface FleetDevice {
  name: string;
  kind?: string;
  board: Board;
  role: "peer" | "follower";
  /** Absolute. Without one, the board only shares its readings. */
  program?: string;
  link: FleetLink;
  /** A program's `onRound` follows the first. Each has this device's own interval. */
  subscriptions: FleetSubscription[];
  invited: boolean;
  /** One for each reading, in the order and under the name that it has on the wire. */
  sensors: FleetSensor[];
  outputs: FleetOutput[];
  settings: FleetSetting[];
  buttons: string[];
  /** Numbers that its program keeps, with their first values. */
  stored: StoredConfig[];
  /** The fleet's. */
  timezone?: string;
  /** The board's own, unless the fleet file overrides them. */
  i2c?: I2cPins;
  /** The board's own, if no sensor needs the bus and nothing else its pins. A program that uses I2C gets them. */
  spareI2c?: I2cPins;
  led?: Led;
}

export type FleetLink = { type: "none" } | { type: "tether"; gateways: Endpoint[] } | W5500Link;

export interface W5500Link {
  type: "w5500";
  pins: W5500Pins;
  port: number;
  /** Dotted IPv4. Without it, the board uses DHCP. */
  fixed?: { address: string; mask: string; router?: string };
  /** Neighbours that a broadcast does not reach. Each host is an IPv4 address. */
  peers: Endpoint[];
}

export type { I2cDriver, Quantity };

export interface ChipSource {
  driver: I2cDriver;
  address: number;
  quantity: Quantity;
  /** Where one address has several inputs: an ADS1115's channel, or a DS18B20's id, which is "" for the only one. */
  input?: string;
  /** An ADS1115's, in volts. */
  fullScale?: number;
  /** An INA219's, in ohms. */
  shunt?: number;
}

export type SensorSource =
  | ChipSource
  | { driver: "analog"; pin: number }
  | { driver: "switch"; pin: number; activeLow: boolean; latch?: boolean }
  | { driver: "counter"; pin: number; activeLow: boolean; each: number }
  /** `source` is the absolute path of a module that exports a function `read`. Without one, the program does. */
  | { driver: "custom"; source?: string };

export type FleetSensor = SensorSource & {
  name: string;
  everyMs: number;
  /** Pairs of raw and true value, by rising raw value. None, or at least two. */
  calibrate: [number, number][];
  /** Outside it, a reading is a fault. */
  range?: [number, number];
  unit?: string;
  /** Home Assistant's. */
  deviceClass?: string;
  /** It reads 0 or 1. */
  binary: boolean;
};

export interface FleetOutput {
  name: string;
  pin: number;
  activeLow: boolean;
  floor?: string;
  maxOnMs?: number;
  restMs: number;
  minOnMs?: number;
  priority?: number;
  /** Each pair is listed on both sides. */
  interlocks?: { name: string; deadMs: number }[];
}

/** `value` is what the device is flashed with. On the board and on the wire a switch is 0 or 1, and a choice its place in the list. */
export type FleetSetting =
  | { name: string; type: "number"; value: number; min?: number; max?: number; step?: number; unit?: string }
  | { name: string; type: "choice"; value: string; choices: string[] }
  | { name: string; type: "boolean"; value: boolean };

export type ChipId = "esp32" | "esp32s2" | "esp32s3" | "esp32c3";

export interface Board {
  id: string;
  title: string;
  chip: ChipId;
  /** The pins that are free for sensors and outputs, by their printed label. */
  pins: Record<string, number>;
  i2c?: I2cPins;
  led?: Led;
  w5500?: W5500Pins;
  /** Pins that are set at power-on, such as a switch for the sensors' supply. */
  presets: { pin: number; level: 0 | 1 }[];
  /** The pin that powers its I2C port when it is driven against its resistor. */
  i2cPower?: number;
}

export interface I2cPins {
  sda: number;
  scl: number;
}

export interface Led {
  pin: number;
  /** DeviceScript's: 0 is a plain LED, 1 a WS2812. */
  type: number;
  activeHigh: boolean;
}

export interface W5500Pins {
  sck: number;
  mosi: number;
  miso: number;
  cs: number;
  reset?: number;
  int?: number;
}

export interface GatewayConfig {
  /** Its UDP socket. */
  listen: Endpoint;
  /** Where its tether server listens. Present when the fleet lists `gateways`. */
  tether?: Endpoint;
  /** The fleet file gives `tether`. Otherwise its host is that of `listen`. */
  hasOwnTether: boolean;
  peers: Endpoint[];
  /** Types that the gateway itself receives. */
  interests: string[];
  /** Types that it joins across the fleet's subscriptions. */
  bridge: string[];
  http?: { listen: Endpoint };
  mqtt?: MqttConfig;
  homeAssistant?: { prefix: string };
}

export interface MqttConfig {
  url: string;
  username?: string;
  /** Absolute paths of PEM files. */
  ca?: string;
  cert?: string;
  key?: string;
  prefix: string;
  /** The least time between two publications of one reading. */
  everyMs: number;
  /** Types that are published to the broker, and accepted from it. */
  messages: string[];
  /** Types that are joined with other fleets through the broker. */
  bridge: string[];
}

/** Written when the machine has no address on a network. */
export const PLACEHOLDER_GATEWAY = "gateway.lan";
