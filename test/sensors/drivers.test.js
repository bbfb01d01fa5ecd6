// The drivers' bytecode, on a bus that holds one chip's model.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { Random } from "../../sim/random.js";
import { registerModel } from "../../sim/sensors/model.js";
import { MILD, MODELS } from "../../sim/sensors/models.js";
import { crc8 } from "../../sim/sensors/sensirion.js";
import { I2C_CHIPS, oneWireCrc } from "../../src/fleet/hardware/sensors.js";
import { compile } from "../../src/toolchain/compile.js";
import { virtualVm } from "../support/vm.js";

const { bytecode } = await compile({ entry: fileURLToPath(new URL("drivers.ts", import.meta.url)) });

const PROBES = ["280102030405069e", "28ff641e0f000034"];
const bytesOf = (hex) => [...Buffer.from(hex.replaceAll(" ", ""), "hex")];

/** For each quantity: the ends of the chip's range, and how closely its steps can follow. */
const RANGES = {
  sht30: { temperature: [-40, 125, 0.002], humidity: [0, 100, 0.002] },
  sht4x: { temperature: [-40, 125, 0.002], humidity: [0, 100, 0.002] },
  aht20: { temperature: [-40, 85, 0.001], humidity: [0, 100, 0.001] },
  bmp280: { temperature: [-40, 85, 0.01], pressure: [300, 1100, 0.02] },
  bme280: { temperature: [-40, 85, 0.01], pressure: [300, 1100, 0.02], humidity: [0, 100, 0.02] },
  scd4x: { co2: [400, 40_000, 0.5], temperature: [-10, 60, 0.002], humidity: [0, 100, 0.002] },
  bh1750: { illuminance: [0, 120_000, 1] },
  ads1115: { 0: [0, 4.095, 0.0001], 3: [0, 0.255, 0.00001] },
  ina219: { voltage: [0, 26, 0.0021], current: [-159, 159, 0.0026] },
  ds18b20: { "": [-55, 125, 0.032] },
  rcwl9620: { distance: [2, 449, 0.0001] },
};

/** `bench.chip` is on the bus, or nothing is. `bench.spoil` may change what it answers. */
function benchOf(name, driver = name) {
  const values = { ...MILD, "": 20, 0: 1, 3: 0.1 };
  const readings = (name === "probes" ? PROBES : [""]).map((input) => ({ input, shunt: 0.002 }));
  const i2c = (address, written, read) => {
    const { chip } = bench;
    if (!chip || address !== I2C_CHIPS[driver].addresses[0]) return false;
    if (written.length > 0 && chip.write([...written]) === false) return false;
    const answer = read.length > 0 ? chip.read(read.length) : [];
    if (answer) read.fill(0xff).set([...answer].slice(0, read.length));
    if (answer && read.length > 0) bench.spoil?.(read, written);
    return answer !== undefined;
  };
  const bench = virtualVm({ bytecode, settings: { driver: name }, circuit: { pins: {}, i2c } });
  bench.values = values;
  bench.plugIn = () =>
    (bench.chip = MODELS[driver]({ value: (key) => values[key], nowMs: () => bench.nowMs }, readings));
  /** What the driver gives in that time: values by quantity, or a fault's text. */
  bench.results = (ms) => {
    bench.run(ms);
    assert.deepEqual(bench.panics, []);
    return bench.logs.splice(0).map((line) => (line.startsWith("read ") ? JSON.parse(line.slice(5)) : line));
  };
  bench.settled = () => bench.results(driver === "scd4x" ? 20_000 : 4500).at(-1);
  bench.plugIn();
  return bench;
}

const hasValue = (result) => typeof result === "object" && Object.values(result).some((value) => value !== null);

function assertNear(result, expected, within) {
  for (const [key, value] of Object.entries(expected))
    assert.ok(
      typeof result[key] === "number" && Math.abs(result[key] - value) <= within,
      `"${key}" is ${value}, and the driver gave ${JSON.stringify(result)}`,
    );
}

