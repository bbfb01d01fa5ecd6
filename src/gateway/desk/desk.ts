import type { Verdict } from "../../protocol/observer.js";
import type { Sender, SendRequest, SendResult, SendSource } from "../bridge/sender.js";
import type { Census } from "../census/census.js";
import { warningsOf } from "../census/diagnosis.js";
import type { Evidence } from "../census/evidence.js";
import { heldBack } from "../census/held-back.js";
import type { Updates } from "../updates/updates.js";
import { type AssertionRequest, Assertions, type SubscriptionVerdict } from "./assertions.js";
import { type Press, press } from "./buttons.js";
import { listGroups, type SubscriptionGroups } from "./groups.js";
import { KeyChanges } from "./key-changes.js";
import { subscriptionNamed } from "./look-up.js";
import { type SetRequest, type SetResult, Settings } from "./settings.js";
import { type DeviceStatus, deviceStatuses, fleetStatus, type FleetStatus } from "./status.js";

/** All that a person or a program can ask of a running fleet, whether by HTTP, from the page or through the broker. */
export class Desk {
  readonly keyChanges: KeyChanges;
  private readonly assertions: Assertions;
  private readonly settings: Settings;

  constructor(
    private readonly census: Census,
    private readonly evidence: Evidence,
    private readonly sender: Sender,
    readonly updates: Updates,
    private readonly warnings: () => string[],
  ) {
    this.keyChanges = new KeyChanges(census);
    this.assertions = new Assertions(census);
    this.settings = new Settings(census);
  }

  status(): Promise<FleetStatus> {
    return fleetStatus(this.census, this.evidence.recent(), this.warnings(), () => this.updates.reports());
  }

  /** As `status`, but it asks no device, and leaves out what the rounds themselves show. */
  glance(): { devices: DeviceStatus[]; warnings: string[] } {
    const clues = this.evidence.recent();
    const devices = deviceStatuses(this.census, clues, this.updates.reports());
    return { devices, warnings: [...this.warnings(), ...warningsOf(this.census, clues), ...heldBack(this.census)] };
  }

  /** Set if a name that is to be added may be a slip. */
  doubtAbout(name: string): string | undefined {
    return this.assertions.doubtAbout(name);
  }

  groups(): Promise<SubscriptionGroups[]> {
    return Promise.all(this.census.clients.map((client) => listGroups(this.census.host, client)));
  }

  assert(assertion: Verdict["assertion"], request: AssertionRequest): Promise<SubscriptionVerdict[]> {
    return this.assertions.assert(assertion, request);
  }

  send(
    { subscription, ...request }: SendRequest & { subscription?: string },
    source: SendSource = "desk",
  ): Promise<SendResult> {
    const only = subscription === undefined ? undefined : subscriptionNamed(this.census.host, subscription);
    return this.sender.send(request, source, only);
  }

  hasSetting(request: SetRequest): boolean {
    return this.settings.isInForce(request);
  }

  press(request: Press): Promise<Press> {
    return press(this.census, this.sender, request);
  }

  set(request: SetRequest): Promise<SetResult> {
    return this.settings.change(request);
  }
}
