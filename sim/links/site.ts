import type { Address } from "../../src/protocol/base/platform.js";
import type { Program, Wifi } from "../engine.js";
import type { NodeEngine } from "../node/engine.js";
import { Random } from "../random.js";
import { type LinkSettings, type Scenario, shortestIntervalMs } from "../scenario/scenario.js";
import { BROADCAST_IP, BROADCAST_MAC, type Packet, type Station, type Wire } from "../w5500/lan.js";
import type { SimulatedBoard } from "../world/board.js";
import type { Network } from "../world/network.js";
import type { Timeline } from "../world/timeline.js";
import { answerDhcp, DHCP_PORT, ROUTER_IP } from "./dhcp.js";
import { GatewayProgram, type GatewaySite } from "./gateway.js";
import { Carrier, TcpEnd } from "./tcp.js";

/** About as long as an ESP32 tries to connect to a silent host. */
const CONNECT_MS = 18_000;
const DHCP_MS = 2;
/** Frames go by their IP address here, so one MAC serves for all. */
const ANY_MAC = "020000000001";

type Taker = (from: Address, datagram: Uint8Array) => void;

const ipOf = (address: Address): number => Math.floor(address / 65536);

/** What real links plug into: one switch with a DHCP server, and Wi-Fi on which the gateways take connections. */
export class Site implements GatewaySite {
  readonly intervalMs: number;
  private readonly takers = new Map<number, Taker>();
  private readonly places: Map<string, number>;

  constructor(
    private readonly scenario: Scenario,
    private readonly timeline: Timeline,
    readonly network: Network,
    private readonly boardAt: (place: number) => SimulatedBoard,
  ) {
    this.intervalMs = shortestIntervalMs(scenario.devices);
    this.places = new Map(scenario.devices.map(({ name }, place) => [name, place]));
  }

  placeOf(name: string): number {
    return this.places.get(name) as number;
  }

  udpAddresses(): Address[] {
    const isThere = (place: number): boolean =>
      this.scenario.devices[place].link.type !== "tether" || this.takers.has(place);
    return [...this.places.values()]
      .filter((place) => isThere(place) && this.boardAt(place).isUp && !this.scenario.devices[place].isUnlinked)
      .map((place) => this.network.addresses[place]);
  }

  divert(place: number, take: Taker): void {
    this.takers.set(place, take);
  }

  deliver(place: number, from: Address, datagram: Uint8Array): void {
    const take = this.takers.get(place);
    if (take) take(from, datagram);
    else this.boardAt(place).receive(from, datagram);
  }

  /** As the network has it, but a tethered board is only as well connected as its way to a gateway. */
  linkOf(from: number, to: number): LinkSettings | undefined {
    const ways = [this.network.linkOf(from, to), ...[from, to].flatMap((place) => this.tetherOf(place))];
    if (!ways.every((way) => way !== undefined)) return undefined;
    const worst = (key: keyof LinkSettings): number => Math.max(...ways.map((way) => way[key]));
    return {
      loss: worst("loss"),
      delayMs: worst("delayMs"),
      jitterMs: worst("jitterMs"),
      duplicate: worst("duplicate"),
    };
  }

  /** The ways to the gateways that a board could be using, or one `undefined` if it needs one and has none. */
  private tetherOf(place: number): (LinkSettings | undefined)[] {
    const { link } = this.scenario.devices[place];
    if (link.type !== "tether") return [];
    const ways = this.scenario.gateways
      .filter(({ host, port }) => link.gateways.some((listed) => listed.host === host && listed.port === port))
      .filter((gateway) => this.boardAt(gateway.place).isRunning && this.network.pathOf(gateway.place, place))
      .flatMap((gateway) => this.network.pathOf(place, gateway.place) ?? []);
    return ways.length > 0 ? ways : [undefined];
  }

  /** What runs on a machine that is no board. */
  bootHost(board: SimulatedBoard, engine: NodeEngine): Program {
    const isMember = this.places.has(board.name);
    if (isMember && !this.scenario.gateways.some(({ name }) => name === board.name)) return engine.boot(board);
    return new GatewayProgram(board, this, isMember ? engine.boot : undefined);
  }

  /** A board's port on the switch. */
  wireOf(place: number): Wire {
    const { network, timeline } = this;
    const arrive = (chip: Station, packet: Omit<Packet, "toMac">): void =>
      void (this.boardAt(place).isUp && chip.take({ ...packet, toMac: BROADCAST_MAC }));
    return {
      plug: (chip) =>
        this.divert(place, (from, datagram) => {
          const to = network.addresses[place];
          const ends = { fromIp: ipOf(from), fromPort: from % 65536, toIp: ipOf(to), toPort: to % 65536 };
          arrive(chip, { ...ends, payload: Buffer.from(datagram) });
        }),
      arp: (_, ip) => {
        const owner = network.addresses.findIndex((address) => ipOf(address) === ip);
        const isSilent = owner >= 0 && (this.boardAt(owner).state === "off" || !network.isJoined(place, owner));
        return isSilent ? undefined : ANY_MAC;
      },
      send: (chip, { toIp, toPort, payload }) => {
        if (toPort !== DHCP_PORT.server) return network.send(place, toIp * 65536 + toPort, payload);
        const ends = { fromIp: ROUTER_IP, fromPort: DHCP_PORT.server, toIp: BROADCAST_IP, toPort: DHCP_PORT.client };
        const reply = answerDhcp(payload, ipOf(network.addresses[place]));
        timeline.at(timeline.nowMs + DHCP_MS, () => arrive(chip, { ...ends, payload: reply }));
      },
    };
  }

  wifiOf(place: number): Wifi {
    const { scenario, timeline, network } = this;
    const random = new Random(scenario.seed, "tcp", scenario.devices[place].name);
    const carrier = (from: number, to: number): Carrier =>
      new Carrier(timeline, random, {
        settings: () => network.pathOf(from, to),
        isAnswered: () => this.boardAt(to).state !== "off",
      });
    return {
      connect: (host, port, connected) => {
        const gateway = scenario.gateways.find((one) => one.host === host && one.port === port);
        if (!gateway) return connected(undefined);
        const [there, back] = [carrier(place, gateway.place), carrier(gateway.place, place)];
        let isWaiting = true;
        const finish = (end?: TcpEnd): void => {
          if (isWaiting) connected(end);
          else end?.close();
          isWaiting = false;
        };
        const answer = (): void => {
          const program = this.boardAt(gateway.place).program as GatewayProgram | undefined;
          const [near, far] = TcpEnd.pair(there, back);
          program?.accept(far, place);
          back.carry(
            () => finish(program && near),
            () => isWaiting,
          );
        };
        there.carry(answer, () => isWaiting);
        timeline.at(timeline.nowMs + CONNECT_MS, () => finish());
      },
    };
  }
}
