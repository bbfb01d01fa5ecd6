import assert from "node:assert/strict";
import { choosePort } from "../../src/flash/ports.js";

describe("finding a board's port", () => {
  const board = { path: "/dev/ttyUSB0", vendor: "10c4" };
  const modem = { path: "/dev/ttyACM0", vendor: "1199" };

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
