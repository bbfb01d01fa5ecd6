import { hostPrimitives } from "../../host/cryptography.js";
import { type Bytes, hashOf } from "../../protocol/base/bytes.js";
import {
  HELLO_BYTES,
  HELLO_ID,
  isProof,
  makeChallenge,
  makeRefusal,
  openProof,
  sessionKey,
} from "../../protocol/tether/admission.js";
import {
  ADMISSION_BYTES_MAX,
  ADMISSION_MS,
  LENGTH_BYTES,
  Refusal,
  Step,
  TETHER_VERSION,
} from "../../protocol/tether/wire.js";
import type { Connection } from "./connection.js";
import type { TetherRefusal } from "./options.js";

/** Connections not yet admitted. Two full subscriptions can arrive at once, after a power cut. */
export const VISITORS_MAX = 128;

const REFUSAL_CODES: Partial<Record<TetherRefusal["reason"], Refusal>> = {
  version: Refusal.Version,
  "wrong-key": Refusal.WrongKey,
  "duplicate-name": Refusal.DuplicateName,
  full: Refusal.Full,
};

/** A board that has proved that it holds one of the fleet's keys. */
export interface Applicant {
  connection: Connection;
  name: string;
  boot: number;
  fleetKey: Bytes;
  sessionKey: Bytes;
}

export interface Visitor {
  readonly connection: Connection;
  readonly sinceMs: number;
  hello?: Bytes;
  challenge?: Bytes;
  applicant?: Applicant;
}

export interface LobbyListener {
  keys(): Bytes[];
  /** The visitor stays in the lobby until `release` or `refuse`. */
  proved(visitor: Visitor, applicant: Applicant): void;
  refused(refusal: TetherRefusal): void;
}

/** Runs admission. A stranger gets a challenge, a few hundred bytes for a few seconds, and nothing else. */
export class Lobby {
  readonly visitors = new Set<Visitor>();

  constructor(private readonly listener: LobbyListener) {}

  enter(connection: Connection, nowMs: number): void {
    if (this.visitors.size >= VISITORS_MAX) this.refuse(this.mostExpendable(), "slow");
    const visitor: Visitor = { connection, sinceMs: nowMs };
    this.visitors.add(visitor);
    connection.handler = {
      frameBytesMax: ADMISSION_BYTES_MAX,
      frame: (content) =>
        visitor.hello ? this.onProof(visitor, visitor.hello, content) : this.onHello(visitor, content),
      malformed: () => this.refuse(visitor, "malformed"),
      closed: () => this.release(visitor),
    };
  }

  poll(nowMs: number): void {
    for (const visitor of this.visitors) if (nowMs - visitor.sinceMs >= ADMISSION_MS) this.refuse(visitor, "slow");
  }

  release(visitor: Visitor): void {
    this.visitors.delete(visitor);
  }

  refuse(visitor: Visitor, reason: TetherRefusal["reason"], otherIp?: string): void {
    const { connection, hello, applicant } = visitor;
    const code = REFUSAL_CODES[reason];
    if (code !== undefined) connection.write(makeRefusal(hostPrimitives, code));
    connection.close();
    this.release(visitor);
    const deviceId = hello?.getAt(HELLO_ID, "i32") ?? 0;
    this.listener.refused({ reason, ip: connection.stream.remoteIp, deviceId, name: applicant?.name, otherIp });
  }

  private onHello(visitor: Visitor, content: Bytes): void {
    if (content[0] !== Step.Hello || content.length < 2) return this.refuse(visitor, "malformed");
    if (content[1] !== TETHER_VERSION) return this.refuse(visitor, "version");
    if (content.length !== HELLO_BYTES) return this.refuse(visitor, "malformed");
    const frame = makeChallenge(hostPrimitives);
    visitor.hello = content;
    visitor.challenge = frame.slice(LENGTH_BYTES);
    visitor.connection.write(frame);
  }

  private onProof(visitor: Visitor, hello: Bytes, content: Bytes): void {
    if (!visitor.challenge || visitor.applicant || !isProof(content)) return this.refuse(visitor, "malformed");
    for (const fleetKey of this.listener.keys()) {
      const key = sessionKey(hostPrimitives, fleetKey, hello, visitor.challenge);
      const claim = openProof(hostPrimitives, key, content);
      if (!claim) continue;
      if (hashOf(claim.name, 0, claim.name.length) !== hello.getAt(HELLO_ID, "i32"))
        return this.refuse(visitor, "malformed");
      const name = claim.name.toString("utf8");
      visitor.applicant = { connection: visitor.connection, name, boot: claim.boot, fleetKey, sessionKey: key };
      return this.listener.proved(visitor, visitor.applicant);
    }
    this.refuse(visitor, "wrong-key");
  }

  /** The oldest visitor from the host that has the most, so that one noisy host pushes out only its own. */
  private mostExpendable(): Visitor {
    const byHost = new Map<string, Visitor[]>();
    for (const visitor of this.visitors) {
      const ip = visitor.connection.stream.remoteIp;
      byHost.set(ip, [...(byHost.get(ip) ?? []), visitor]);
    }
    const crowd = [...byHost.values()].reduce((most, next) => (next.length > most.length ? next : most));
    return crowd.find((visitor) => !visitor.applicant) ?? crowd[0];
  }
}
