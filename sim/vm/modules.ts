import type { Packet } from "../../src/toolchain/jacdac.js";
import { GET, SET } from "../../src/toolchain/jacdac.js";
import { nameOfRole } from "../../src/toolchain/roles.js";
import type { Runtime } from "../../src/toolchain/runtime.js";
import { SERVICE } from "../../src/toolchain/runtime.js";
import type { Role } from "./heap.js";

/** One Jacdac service on a VM's bus. It answers a command with a report's data, or not at all. */
export type Module = (command: number, data: Buffer) => Buffer | undefined;

/** Gives the module for a client that the program has made, or `undefined` if that hardware is missing. */
export type Hardware = (name: string, serviceClass: number) => Module | undefined;

const REGISTER = { active: 0x01, reading: 0x101 };
const RELAY = 0x183fe656;
/** Its reading is a double, so it carries any value, NaN too. */
const DC_VOLTAGE = 0x1633ac19;
/** The runtime's server starts to sample at the first query, which it answers with 0. */
const ANALOG_PIN = 0x1f274746;
const SET_ROLE = 0x81;
/** The runtime forgets a device after two silent seconds. */
const ANNOUNCE_MS = 1000;
/** The restart counter at its final value. */
const STEADY = 0xf;

/** How each kind of sensor writes its reading: bytes, whether signed, and bits of fraction. */
const READINGS: Record<number, [bytes: number, isSigned: boolean, fractionBits: number]> = {
  0x1421bac7: [4, true, 10], // temperature
  0x16c810b8: [4, false, 10], // humidity
  0x1e117cea: [4, false, 10], // air pressure
  [ANALOG_PIN]: [2, false, 16], // potentiometer
  0x17dc9a1c: [2, false, 16], // light level
  0x1d4aa3b3: [2, false, 16], // soil moisture
  0x147b62ed: [2, false, 16], // water level
  0x1ad29402: [1, false, 0], // switch
  0x1473a263: [2, false, 16], // button
};

const WIFI = 0x18aae1fa;
const SIGNAL_DBM = -60;

export const isWifi = (serviceClass: number): boolean => serviceClass === WIFI;
export const isRelay = (serviceClass: number): boolean => serviceClass === RELAY;
export const isSensor = (serviceClass: number): boolean => serviceClass === DC_VOLTAGE || serviceClass in READINGS;

function encodeReading(serviceClass: number, value: number): Buffer | undefined {
  if (serviceClass === DC_VOLTAGE) return Buffer.from(Float64Array.of(value).buffer);
  if (!Number.isFinite(value)) return undefined;
  const [bytes, isSigned, fractionBits] = READINGS[serviceClass];
  const range = 2 ** (8 * bytes);
  const lowest = isSigned ? -range / 2 : 0;
  const fixed = Math.max(lowest, Math.min(lowest + range - 1, Math.round(value * 2 ** fractionBits)));
  const data = Buffer.alloc(bytes);
  data.writeUIntLE(fixed < 0 ? fixed + range : fixed, 0, bytes);
  return data;
}

/** A sensor that stays silent while `read` gives nothing, or nothing that its format can carry. */
export function sensorModule(serviceClass: number, read: () => number | undefined): Module {
  let isSampling = serviceClass !== ANALOG_PIN;
  return (command) => {
    if (command !== (GET | REGISTER.reading)) return undefined;
    const value = isSampling ? read() : 0;
    isSampling = true;
    return value === undefined ? undefined : encodeReading(serviceClass, value);
  };
}

/** A radio that has joined its network. */
export const wifiModule: Module = (command) =>
  command === (GET | REGISTER.reading) ? Buffer.from(Int8Array.of(SIGNAL_DBM).buffer) : undefined;

export function relayModule(isOn: () => boolean, set: (on: boolean) => void): Module {
  return (command, data) => {
    if (command === (SET | REGISTER.active)) set(data[0] !== 0);
    return command === (GET | REGISTER.active) ? Buffer.of(Number(isOn())) : undefined;
  };
}

/** Hardware from plain objects: readings by name, and relays by name, which are written back. */
export function simpleHardware(readings: Record<string, number>, relays: Record<string, boolean> = {}): Hardware {
  return (name, serviceClass) => {
    if (isSensor(serviceClass) && name in readings) return sensorModule(serviceClass, () => readings[name]);
    if (!isRelay(serviceClass)) return undefined;
    return relayModule(
      () => relays[name],
      (on) => (relays[name] = on),
    );
  };
}

interface Attached {
  announcement: Packet;
  module: Module;
}

/** Plugs a module into the bus for each client that the hardware serves, and binds the two by name. */
export class ModuleBus {
  private readonly byRole = new Map<string, Attached | undefined>();
  private readonly byDevice = new Map<bigint, Attached>();
  private announceAtMs = 0;

  constructor(
    private readonly runtime: Runtime,
    private readonly hardware: Hardware,
  ) {}

  announce(nowMs: number): void {
    if (nowMs < this.announceAtMs) return;
    this.announceAtMs = nowMs + ANNOUNCE_MS;
    for (const { announcement } of this.byDevice.values()) this.runtime.post(announcement);
  }

  /** True if it posted anything. */
  bind(roles: Role[]): boolean {
    const served = roles.flatMap((role) => {
      if (!this.byRole.has(role.name)) this.byRole.set(role.name, this.attach(role));
      const attached = this.byRole.get(role.name);
      return attached ? [{ name: role.name, announcement: attached.announcement }] : [];
    });
    for (const { name, announcement } of served) {
      const target = Buffer.alloc(9, 1);
      target.writeBigUInt64LE(announcement.device);
      this.runtime.post(announcement);
      // The runtime takes the name's length from the padded size of its C struct.
      this.runtime.command(SERVICE.roles, SET_ROLE, Buffer.concat([target, Buffer.from(name), Buffer.alloc(7)]));
    }
    return served.length > 0;
  }

  handle(packet: Packet): void {
    for (const { announcement, module } of packet.isBroadcast ? this.byDevice.values() : [])
      if (BigInt(announcement.data.readUInt32LE(4)) === packet.device) module(packet.command, packet.data);
    if (!packet.isCommand || packet.service !== 1) return;
    const data = this.byDevice.get(packet.device)?.module(packet.command, packet.data);
    if (data) this.runtime.post({ ...packet, isCommand: false, data });
  }

  private attach({ name, serviceClass }: Role): Attached | undefined {
    const module = this.hardware(nameOfRole(name), serviceClass);
    if (!module) return undefined;
    const data = Buffer.alloc(8);
    data.writeUInt32LE(STEADY, 0);
    data.writeUInt32LE(serviceClass, 4);
    const device = BigInt(this.byDevice.size + 1);
    const attached = { announcement: { device, service: 0, command: 0, isCommand: false, data }, module };
    this.byDevice.set(device, attached);
    return attached;
  }
}
