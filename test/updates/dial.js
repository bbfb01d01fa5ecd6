// A stand-in for a board's runtime, as far as the start of its channel.
import { createCipheriv, hkdfSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { WebSocket } from "ws";
import { idOfName } from "../../src/host/names.js";

/** Gives the open connection if the gateway takes that key for that board, and otherwise `undefined`. */
export async function dial(port, name, key) {
  const nonce = randomBytes(16);
  const socket = new WebSocket(`ws://127.0.0.1:${port}/u${idOfName(name)}`, `devs-key-${nonce.toString("hex")}`);
  const closed = new Promise((resolve) => socket.on("error", () => {}).on("close", () => resolve([])));
  const next = () => Promise.race([once(socket, "message").catch(() => []), closed]);
  const [hello] = await next();
  if (!hello) return undefined;
  const sessionKey = Buffer.from(hkdfSync("sha256", key, "", Buffer.concat([nonce, hello.subarray(8)]), 32));
  const cipher = createCipheriv("aes-256-ccm", sessionKey, Buffer.of(1, ...Buffer.alloc(12)), { authTagLength: 4 });
  socket.send(Buffer.concat([cipher.update(Buffer.alloc(32)), cipher.final(), cipher.getAuthTag()]));
  return (await next())[0] && Object.assign(socket, { closed });
}
