import { asUint8Array, HostBytes } from "../../host/bytes.js";
import { hostPrimitives } from "../../host/cryptography.js";
import type { Bytes } from "../../protocol/base/bytes.js";
import { FrameReader } from "../../protocol/tether/frames.js";
import type { Stream, StreamListener } from "./transport.js";

/** Whoever has a connection at present: first the lobby, then a seat. */
export interface FrameHandler {
  readonly frameBytesMax: number;
  /** Without it, a bare frame is malformed. */
  bare?(record: Bytes): void;
  frame(content: Bytes): void;
  /** The stream holds something that is no frame. */
  malformed(): void;
  /** The other end closed it. */
  closed(): void;
}

/** Turns a stream into frames. Once either end has closed it, its handler hears nothing more. */
export class Connection implements StreamListener {
  handler?: FrameHandler;
  private readonly reader = new FrameReader();

  constructor(readonly stream: Stream) {}

  data(segment: Uint8Array): void {
    if (!this.handler) return;
    this.reader.push(HostBytes.copyOf(segment));
    while (this.handler) {
      const content = this.reader.next(hostPrimitives, this.handler.frameBytesMax);
      if (content === undefined) return;
      if (content === null) return this.handler.malformed();
      if (!this.reader.isBare) this.handler.frame(content);
      else if (this.handler.bare) this.handler.bare(content);
      else return this.handler.malformed();
    }
  }

  closed(): void {
    const handler = this.handler;
    this.handler = undefined;
    handler?.closed();
  }

  write(frame: Bytes): void {
    this.stream.write(asUint8Array(frame));
  }

  close(): void {
    this.handler = undefined;
    this.stream.close();
  }
}
