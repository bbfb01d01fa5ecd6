import type { MqttClient } from "mqtt";

const UNACKNOWLEDGED_MAX = 256;
/** Enough for the answers to a burst of commands. */
export const WAITING_MAX = 10_000;
/** MQTT 5's reason for a publication that the access rules forbid. */
const NOT_AUTHORIZED = 135;

/** One connection's acknowledged publications, at the pace that the broker allows. */
export class Outbox {
  private readonly waiting: [topic: string, payload: string][] = [];
  private room: number;

  constructor(
    private readonly client: MqttClient,
    receiveMaximum: number | undefined,
    private readonly onAnswer: (topic: string, isRefused: boolean) => void,
  ) {
    this.room = Math.min(receiveMaximum ?? Infinity, UNACKNOWLEDGED_MAX);
  }

  /** False if too many wait. */
  add(topic: string, payload: string): boolean {
    if (this.waiting.length >= WAITING_MAX) return false;
    this.waiting.push([topic, payload]);
    this.drain();
    return true;
  }

  private drain(): void {
    while (this.room > 0 && this.client.connected) {
      const [topic, payload] = this.waiting.shift() ?? [];
      if (topic === undefined) return;
      this.room--;
      this.client.publish(topic, payload as string, { qos: 1 }, (error) => {
        this.room++;
        this.onAnswer(topic, (error as { code?: unknown } | undefined)?.code === NOT_AUTHORIZED);
        this.drain();
      });
    }
  }
}
