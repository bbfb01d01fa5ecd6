import { findName, notAmong } from "../../base/spelling.js";
import { InputError, OperationError } from "../../base/errors.js";
import type { HostDevice } from "../../host/host-device.js";
import { idOfName } from "../../host/names.js";
import { quote } from "../../base/words.js";
import { ANY } from "../../protocol/groups/message.js";
import type { Verdict } from "../../protocol/observer.js";
import type { Subscription } from "../../protocol/subscription.js";
import type { Census } from "../census/census.js";
import { lookUp, subscriptionNamed } from "./look-up.js";

export interface AssertionRequest {
  device: string;
  /** Unless set, each subscription that the device is in or is meant for. */
  subscription?: string;
}

export type SubscriptionVerdict = Verdict & {
  subscription: string;
  /** Set if the name that was added may be a slip. */
  warning?: string;
};

/** Makes assertions as the gateway, and waits for their verdicts. */
export class Assertions {
  private readonly waiting = new Set<(subscription: Subscription, verdict: Verdict) => void>();
  private readonly host: HostDevice;

  constructor(private readonly census: Census) {
    this.host = census.host;
    this.host.on("verdict", (subscription, verdict) => this.waiting.forEach((hear) => hear(subscription, verdict)));
  }

  /** It throws at once if the assertion cannot be made. */
  assert(assertion: Verdict["assertion"], request: AssertionRequest): Promise<SubscriptionVerdict[]> {
    const subject = this.subjectOf(assertion, request.device);
    const subscriptions =
      request.subscription === undefined ? this.homesOf(subject) : [subscriptionNamed(this.host, request.subscription)];
    if (assertion === "remove" && subject === this.host.name)
      throw new OperationError(`${quote(subject)} is this gateway, and could not add itself again. Stop it instead`);
    const outside = subscriptions.find((subscription) => !subscription.isMember());
    if (outside) throw new OperationError(`This gateway is not in ${quote(outside.name)} now. Run: systole status`);
    const warning = this.doubtAbout(subject);
    const verdicts = Promise.all(subscriptions.map((subscription) => this.assertIn(subscription, assertion, subject)));
    return warning === undefined ? verdicts : verdicts.then((all) => all.map((verdict) => ({ ...verdict, warning })));
  }

  private names(): string[] {
    return [...new Set([...this.census.names(), ...this.host.subscriptions.flatMap(({ roster }) => roster.names())])];
  }

  /** A device that nobody has met can be added, and so can one whose removal has outlasted the memory of its name. */
  private subjectOf(assertion: Verdict["assertion"], wanted: string): string {
    const names = this.names();
    if (assertion !== "add") return lookUp(wanted, names, "a device of this fleet");
    const subject = names.includes(wanted) ? wanted : (findName(wanted, names) ?? wanted);
    if (subject === ANY)
      throw new InputError(`${quote(ANY)} stands for every device, and is no name. Add each by name`);
    return subject;
  }

  doubtAbout(name: string): string | undefined {
    const names = this.names();
    if (findName(name, names) !== undefined || this.census.isRemoved(name)) return undefined;
    return notAmong(name, names, "a device that this gateway knows");
  }

  private homesOf(name: string): Subscription[] {
    const id = idOfName(name);
    const listed = this.census.fleet.devices.find((device) => device.name === name)?.subscriptions ?? [];
    const homes = this.host.subscriptions.filter(
      (one) => one.roster.slotOf(id) >= 0 || one.removals.isRemoved(id) || listed.some((own) => own.name === one.name),
    );
    return homes.length > 0 ? homes : this.host.subscriptions.slice(0, 1);
  }

  private assertIn(home: Subscription, assertion: Verdict["assertion"], subject: string): Promise<SubscriptionVerdict> {
    if (!this.host.call(() => home[assertion](subject)))
      throw new OperationError("The gateway has too many assertions open. Try again in two intervals");
    return new Promise((resolve) => {
      const hear = (subscription: Subscription, verdict: Verdict): void => {
        if (subscription !== home || verdict.assertion !== assertion || verdict.subject !== subject) return;
        this.waiting.delete(hear);
        resolve({ subscription: home.name, ...verdict });
      };
      this.waiting.add(hear);
    });
  }
}
