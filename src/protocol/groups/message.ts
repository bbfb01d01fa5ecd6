import type { Bytes } from "../base/bytes.js";
import type { MemberSet } from "../base/member-set.js";

/** The wildcard for a type or a device. */
export const ANY = "*";
/** The wildcard for an instance. */
export const ANY_INSTANCE = 0;

/** An address. An instance is 1 to 255. */
export interface Tuple {
  instance: number;
  type: string;
  device: string;
}

/** Each channel has its own types and its own quotas, and no wildcard reaches from one into another. */
export const enum Channel {
  Application,
  Floors,
  /** Its requests can be repeated, so every copy is offered, and none is remembered or acknowledged. */
  Upkeep,
  /** Upkeep's word of a change. The naming service lists who listens, whatever the type. */
  Notices,
}

/** A number is that many of the group, 1 to 64. */
export type Reliability = "unreliable" | "at-least-one" | "all" | number;

/** Names one message everywhere, so that a receiver takes it once, whichever gateways bring it. */
export interface Origin {
  /** The first sender's name. */
  device: string;
  /** A random signed 32-bit number, never 0. */
  stream: number;
  /** 0 to 65535. A receiver tells apart the latest 16 of a stream, and ignores older ones. */
  sequence: number;
}

export interface Message {
  from: Tuple;
  to: Tuple;
  /** As text, it is `body.toString("utf8")`. */
  body: Bytes;
  reliability: Reliability;
  /** How much longer its sender will wait. */
  timeoutMs: number;
  origin: Origin;
  /** The member that sent it here: a gateway if it was relayed, otherwise `from.device`. */
  senderId: number;
  isRelayed: boolean;
  /** As it arrived, for `forward`. */
  frame: Bytes;
}

/** False declines: the message is not acknowledged, and is offered to the next interest and again when repeated. */
export type Handler = (message: Message) => unknown;

export interface InterestOptions {
  /** 1 unless set. */
  instance?: number;
  channel?: Channel;
  /**
   * It stands in for members elsewhere. It also takes the types below its own, any instance, and any device outside
   * the roster, but never a relayed message: so a message crosses once, and cannot loop.
   */
  bridge?: boolean;
}

export interface Outcome {
  acknowledged: boolean;
  /** Devices whose application has the message. After a timeout it lists those that did acknowledge. */
  by: string[];
}

export interface SendOptions {
  /** At least one unless set. */
  reliability?: Reliability;
  /** From the call; 5 intervals unless set. */
  timeoutMs?: number;
  /** The source tuple is (1, the destination's type, this device) unless these are set. */
  fromInstance?: number;
  fromType?: string;
  channel?: Channel;
  /** Called once for a reliable send, unless it is cancelled, and never from within `send`. */
  done?: (outcome: Outcome) => void;
  /** Called with everyone who has acknowledged so far, whenever that grows and the send goes on. */
  progress?: (by: string[]) => void;
  /** A slot to try before all the others, on a channel that the naming service does not cover. */
  likelySlot?: number;
  /** Makes it a relay of that message. */
  origin?: Origin;
  /** Slots to leave out. The send keeps the set, and takes out slots that change their member. */
  except?: MemberSet;
}
