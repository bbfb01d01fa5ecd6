// On a board, the protocol's bytes are the runtime's own buffers.
import "../src/protocol/base/bytes.js";

declare module "../src/protocol/base/bytes.js" {
  interface NativeTypes {
    bytes: Buffer;
  }
}
