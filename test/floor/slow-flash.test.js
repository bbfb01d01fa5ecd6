import assert from "node:assert/strict";
import { floorAt, floorOf, fleetWithFloors, gains } from "./bench.js";

/** From its next save on, the device's flash is busy, and its datagrams wait. It gives the function that ends the save. */
function stallFlash(fleet, name) {
  const { context } = fleet.node(name).device;
  const { platform } = context;
  const { save, send } = platform;
  let held;
  Object.assign(platform, {
    isSaving: () => held !== undefined,
    save(key, record) {
      held ??= [];
      save(key, record);
    },
    send: (to, datagram) => (held ? held.push([to, datagram]) : send(to, datagram)),
  });
  return () => {
    Object.assign(platform, { save, send, isSaving: undefined });
    for (const [to, datagram] of held) send(to, datagram);
    context.wakeNow();
  };
}

function lineWithVoters(voters) {
  const fleet = fleetWithFloors({ size: 3, topology: "line", floorsOf: () => [floorOf(voters)] });
  fleet.at("d1").cede("d1");
  fleet.run(5000);
  return fleet;
}

describe("a vote that takes long to store", () => {
  it("does not give its own voter the floor until it is stored", () => {
    const fleet = lineWithVoters(["d3"]);
    const endSave = stallFlash(fleet, "d3");
    floorAt(fleet, "d3").request();
    fleet.until("it has voted", () => fleet.eventsOf("flash", { device: "d3" }).length > 0, 3000);
    fleet.run(300);
    assert.deepEqual(gains(fleet), []);
    endSave();
    fleet.run(1);
    assert.deepEqual(
      gains(fleet).map(({ device }) => device),
      ["d3"],
    );
  });

  it("does not hold up the pulse", () => {
    const fleet = lineWithVoters(["d2"]);
    stallFlash(fleet, "d2");
    floorAt(fleet, "d3").request();
    fleet.until("it has voted", () => fleet.eventsOf("flash", { device: "d2" }).length > 0, 3000);
    fleet.run(10);
    assert.equal(fleet.at("d3").round.number, fleet.at("d2").round.number);
  });
});
