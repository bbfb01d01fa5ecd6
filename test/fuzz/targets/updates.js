// What a board's runtime says on the update channel, as it is after decryption.
import { OperationError } from "../../../src/base/errors.js";
import { parseBoardNonce } from "../../../src/gateway/updates/channel/messages.js";
import { Session } from "../../../src/gateway/updates/channel/session.js";
import { Edits, editSeeds } from "../edits.js";

const text = (command, words) => Buffer.concat([Buffer.of(command), Buffer.from(words)]);
const MESSAGES = [
  Buffer.alloc(33, 0x93),
  Buffer.of(0x91),
  Buffer.of(0x92),
  text(0x9a, "WSSK-H: streaming: 0\nhalf a "),
  text(0x9a, "line\n"),
  text(0x9b, "lost\n! Exception: Error\n"),
  text(0x9b, "! at main_F0 (pc:16)\n"),
  Buffer.of(0xff),
];

export const seeds = () => editSeeds(...MESSAGES.keys());

export async function fuzz(data) {
  parseBoardNonce(`devs-key-${data}`);
  const same = (bytes) => bytes;
  const session = new Session("bed", Buffer.alloc(32), { open: same, seal: same }, { send: same, close: same });
  const edits = new Edits(data);
  const asked = [session.askImage(), session.streamConsole(false), session.ask(0x94)];
  for (const message of MESSAGES) session.receive(edits.apply(message));
  session.close();
  for (const { reason } of await Promise.allSettled(asked))
    if (reason && !(reason instanceof OperationError)) throw reason;
}
