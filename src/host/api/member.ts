import { Recent } from "../../protocol/following/recent.js";
import type { Verdict } from "../../protocol/observer.js";
import type { Subscription } from "../../protocol/subscription.js";
import { formatEndpoint } from "../../base/address.js";
import type { HostDevice } from "../host-device.js";
import type { Callbacks } from "./callbacks.js";
import { floorHandle } from "./floor.js";
import { messaging } from "./messages.js";
import { copyRound } from "./round.js";
import type { Handler, Member, Round } from "./types.js";

/** What the members of one process have in common. */
export interface Shared {
  host: HostDevice;
  callbacks: Callbacks;
  members: Map<string, Member>;
  /** Resolves once the device has stopped, for whatever reason. */
  closed: Promise<void>;
}

function found<T>(value: T | undefined, what: string, name: string): T {
  if (value === undefined) throw new RangeError(`this member has no ${what} "${name}"; check startMember's options`);
  return value;
}

export function memberOf(own: Subscription, { host, callbacks, members, closed }: Shared): Member {
  const floors = new Map(own.floors.all.map((floor) => [floor.name, floorHandle(host, floor, callbacks)]));
  const recent = new Recent(own.member);
  let onRound: Handler<Round> | undefined;
  let onVerdict: Handler<Verdict> | undefined;
  let isBusy = false;
  host.on("view", (subscription) => {
    if (subscription !== own || !onRound || isBusy) return;
    isBusy = true;
    void callbacks.notify(onRound, copyRound(own, recent)).then(() => (isBusy = false));
  });
  host.on("verdict", (subscription, verdict) => {
    if (subscription === own) void callbacks.notify(onVerdict, verdict);
  });
  return {
    name: host.name,
    address: formatEndpoint(host.link.endpoint),
    onRound: (handler) => void (onRound = handler),
    isMember: () => own.isMember(),
    isPossessor: () => own.isPossessor(),
    isAlone: () => host.call(() => own.isAlone()),
    leave: () => host.call(() => own.leave()),
    join: () => host.call(() => own.join()),
    add: (device) => host.call(() => own.add(device)),
    remove: (device) => host.call(() => own.remove(device)),
    cede: (device) => host.call(() => own.cede(device)),
    onVerdict: (handler) => void (onVerdict = handler),
    setPolicy: (policy) => void (own.policy = (...question) => callbacks.ask(() => policy(...question))),
    setState: (text) => host.call(() => own.setState(text)),
    ...messaging(host, own.groups, callbacks, closed),
    floor: (name) => found(floors.get(name), "floor", name),
    setting: (name) => Number(found(host.upkeep.setting(name), "setting", name)),
    onSetting: (handler) => void (host.upkeep.onSetting = (name) => void callbacks.notify(handler, name)),
    subscription: (name) => found(members.get(name), "subscription", name),
    close: () => host.close(),
  };
}
