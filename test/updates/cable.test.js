import assert from "node:assert/strict";
import { site } from "../gateway/support/site.js";
import { cleanUp, start, startSystole } from "../host/support/processes.js";
import { needs } from "../support/programs.js";
import { until } from "../support/until.js";

/** Makes a pseudo-terminal, names it, and copies its own input to it. */
const PORT = `
import os, pty, sys
near, far = pty.openpty()
print(os.ttyname(far), flush=True)
for line in sys.stdin: os.write(near, line.encode())
`;

describe("systole logs --port", () => {
  after(cleanUp);

  it("says where the chip's console is, and shows it without the runtime's bookkeeping", async function () {
    const port = start(needs(this, "python3", "apt-get install python3"), ["-c", PORT]);
    const path = await until("there is a port", () => port.stdout.trim());
    const { folder } = site({ devices: { tank: { board: "esp32c3_supermini" } } });
    const logs = startSystole(["logs", "tank", "--port", path], { cwd: folder });
    await until(
      () => `it listens: ${logs.stderr}`,
      () => logs.stderr.includes("GPIO21"),
    );
    port.child.stdin.write("WSSK-H: connecting to ws://pi.lan:7400/u1\n> level \u001b[2J12\n! the tank is dry\n");
    await until("it shows the error", () => logs.stdout.includes("error: the tank is dry"));
    assert.match(logs.stdout, /^[\d:]+ {2}level \\u001b\[2J12\n/);
  });
});
