import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { FeedClient } from "../../src/view/client.js";
import { BACKLOG_BYTES_MAX, EventStream } from "../../src/http/event-stream.js";
import { Session } from "../../src/view/model/session.js";
import { serveView } from "../../src/view/serve.js";
import { until } from "../support/until.js";
import { namesOf, round } from "./story.js";

describe("the view's server", () => {
  let view;
  let actions;
  afterEach(() => view?.close());

  async function serve(options, kind = "simulation") {
    actions = [];
    const act = (action) => {
      if (action.device === "nobody") throw new Error("There is no such device.");
      actions.push(action);
    };
    view = await serveView({ kind, title: "test", act }, options);
  }

  async function ask(path, headers = {}, body = undefined) {
    const outgoing = request(view.url + path, { method: body === undefined ? "GET" : "POST", headers });
    const [response] = await once(outgoing.end(body), "response");
    const text = Buffer.concat(await response.toArray()).toString();
    return { status: response.statusCode, headers: response.headers, text };
  }

  const post = (action, headers) =>
    ask("view/actions", { "Content-Type": "application/json", ...headers }, JSON.stringify(action));

  it("serves the page under a policy that allows only its own files, with its libraries' licences", async () => {
    await serve();
    assert.match(view.url, /^http:\/\/127\.0\.0\.1:/);
    assert.match((await ask("")).headers["content-security-policy"], /^default-src 'none'; script-src 'self';/);
    assert.match((await ask("notices.txt")).text, /d3-force \d[^]*Copyright[^]*uplot \d[^]*Copyright/);
  });

  it("passes a sound action on, and says what is wrong with any other", async () => {
    await serve();
    assert.equal((await post({ verb: "crash", device: "d1" })).status, 202);
    assert.match((await post({ verb: "crash", device: "nobody" })).text, /no such device/);
    assert.match((await post({ verb: "add", device: "é".repeat(13) })).text, /device: is longer than 24 bytes/);
    assert.match((await post({ verb: "add", device: "\ud800" })).text, /device: is not well-formed/);
    assert.equal((await post({ verb: "loss", loss: 2 })).status, 400);
    assert.equal((await post({ verb: "add", device: "x".repeat(20_000) })).status, 413);
    assert.equal((await ask("view/actions", { "Content-Type": "application/json" }, "{")).status, 400);
    assert.deepEqual(actions, [{ verb: "crash", device: "d1" }]);
  });

  it("never asks a gateway to crash a board", async () => {
    await serve({}, "gateway");
    assert.match((await post({ verb: "crash", device: "d1" })).text, /Only a simulated fleet/);
    assert.match((await post({ verb: "pin", device: "d1", name: "4", value: "1" })).text, /Only a simulated fleet/);
    assert.deepEqual(actions, []);
  });

  it("refuses what another site's page could send", async () => {
    await serve();
    const heal = { verb: "heal" };
    const rebound = { Host: `other.test:${view.port}`, Origin: `http://other.test:${view.port}` };
    const foreign = [{ Origin: "http://other.test" }, { Origin: "null" }, { Origin: "http://127.0.0.1:1" }];
    for (const headers of [...foreign, rebound, { Host: "127.0.0.1.other.test" }, { "Sec-Fetch-Site": "cross-site" }]) {
      assert.equal((await post(heal, headers)).status, 403, JSON.stringify(headers));
    }
    assert.equal((await post(heal, { "Content-Type": "text/plain" })).status, 415);
    assert.deepEqual(actions, []);
    assert.equal((await post(heal, { Origin: view.url.slice(0, -1) })).status, 202);
    assert.equal((await post(heal, { Host: "localhost" })).status, 202);
  });

  it("listens beyond loopback only with a token", async () => {
    await assert.rejects(serve({ host: "0.0.0.0" }), /Set a token/);
  });

  it("gives no data and takes no action without its token", async () => {
    await serve({ token: "secret", route: (_, response) => Boolean(response.end("more")) });
    for (const path of ["view/events", "more"]) {
      assert.equal((await ask(path)).status, 401);
      assert.equal((await ask(path, { Authorization: "Bearer secre" })).status, 401);
    }
    assert.equal((await post({ verb: "set", device: "d1", name: "dry", value: "1" })).status, 401);
    assert.deepEqual(actions, []);
    assert.equal((await ask("more", { Authorization: "Bearer secret" })).text, "more");
  });

  it("says that its port is taken, or moves if it may", async () => {
    await serve();
    const source = { kind: "gateway", title: "second", act() {} };
    await assert.rejects(serveView(source, { port: view.port }), /another program has that port/);
    const second = await serveView(source, { port: view.port, orAnyPort: true });
    await second.close();
    assert.notEqual(second.port, view.port);
  });

  it("gives a client that comes in mid-round the same picture as one that was there all along", async () => {
    await serve();
    const sessions = [];
    const clients = [];
    const join = async () => {
      const session = new Session();
      sessions.push(session);
      clients.push(new FeedClient(view.url, undefined, (message) => session.receive(message, 0)));
      await until("a greeting", () => session.source);
    };
    const events = [...round(1000, namesOf(5)), ...round(2000, namesOf(5), { missing: ["d2"] })];
    await join();
    events.slice(0, 17).forEach(view.publish);
    await join();
    events.slice(17).forEach(view.publish);
    await until("the last event", () => sessions.every(({ picture }) => picture.nowMs === 2900));
    for (const client of clients) client.close();
    assert.equal(sessions[0].picture.subscriptions[0].roundCount, 2);
    assert.deepEqual(sessions[1].picture, sessions[0].picture);
  });

  function pipeline(path, count, headers = "Host: localhost\r\n") {
    const socket = connect(view.port, "127.0.0.1").on("error", () => {});
    socket.write(`GET ${path} HTTP/1.1\r\n${headers}\r\n`.repeat(count));
    return socket;
  }

  it("cuts off a client that piles up requests, whatever they ask for", async () => {
    await serve({ token: "secret" });
    const odd = "Host: localhost\r\nExpect: nothing\r\n";
    for (const [path, headers] of [["/view.js"], ["/"], ["/view/events"], ["/nowhere"], ["/", odd], ["/", ""]]) {
      let text = "";
      const socket = pipeline(path, 50, headers).on("data", (chunk) => (text += chunk));
      await until(`${path} is closed`, () => socket.destroyed);
      assert.ok((text.match(/HTTP\/1\.1 \d/g) ?? []).length <= 4, path);
    }
  });

  it("answers any number of requests on one connection, a few at a time", async () => {
    await serve();
    const socket = pipeline("/icon.svg", 2);
    let text = "";
    socket.on("data", (chunk) => (text += chunk));
    for (let asked = 2; asked < 10; asked++) {
      await until("each is answered", () => text.split("200 OK").length > asked);
      socket.write("GET /icon.svg HTTP/1.1\r\nHost: localhost\r\n\r\n");
    }
    socket.destroy();
  });

  it("cuts off a client that leaves an answer unread, but not one that waits for more", async () => {
    const sockets = {};
    const route = ({ socket }, response, { pathname }) => {
      sockets[pathname] = socket;
      if (pathname === "/large") response.end(Buffer.alloc(64 * 2 ** 20));
      else response.write("more to come");
      return true;
    };
    await serve({ route, unreadMsMax: 50 });
    const waiting = pipeline("/stream", 1);
    await once(waiting, "data");
    const stalled = pipeline("/large", 1).pause();
    await until("it is cut off", () => sockets["/large"]?.destroyed);
    assert.ok(!sockets["/stream"].destroyed);
    for (const socket of [waiting, stalled]) socket.destroy();
  });

  it("frees the place of an event stream that was still queued when its client went away", async () => {
    const stream = new EventStream();
    await serve({ route: (_, response) => stream.add(response) ?? true });
    const socket = pipeline("/stream", 3);
    await until("all are taken", () => stream.clientCount === 3);
    socket.destroy();
    await until("all are free", () => stream.clientCount === 0);
  });

  it("cuts off a client that has stopped reading, before much waits for it", async () => {
    const stream = new EventStream();
    const server = createServer((_, response) => stream.add(response));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const stalled = connect(server.address().port, "127.0.0.1").on("error", () => {});
    stalled.pause().write("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n");
    const [, response] = await once(server, "request");
    const text = "x".repeat(50_000);
    for (let sent = 0; stream.clientCount > 0; sent++) {
      assert.ok(response.writableLength < BACKLOG_BYTES_MAX + 2 * text.length && sent < 5000);
      stream.send(text);
      await new Promise(setImmediate);
    }
    assert.ok(response.destroyed);
    stalled.destroy();
    server.close();
  });
});
