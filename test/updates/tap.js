// Stands between a board and its gateway, to see and to cut its update channel.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { later } from "../host/support/processes.js";

/** Splits what a gateway sends into its HTTP answer and then its WebSocket frames. */
function splitter(onPiece) {
  let [rest, hasAnswered] = [Buffer.alloc(0), false];
  const nextLength = () => {
    if (!hasAnswered) return rest.includes("\r\n\r\n") ? rest.indexOf("\r\n\r\n") + 4 : Infinity;
    if (rest.length < 4) return Infinity;
    return rest[1] === 126 ? 4 + rest.readUInt16BE(2) : 2 + rest[1];
  };
  return (segment) => {
    rest = Buffer.concat([rest, segment]);
    for (let length; (length = nextLength()) <= rest.length; hasAnswered = true) {
      onPiece(rest.subarray(0, length));
      rest = rest.subarray(length);
    }
  };
}

/**
 * Give `dial` to a farm. `onStep(index, isPassed)` is called before and after each of the gateway's messages, and may
 * cut. `recordings` has each channel's bytes. With `impostor` set, that takes channels in the gateway's place.
 */
export function tap() {
  const sockets = new Set();
  const self = {
    recordings: [],
    onStep() {},
    cut: () => sockets.forEach((socket) => socket.destroy()),
    async dial(port) {
      const server = createServer({ noDelay: true }, (board) => {
        watch(board);
        board.once("data", (first) => join(board, first, port));
      });
      await once(server.listen(0, "127.0.0.1"), "listening");
      later(() => (server.close(), self.cut()));
      return server.address().port;
    },
  };

  function watch(socket) {
    sockets.add(socket);
    return socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  }

  function join(board, first, port) {
    const isChannel = first.toString().startsWith("GET ");
    if (isChannel && self.impostor) return self.impostor(board);
    const gateway = watch(connect({ port, host: "127.0.0.1", noDelay: true }));
    gateway.on("close", () => board.destroySoon()).write(first);
    board.on("close", () => gateway.destroySoon()).pipe(gateway);
    if (!isChannel) return void gateway.pipe(board);
    const recording = { fromBoard: [first], fromGateway: [] };
    self.recordings.push(recording);
    board.on("data", (segment) => recording.fromBoard.push(segment));
    const pass = (piece) => {
      const index = recording.fromGateway.push(piece) - 1;
      if (gateway.destroyed || self.onStep(index, false)) return void gateway.destroy();
      board.write(piece);
      self.onStep(index, true);
    };
    gateway.on("data", splitter(pass));
  }

  return self;
}
