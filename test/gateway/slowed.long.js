import assert from "node:assert/strict";
import { cleanUp } from "../host/support/processes.js";
import { until } from "../support/until.js";
import { bed, gateway, site } from "./support/site.js";

describe("the status of a fleet with a member that is too busy", () => {
  after(cleanUp);

  it("says that it is slowed and by whom, until that ends", async () => {
    const farm = site();
    const started = await gateway(farm);
    const board = await bed(farm, "bed-1", [started]);
    const warnings = async () => (await started.desk.status()).warnings.join();
    await until("they are together", () => board.rounds.at(-1)?.heard().length === 2);
    started.host.call(() => started.host.subscriptions[0].cede("gw"));
    let busyMs = 400;
    started.host.on("view", () => (started.host.device.context.busyMs += busyMs));
    await until("it says so", async () => /farm runs slower than its interval.*gw computes/.test(await warnings()));
    busyMs = 0;
    await until("it ends", async () => (await warnings()) === "");
    assert.equal(board.errors.length, 0);
  });
});
