import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { choosePort, linuxPorts } from "../../src/flash/ports.js";
import { folderWith } from "./project.js";

describe("finding a board's port", () => {
  const board = { path: "/dev/ttyUSB0", vendor: "10c4" };
  const modem = { path: "/dev/ttyACM0", vendor: "1199" };

  it("reads each USB port's vendor from sysfs, and leaves out built-in ports", () => {
    const sys = folderWith({ "usb/1-1/idVendor": "10c4\n", "usb/1-2/idVendor": "1199\n" });
    mkdirSync(join(sys, "tty"));
    for (const [name, device] of Object.entries({
      ttyUSB0: "usb/1-1/1.0/ttyUSB0",
      ttyACM0: "usb/1-2/1.0",
      ttyS0: "isa",
    })) {
      mkdirSync(join(sys, device, "tty", name), { recursive: true });
      symlinkSync(join(sys, device, "tty", name), join(sys, "tty", name), "junction");
    }
    assert.deepEqual(linuxPorts(join(sys, "tty")), [modem, board]);
  });

  it("takes the only one that can be a board", () => assert.equal(choosePort([modem, board]), board.path));

  it("does not guess between two", () => {
    assert.throws(
      () => choosePort([board, { path: "/dev/ttyACM1", vendor: "303a" }]),
      /ttyUSB0, \/dev\/ttyACM1.*--port/,
    );
  });

  it("says what to try when there is none", () => {
    assert.throws(() => choosePort([modem]), /No serial port.*BOOT.*do not look like an ESP32: \/dev\/ttyACM0/);
  });
});
