/** A set of members is a bitmap of this many bits, so a reply that covers everyone names them in 8 bytes. */
export const MEMBERS_MAX = 64;
export const MEMBER_SET_BYTES = 8;

/** The whole table of removals travels in one datagram and is stored in one record. */
export const REMOVALS_MAX = 64;

/** A subscription's readings, at 4.5 bytes each, just fill one datagram. */
export const READINGS_MAX = 256;
export const MEMBER_READINGS_MAX = 8;

/** UTF-8 bytes in the name of a device, subscription, sensor or floor. A roster of such names takes 1.6 KB. */
export const NAME_BYTES_MAX = 24;

/** The state rides on every pulse. */
export const STATE_BYTES_MAX = 64;

/** A board keeps the body of each reliable send until it ends. */
export const BODY_BYTES_MAX = 256;

/** UDP payload that crosses any common tunnel without fragmenting. */
export const DATAGRAM_BYTES_MAX = 1200;
/** What a datagram holds once its header and tag are taken off. */
export const FRAME_BYTES_MAX = 1184;

/** Of AES-CCM, as the runtime has it. */
export const NONCE_BYTES = 13;

/** What one rider may add to a pulse or a reply: its length is one byte. */
export const CARGO_BYTES_MAX = 255;

/** Notes in one round, at 4 bytes each. With both riders' cargo and one record, they still fit a datagram. */
export const NOTES_MAX = 144;

/** A routed payload. It leaves room for its header in one frame. */
export const PAYLOAD_BYTES_MAX = 1100;

/** Roster entries in one frame. The device's collector moves nothing, so while a fleet forms only small holes are left. */
export const PAGE_BYTES_MAX = 440;

export const INTERVAL_MS_MIN = 100;
export const INTERVAL_MS_MAX = 3600000;
/** A fleet with too much to do lengthens its wait up to this. A handshake does not outlive a longer round trip. */
export const SLOWED_WAIT_MS_MAX = 10000;

/** Missed rounds that cost a member its place. With a succession in between, that is still within 10 intervals. */
export const SILENT_ROUNDS_MAX = 7;

/** They share the board's interests, sends and assertions. On a host, each subscription has its own. */
export const BOARD_SUBSCRIPTIONS_MAX = 2;

/** The sizes of a device's tables, all allocated at start-up. */
export interface Capacity {
  /** False for a follower, which neither relays nor possesses. */
  isPeer: boolean;
  synapses: number;
  /** The synapses to peers that it seeks by itself. The rest of its table is for those who call on it. */
  sought: number;
  /** Addresses that it tries for synapses. */
  neighbours: number;
  subscriptions: number;
  floors: number;
  interests: number;
  /** Reliable sends in flight. */
  sends: number;
  assertions: number;
}

/** Fits the ESP32-S2's 40 KB heap with room for a program. Four synapses each keep 64 boards within four hops. */
export function boardCapacity(isFollower?: boolean): Capacity {
  const isPeer = !isFollower;
  return {
    isPeer,
    synapses: isPeer ? 8 : 3,
    sought: isPeer ? 4 : 2,
    neighbours: isPeer ? 64 : 16,
    subscriptions: BOARD_SUBSCRIPTIONS_MAX,
    floors: 4,
    interests: 8,
    sends: 4,
    assertions: 16,
  };
}

/** Lets a gateway be the neighbour of a whole subscription, and of a few devices outside it. */
export function hostCapacity(): Capacity {
  return {
    isPeer: true,
    synapses: 96,
    sought: 96,
    neighbours: 256,
    subscriptions: 8,
    floors: 16,
    interests: 64,
    sends: 64,
    assertions: 128,
  };
}
