import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { compile } from "../../src/toolchain/compile.js";
import { CODE_BYTES_MAX, codeEnd } from "../../src/toolchain/linker/image.js";
import { InputError } from "../../src/base/errors.js";
import { hasReceipt, memberGateway, memberSettings, tetheredNodeMember } from "../links/support/members.js";
import { tcpSocket } from "../links/support/virtual-tcp.js";
import { PORT } from "../links/support/wired.js";
import { program, World } from "../links/support/world.js";

const MEMBER = fileURLToPath(new URL("../links/programs/tethered-member.js", import.meta.url));

/** Its names are also those of methods that the linker makes plain functions, and of fields that it packs. */
const OWN_CLASS = `
class Own {
  low = 1;
  covers() { return "class"; }
  isFitHeir() { return "class"; }
  onlyMine() { return "class"; }
}
const changed = new Own();
changed.covers = () => "instance";
(changed as { isFitHeir(): string }).isFitHeir = () => "instance";
(changed as any).onlyMine = () => "instance";
for (const own of [changed, new Own()]) console.log(own.covers(), own.isFitHeir(), own.onlyMine(), Object.keys(own)[0]);
`;

const padding = (lines) => `let total = 0;\n${"total = total + 1;\n".repeat(lines)}console.log(\`total \${total}\`);\n`;
const functionCount = (bytecode) => Buffer.from(bytecode).readUInt32LE(36) / 16;

describe("a program at the limit of code size", () => {
  const TOO_MANY_LINES = 3000;
  let folder, refusal, lines, bytecode, board;
  const build = async (text) => {
    writeFileSync(join(folder, "main.ts"), text);
    return (await compile({ entry: join(folder, "main.ts"), folder })).bytecode;
  };
  const buildMember = (count) => build(`import ${JSON.stringify(MEMBER)};\n${OWN_CLASS}${padding(count)}`);
  const sizeOf = async (count) => codeEnd(Buffer.from(await build(padding(count))));

  before(async () => {
    folder = mkdtempSync(join(tmpdir(), "systole-linker-"));
    const lineBytes = ((await sizeOf(200)) - (await sizeOf(100))) / 100;
    refusal = await buildMember(TOO_MANY_LINES).catch((error) => error);
    lines = TOO_MANY_LINES - Math.ceil(Number(/has (\d+) bytes/.exec(refusal.message)[1]) / lineBytes) - 1;
    bytecode = await buildMember(lines);

    const world = new World();
    const gateway = memberGateway(world, "gateway");
    for (const name of ["a", "b"]) tetheredNodeMember(gateway, name);
    const settings = memberSettings("bed-1", { gateways: [{ host: "pi.lan", port: PORT }] });
    board = world.boot({ bytecode, settings }, tcpSocket(world, { "pi.lan": gateway }));
    world.run(20_000);
  });
  after(() => rmSync(folder, { recursive: true }));

  it("is refused past it, with the excess and a way out", () => {
    assert.ok(refusal instanceof InputError);
    assert.match(refusal.message, /main\.ts: .* has \d+ bytes of code more than the 65535 .* Make it shorter/);
  });

  it("runs just within it, where Systole's functions have to be merged", async () => {
    assert.ok(codeEnd(Buffer.from(bytecode)) > CODE_BYTES_MAX - 32);
    assert.ok(functionCount(bytecode) < functionCount(await program("tethered-member")) - 20);
    assert.ok(board.logs.includes(`total ${lines}`));
    assert.ok(hasReceipt(board, 4));
  });

  it("keeps its own classes as they are written, so an instance can replace a method", () => {
    const logged = board.logs.filter((line) => line.endsWith(" low"));
    assert.deepEqual(logged, ["instance instance instance low", "class class class low"]);
  });
});
