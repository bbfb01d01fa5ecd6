import { floorAt, floorOf } from "../floor/bench.js";
import { keptFleet } from "../upkeep/kept-fleet.js";

const FLOORS = [floorOf(["d1", "d2", "d3"], { leaseMs: 3000 })];

/** A line of a host, a peer and a follower. */
export const busyFleet = () =>
  keptFleet({
    size: 3,
    topology: "line",
    configure: (name) => ({ floors: FLOORS, role: name === "d3" && "follower" }),
  });

/** Makes every part send, and store. */
export function work(fleet) {
  const ignore = () => undefined;
  const { client } = fleet.node("d1");
  const steps = [
    () => floorAt(fleet, "d3").request(),
    () => fleet.at("d3").groups.listen("vent", ignore),
    () => fleet.at("d1").isMember() && client.status("d3", ignore),
    () => fleet.at("d1").isMember() && client.set("d3", "dry", 40, ignore),
    () => fleet.at("d1").groups.send({ instance: 0, type: "vent", device: "*" }, "open", { reliability: "all" }),
    () => fleet.at("d3").remove("d9"),
    () => floorAt(fleet, "d1").request(),
    () => fleet.at("d3").cede(fleet.possessors()[0] === "d1" ? "d2" : "d1"),
    () => fleet.reboot("d2"),
  ];
  for (const step of steps) {
    step();
    fleet.run(600);
  }
  fleet.run(3000);
}