for (const [driver, ranges] of Object.entries(RANGES))
  describe(`the ${driver} driver`, () => {
    function assertMeasures(bench) {
      const result = bench.settled();
      for (const [key, [, , within]] of Object.entries(ranges))
        assertNear(result, { [key]: bench.values[key] }, within);
    }

    it("gives what the model measures, from one end of its range to the other", () => {
      const bench = benchOf(driver);
      const STEPS = 12;
      for (let step = 0; step <= STEPS; step++) {
        // Each quantity takes the steps in another order, as one may depend on another.
        Object.entries(ranges).forEach(([key, [least, most]], i) => {
          bench.values[key] = least + ((most - least) * ((step * (4 * i + 1)) % (STEPS + 1))) / STEPS;
        });
        assertMeasures(bench);
      }
    });

    it("has a fault while the chip is unplugged, from the start or later, and none once it is back", () => {
      const bench = benchOf(driver);
      for (let i = 0; i < 2; i++) {
        bench.chip = undefined;
        assert.match(bench.settled(), /^fault no chip answers at I2C address 0x\w\w$/);
        bench.plugIn();
        assertMeasures(bench);
      }
    });

    it("gives no wrong value after the chip has lost its power unseen", () => {
      const bench = benchOf(driver);
      const before = bench.settled();
      for (let i = 0; i < 20; i++) {
        bench.plugIn();
        for (const result of bench.results(1730).filter(hasValue)) assert.deepEqual(result, before);
      }
      assertMeasures(bench);
    });

    const random = new Random(1, "noise");
    const garbage = { noise: (read) => read.set(random.bytes(read.length)), ones: (read) => read.fill(0xff) };
    // To a BH1750, which has nothing else to read, that is darkness.
    if (driver !== "bh1750") garbage.zeros = (read) => read.fill(0);
    for (const [kind, spoil] of Object.entries(garbage))
      it(`gives no value while the bus brings ${kind}, and the right one afterwards`, () => {
        const bench = benchOf(driver);
        assertMeasures(bench);
        bench.spoil = spoil;
        bench.results(2000);
        const results = bench.results(100_000);
        assert.ok(results.length > 30);
        assert.deepEqual(results.filter(hasValue), []);
        bench.spoil = undefined;
        assertMeasures(bench);
      });
  });

describe("a driver whose chip sends a checksum", () => {
  for (const [driver, length] of Object.entries({ sht30: 6, sht4x: 6, aht20: 7, scd4x: 9 }))
    it(`refuses every flipped bit: ${driver}`, () => {
      const bench = benchOf(driver);
      for (let bit = 0; bit < 8 * length; bit++) {
        bench.spoil = (read) => read.length === length && (read[bit >> 3] ^= 1 << (bit & 7));
        const results = bench.results(driver === "scd4x" ? 15_000 : 2500);
        assert.deepEqual(results.filter(hasValue), [], `bit ${bit}`);
        assert.ok(results.includes("fault the chip's answer is garbled"), `bit ${bit}`);
      }
    });

  it("refuses a flipped bit in each byte: ds18b20", () => {
    const bench = benchOf("ds18b20");
    bench.settled();
    for (let place = 0; place < 9; place++) {
      const model = bench.plugIn();
      let [count, isData] = [0, false];
      bench.chip = {
        write(bytes) {
          count = bytes[0] === 0xb4 ? -1 : count + Number(bytes[0] === 0x96);
          isData = bytes[0] === 0xe1;
          return model.write(bytes);
        },
        read: (length) => model.read(length).map((byte) => (isData && count === place ? byte ^ 4 : byte)),
      };
      assert.deepEqual(bench.settled(), { "": null });
    }
  });
});

