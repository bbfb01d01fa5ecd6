import type { Socket } from "node:net";
import { formatEndpoint } from "../../base/address.js";
import { HostBytes } from "../../host/bytes.js";
import { hostPrimitives } from "../../host/cryptography.js";
import { idOfName } from "../../host/names.js";
import { updateAddress } from "../../protocol/tether/update-address.js";
import type { Census } from "../census/census.js";
import type { Log } from "../log.js";
import { Board } from "./board.js";
import { ChannelServer } from "./channel/server.js";
import { ChannelLost, type Session } from "./channel/session.js";
import { BoardConsole } from "./consoles.js";
import { UpdateKeys, updateKeyOf } from "./keys.js";
import type { Ledger } from "./ledger.js";

const CHANNEL = { service: 0x1462eefc, setAddress: 0x86 };

export interface BoardsOptions {
  keysFile: string;
  log: Log;
  onPanic(name: string): void;
  /** Runs work that nobody waits for, and tells the operator if it fails. */
  guard(work: () => unknown): void;
}

/** The fleet file's boards, each with its runtime's connection and its console. */
export class Boards {
  private readonly boards = new Map<string, Board>();
  private readonly keys: UpdateKeys;
  private readonly server: ChannelServer;

  constructor(
    private readonly census: Census,
    private readonly ledger: Ledger,
    private readonly options: BoardsOptions,
  ) {
    const { guard, log } = options;
    this.keys = new UpdateKeys(options.keysFile, () => census.host.keys);
    this.followKeys();
    this.server = new ChannelServer({
      nameOf: (id) => this.names().find((name) => idOfName(name) === id),
      keysOf: (name) => this.keys.of(name),
      admitted: (session) => guard(() => this.admit(session)),
      barred: (name, ip) => log(`${ip} keeps giving a wrong update key for ${name}, and is turned away for a minute`),
    });
    census.host.on("keys", () => guard(() => this.followKeys()));
    census.on("status", (name, status) => {
      if (this.names().includes(name)) guard(() => this.of(name).console.hearStatus(status));
    });
  }

  names(): string[] {
    return this.census.fleet.devices.map(({ name }) => name);
  }

  of(name: string): Board {
    const { census, ledger, options } = this;
    const board =
      this.boards.get(name) ??
      new Board(name, census, new BoardConsole(name, census, ledger, () => options.onPanic(name)));
    this.boards.set(name, board);
    return board;
  }

  take(socket: Socket, first: Buffer): boolean {
    return this.server.take(socket, first);
  }

  isShunned(name: string): boolean {
    const board = this.boards.get(name);
    if (board?.isShunned) board.turnedAwayAtMs = performance.now();
    return board?.isShunned ?? false;
  }

  close(): void {
    for (const { session } of this.boards.values()) session?.close();
    this.server.close();
  }

  private async admit(session: Session): Promise<void> {
    const board = this.of(session.name);
    board.console.listenTo(session);
    const asked = session.askImage();
    session.streamConsole(true);
    try {
      await asked;
    } catch (error) {
      if (error instanceof ChannelLost) return;
      throw error;
    }
    if (session.isOpen) board.connect(session);
    this.keys.used(session.name, session.key);
    this.renewKey(board);
  }

  private followKeys(): void {
    this.keys.follow(this.names());
    for (const board of this.boards.values()) this.renewKey(board);
  }

  /** A Wi-Fi board's program does this itself. A wired board's runtime is always connected, so it is told. */
  private renewKey({ name, session }: Board): void {
    const { fleet, host } = this.census;
    const isWired = fleet.devices.find((device) => device.name === name)?.link.type === "w5500";
    if (!session || !isWired || host.keys.length > 1 || updateKeyOf(host.keys[0], name).equals(session.key)) return;
    const [key, gateway] = [HostBytes.copyOf(host.keys[0]), formatEndpoint(fleet.gateways[0])];
    const address = updateAddress(hostPrimitives, key, hostPrimitives.encode(name), gateway);
    session.tell(CHANNEL.service, CHANNEL.setAddress, Buffer.from(address));
  }
}
