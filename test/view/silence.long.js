import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { FeedClient } from "../../src/view/client.js";
import { serveView } from "../../src/view/serve.js";
import { collectGarbage } from "../support/garbage.js";
import { until } from "../support/until.js";

describe("a feed that falls silent", () => {
  it("is given up and opened again, while one that only has no news is kept", async () => {
    const view = await serveView({ kind: "gateway", title: "quiet", act() {} });
    // Stands in for a cable that can be pulled: it stops passing bytes on, and closes nothing.
    const upstreams = [];
    const cable = createServer((socket) => {
      const upstream = connect(view.port, "127.0.0.1").on("error", () => {});
      upstreams.push(upstream);
      socket
        .on("error", () => {})
        .pipe(upstream)
        .pipe(socket);
    });
    await once(cable.listen(0, "127.0.0.1"), "listening");
    const [direct, cabled] = [view.port, cable.address().port].map((port) => {
      const told = [];
      const tell = ({ kind, reason }) => kind !== "events" && told.push(reason ?? kind);
      return { told, client: new FeedClient(`http://127.0.0.1:${port}/`, undefined, tell) };
    });
    try {
      await until("both greetings", () => direct.told.length > 0 && cabled.told.length > 0);
      upstreams[0].unpipe();
      // Node's fetch can forget its signal once the request has been collected.
      collectGarbage();
      await until("a second greeting", () => cabled.told.length >= 3);
      assert.deepEqual(cabled.told, ["live", "It stopped answering.", "live"]);
      assert.deepEqual(direct.told, ["live"]);
    } finally {
      for (const { client } of [direct, cabled]) client.close();
      cable.close();
      await view.close();
    }
  });
});