describe("a datasheet's worked example", () => {
  /** The driver's result when reads of that length, after that register if one is given, bring these bytes. */
  function resultOf(driver, answers) {
    const bench = benchOf(driver);
    bench.spoil = (read, written) => {
      const answer = answers[written.toString("hex")];
      if (answer && bytesOf(answer).length === read.length) read.set(bytesOf(answer));
    };
    return bench.settled();
  }

  for (const driver of ["bmp280", "bme280"])
    it(`gives 25.08 °C and 100,653.27 Pa from the BMP280's: ${driver}`, () => {
      const trim = Buffer.from(
        Int16Array.of(27504, 26435, -1000, 36477, -10685, 3024, 2855, 140, -7, 15500, -14600, 6000).buffer,
      );
      const raw = [415148, 519888].flatMap((value) => [value >> 12, (value >> 4) & 255, (value & 15) << 4]);
      const bench = benchOf(driver);
      bench.chip = registerModel(
        new Map(Object.entries({ 0xd0: [0x60], 0x88: [...trim], 0xf7: raw }).map(([at, bytes]) => [Number(at), bytes])),
      );
      const result = bench.settled();
      assertNear(result, { temperature: 25.08 }, 0.005);
      assertNear(result, { pressure: 1006.5327 }, 0.001);
    });

  it("gives 0x92 as Sensirion's CRC of 0xbeef", () => {
    assert.equal(crc8([0xbe, 0xef]), 0x92);
    assertNear(resultOf("sht4x", { "": "beef92 beef92" }), { temperature: 85.523, humidity: 87.231 }, 0.001);
    assertNear(resultOf("sht30", { "": "beef92 beef92" }), { temperature: 85.523, humidity: 74.585 }, 0.001);
  });

  it("gives 500 ppm, 25 °C and 37% from the SCD4x's", () => {
    assertNear(resultOf("scd4x", { "": "01f433 6667a2 5eb93c" }), { co2: 500, temperature: 25, humidity: 37 }, 0.01);
  });

  it("gives 28,067 lx from the BH1750's", () => {
    assertNear(resultOf("bh1750", { "": "8390" }), { illuminance: 28_067 }, 0.5);
  });

  it("gives the ADS1115's table of codes", () => {
    const STEP = 4.096 / 32768;
    for (const [code, volts] of [
      ["7fff", 4.096 - STEP],
      ["0001", STEP],
      ["ffff", -STEP],
      ["8000", -4.096],
    ])
      assertNear(resultOf("ads1115", { "00": code }), { 0: volts }, 1e-6);
  });

  it("gives 10 A, 11.98 V and 119.8 W from the INA219's, and its negative codes", () => {
    assertNear(resultOf("ina219", { "01": "07d0", "02": "5d98" }), { current: 10, voltage: 11.98, power: 119.8 }, 1e-4);
    assertNear(resultOf("ina219", { "01": "f060" }), { current: -0.04 / 0.002 }, 1e-4);
  });

  it("gives the DS18B20's table of temperatures, and 1-Wire's CRC", () => {
    assert.equal(oneWireCrc(bytesOf("021cb801000000")), 0xa2);
    const table = { "07d0": 125, "0550": 85, "0191": 25.0625, "00a2": 10.125, "0008": 0.5 };
    Object.assign(table, { "0000": 0, fff8: -0.5, ff5e: -10.125, fe6f: -25.0625, fc90: -55 });
    const bench = benchOf("ds18b20");
    const model = bench.chip;
    let [pad, isData] = [[], false];
    bench.chip = { ...model, write: (bytes) => ((isData = bytes[0] === 0xe1), model.write(bytes)) };
    bench.spoil = (read) => isData && pad.push(read[0]);
    for (const [code, degrees] of Object.entries(table)) {
      bench.values[""] = degrees;
      bench.settled();
      pad = [];
      assert.deepEqual(bench.settled(), { "": degrees });
      assert.ok(Buffer.from(pad).includes(Buffer.from(bytesOf(code).reverse())), `${code} was on the wire`);
    }
  });
});

describe("a chip at the edge of what it can tell", () => {
  it("is named if it is a BMP280 that was sold as a BME280", () => {
    assert.equal(benchOf("bme280", "bmp280").settled(), "fault the chip is a BMP280, which has no humidity");
  });

  it("gives no current past its scale, and no distance without an echo", () => {
    const meter = benchOf("ina219");
    meter.values.current = 170;
    assert.deepEqual(meter.settled(), { voltage: 12, current: null, power: null });
    const sonar = benchOf("rcwl9620");
    sonar.values.distance = 600;
    assert.equal(sonar.settled(), "fault there is no echo");
  });

  it("tells two probes on one wire apart, and keeps one when the other goes", () => {
    const bench = benchOf("probes", "ds18b20");
    Object.assign(bench.values, { [PROBES[0]]: 4.5, [PROBES[1]]: 61 });
    assert.deepEqual(Object.values(bench.settled()), [4.5, 61]);
    bench.values[PROBES[0]] = NaN;
    assert.deepEqual(Object.values(bench.settled()), [null, 61]);
  });
});
