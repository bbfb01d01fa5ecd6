import { connect, type Socket } from "node:net";
import type { Connection, Dialler } from "../links/wifi-socket.js";

/** A board's Wi-Fi, as real TCP connections from this machine. */
export class RealWifi implements Dialler {
  private readonly sockets = new Set<Socket>();

  connect(host: string, port: number, connected: (end: Connection | undefined) => void): void {
    const socket = connect({ host, port: Math.abs(port), noDelay: true });
    const end: Connection = {
      listener: undefined,
      write: (bytes) => void socket.write(bytes),
      close: () => socket.destroySoon(),
      vanish: () => void socket.destroy(),
    };
    let isOpen = false;
    this.sockets.add(socket);
    socket.on("connect", () => ((isOpen = true), connected(end)));
    socket.on("data", (segment) => end.listener?.data(segment));
    socket.on("error", () => undefined);
    socket.on("close", () => {
      if (!this.sockets.delete(socket)) return;
      if (isOpen) end.listener?.closed();
      else connected(undefined);
    });
  }

  /** The board hears nothing more. */
  close(): void {
    for (const socket of this.sockets) socket.destroy();
    this.sockets.clear();
  }
}
