import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { OperationError } from "../base/errors.js";
import { printable } from "../base/words.js";
import { CHIPS } from "../fleet/hardware/chips.js";
import type { ChipId } from "../fleet/model.js";
import { hex } from "./layout.js";
import { noPermission } from "./ports.js";
import type { Progress } from "./progress.js";

const COMMANDS = [
  ["esptool"],
  ["esptool.py"],
  ...["python3", "python", "py"].map((python) => [python, "-m", "esptool"]),
];
const MAJOR_VERSION_MIN = 4;
const WATCHDOG_RESET_SINCE = 409;
const PROBE_TIMEOUT_MS = 30_000;
const OUTPUT_KEPT = 8000;
const INSTALL = "Install Espressif's esptool: pipx install esptool";

export interface Connection {
  port: string;
  baud: number;
  chip: ChipId;
}

/** Espressif's flashing tool, as found on this machine. */
export class Esptool {
  private constructor(
    private readonly command: string[],
    /** The major version in hundreds, and the minor. */
    private readonly version: number,
    private readonly connection: Connection,
    private readonly progress: Progress,
  ) {}

  static find(connection: Connection, progress: Progress): Esptool {
    let outdated = "";
    for (const command of COMMANDS) {
      const { stdout } = spawnSync(command[0], [...command.slice(1), "version"], { timeout: PROBE_TIMEOUT_MS });
      const [found, major, minor] = /esptool(?:\.py)? v(\d+)\.(\d+)/.exec(String(stdout)) ?? [];
      if (Number(major) >= MAJOR_VERSION_MIN)
        return new Esptool(command, Number(major) * 100 + Number(minor), connection, progress);
      if (found) outdated = ` (${found} is too old)`;
    }
    throw new OperationError(`No flashing tool was found${outdated}. ${INSTALL}`);
  }

  /** It leaves the board in its bootloader: the program must save nothing more before the write. */
  read(offset: number, length: number, file: string): Promise<void> {
    return this.run(["--after", this.word("no-reset"), this.word("read-flash"), hex(offset), hex(length), file]);
  }

  /** Over a chip's own USB, the usual reset does not read the boot pin again, and so ends in the bootloader. */
  async write(offset: number, file: string): Promise<void> {
    const hasOwnUsb = this.connection.chip !== "esp32";
    const after = hasOwnUsb && this.version >= WATCHDOG_RESET_SINCE ? ["--after", this.word("watchdog-reset")] : [];
    await this.run([...after, this.word("write-flash"), hex(offset), file]);
    if (hasOwnUsb && after.length === 0)
      this.progress.warn("This esptool may leave the board in its bootloader. Press the board's reset button.");
  }

  /** Version 5 changed underscores to hyphens. */
  private word(hyphenated: string): string {
    return this.version < 500 ? hyphenated.replace("-", "_") : hyphenated;
  }

  private async run(operation: string[]): Promise<void> {
    const { port, baud, chip } = this.connection;
    const [program, ...first] = this.command;
    const child = spawn(program, [...first, "--chip", chip, "--port", port, "--baud", String(baud), ...operation], {
      stdio: ["ignore", "pipe", "pipe"],
      // Into a pipe, Python would hold the progress back.
      env: { ...process.env, PYTHONUNBUFFERED: "1" },
    });
    let output = "";
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", (text: string) => {
        output = (output + text).slice(-OUTPUT_KEPT);
        this.progress.output(text);
      });
    const [status] = await once(child, "close");
    if (status === 0) return;
    // On its own USB, a chip that was put in its bootloader by hand cannot be reset from here; esptool calls that a failure.
    if (!/Hash of data verified/.test(output) || !/download mode using GPIO0/.test(output))
      throw failureOf(output, this.connection);
    this.progress.warn("The image is written. Press the board's reset button to start it.");
  }
}

function failureOf(output: string, { port, chip }: Connection): OperationError {
  if (/Permission denied|Access is denied/i.test(output)) return noPermission(port);
  const found = /This chip is (ESP[\w-]+)/.exec(output)?.[1];
  const where = printable(port);
  if (found)
    return new OperationError(
      `The board on ${where} is an ${found}, not an ${CHIPS[chip].title}. Plug in the right one, or correct "board".`,
    );
  if (/could not open|exclusively lock|resource busy/i.test(output))
    return new OperationError(`${where} cannot be opened. Close any serial monitor, and check the cable.`);
  if (/Failed to connect|No serial data|Wrong boot mode/i.test(output))
    return new OperationError(`The board on ${where} does not answer. Hold BOOT while you plug it in, and try again.`);
  return new OperationError("esptool failed; its output is above. Try another cable, or a lower speed: --baud 115200");
}
