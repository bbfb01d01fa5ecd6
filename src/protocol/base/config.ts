import type { Bytes } from "./bytes.js";
import type { Capacity } from "./limits.js";

export interface SensorConfig {
  name: string;
  /** A reading older than this is shared as a fault. */
  staleMs: number;
}

export interface DeviceConfig {
  name: string;
  /** The fleet's 32-byte key. */
  key: Bytes;
  sensors: SensorConfig[];
  capacity: Capacity;
}

export interface FloorConfig {
  name: string;
  voters: string[];
  leaseMs: number;
  /** How many may hold it at once; 1 unless set. */
  holders?: number;
  /** Some output has a priority on it, so its waiters count how often they are passed over. */
  ranked?: boolean;
  /** Which of the holders' places this stands for. Only places.ts sets it. */
  place?: number;
}

export interface SubscriptionConfig {
  name: string;
  /** The wait between pulses while this device is the possessor. */
  intervalMs: number;
  /** It founds nothing, and stays out until a member adds it. */
  invited?: boolean;
  floors?: FloorConfig[];
}
