import { labelledPins } from "../../src/flash/board-config.js";
import type { FleetDevice } from "../../src/fleet/model.js";
import { CHIP_FACTORS, TICK_MS } from "../chip/prices.js";
import { WifiSocket } from "../links/wifi-socket.js";
import { Random } from "../random.js";
import { firstValueOf } from "../sensors/models.js";
import { rawOf, Rig } from "../sensors/rig.js";
import { priceOf } from "../vm/meter.js";
import { isRelay, isSensor, isWifi, type Module, relayModule, sensorModule, wifiModule } from "../vm/modules.js";
import { heapBytesOf } from "../vm/heap.js";
import type { Circuit } from "../vm/peripherals.js";
import { Vm } from "../vm/vm.js";
import { ConsoleStore } from "./console-store.js";
import { RealWifi } from "./socket.js";

export interface EmulatorOptions {
  device: FleetDevice;
  /** The store to boot from. */
  flash: Uint8Array;
  /** By sensor, as calibrated. Any other reads the middle of its range. */
  readings?: Record<string, number>;
  /** Multiplies the chip's computing time; 0 makes it instant. */
  cpu?: number;
  /** What else is soldered to it. It is made anew at each power-on. */
  circuit?(): Partial<Circuit>;
  /** The time in milliseconds, if not this machine's. */
  clockMs?(): number;
  /** `flash` is a view, good until this returns. */
  onFlash(flash: Buffer): void;
  /** Each line of the runtime's console, as it would leave the chip's UART. */
  onConsole(line: string): void;
  onRelay(name: string, on: boolean): void;
}

const MIDDLE = 0.5;
/** After a reset, the chip is back within about this. */
const RESET_MS = 500;

/** One Wi-Fi board in real time, on real TCP. Its computing takes as long as on its chip. */
export class Emulator {
  private readonly relays = new Map<string, boolean>();
  private flash: Uint8Array;
  private powerOff: () => void = () => {};

  constructor(private readonly options: EmulatorOptions) {
    this.flash = options.flash;
    this.powerOn();
  }

  /** Cuts its power. */
  stop(): void {
    this.powerOff();
    for (const name of this.relays.keys()) this.setRelay(name, false);
  }

  private powerOn(): void {
    const { device, cpu = 1, clockMs: machineMs = () => performance.now() } = this.options;
    const bootMs = machineMs();
    const wifi = new RealWifi();
    /** What the work so far does to the world, once the chip has had the time for it. */
    const effects: (() => void)[] = [];
    const interrupts = new Set<{ atMs: number; finish(): void }>();
    const clockMs = (): number => machineMs() - bootMs;
    let [owedMs, pricedMs, isOn] = [0, 0, true];
    let timer: NodeJS.Timeout;
    const socket = new WifiSocket({ whenDone: (effect) => void effects.push(effect), alert: () => {} }, wifi);
    const store = new ConsoleStore();
    const values = new Map(device.sensors.map((sensor) => [sensor.name, firstValueOf(sensor)]));
    const rig = new Rig(device.sensors, [], values, () => clockMs() + owedMs, new Random(1));
    for (const [name, value] of Object.entries(this.options.readings ?? {})) rig.setSensor(name, value);
    const vm: Vm = new Vm({
      standIns: store.standIns(() => vm.runtime.memory),
      flash: this.flash,
      clockMs,
      socket,
      heapBytes: heapBytesOf(device.board.chip),
      hardware: (name, serviceClass) => this.moduleFor(name, serviceClass),
      circuit: {
        ...this.options.circuit?.(),
        pins: labelledPins(device),
        level: (gpio) => rig.level(gpio),
        i2c: (address, written, read) => rig.transfer(address, written, read),
        stall: (ms) => (owedMs += ms),
        interrupt: (afterMs, finish) => interrupts.add({ atMs: clockMs() + afterMs, finish }),
      },
      onConsole: (line) => (store.add(line), this.options.onConsole(line)),
      onFlash: (flash) => {
        this.flash = Uint8Array.from(flash);
        this.options.onFlash(flash);
      },
    });
    const turn = (): void => {
      for (const effect of effects.splice(0)) if (isOn) effect();
      for (const one of interrupts) if (one.atMs <= clockMs() && interrupts.delete(one) && vm.calls) one.finish();
      socket.process(vm);
      const wakeAtMs = vm.step();
      if (!isOn) return;
      if (wakeAtMs === Infinity) return this.reset();
      const workMs = priceOf(vm.meter.read());
      owedMs += (workMs - pricedMs) * cpu * CHIP_FACTORS[device.board.chip];
      pricedMs = workMs;
      const busyMs = Math.floor(owedMs);
      owedMs -= busyMs;
      const idleMs = effects.length + interrupts.size > 0 ? 0 : Math.min(TICK_MS, wakeAtMs - clockMs());
      timer = setTimeout(turn, Math.max(busyMs, idleMs, 1));
    };
    timer = setTimeout(turn);
    this.powerOff = () => {
      isOn = false;
      vm.stop();
      wifi.close();
      clearTimeout(timer);
    };
  }

  private reset(): void {
    this.options.onConsole("! The chip has reset");
    this.stop();
    const timer = setTimeout(() => this.powerOn(), RESET_MS);
    this.powerOff = () => clearTimeout(timer);
  }

  private setRelay(name: string, on: boolean): void {
    if (on === (this.relays.get(name) ?? false)) return;
    this.relays.set(name, on);
    this.options.onRelay(name, on);
  }

  /** Whatever the program asks for is there, as an update may bring more than the fleet file had at the start. */
  private moduleFor(name: string, serviceClass: number): Module | undefined {
    if (isWifi(serviceClass)) return wifiModule;
    if (isRelay(serviceClass))
      return relayModule(
        () => this.relays.get(name) ?? false,
        (on) => this.setRelay(name, on),
      );
    if (!isSensor(serviceClass)) return undefined;
    const sensor = this.options.device.sensors.find((one) => one.name === name);
    const usual = sensor && "quantity" in sensor ? firstValueOf(sensor) : sensor?.binary ? 0 : MIDDLE;
    return sensorModule(serviceClass, () => {
      const given = this.options.readings?.[name];
      return given === undefined ? usual : rawOf(sensor, given);
    });
  }
}
