import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { createServer, connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { inbox } from "../host/support/members.js";
import { cleanUp, later, tempFolder } from "../host/support/processes.js";
import { until } from "../support/until.js";
import { startBroker, subscriber } from "./support/broker.js";
import { bed, gateway, knowsGroup, shows, site } from "./support/site.js";

const ROOT = "systole/farm";
const SET = `${ROOT}/device/bed-1/setting/dry/set`;

async function running(url, client, mqtt) {
  const farm = site({ gateway: { mqtt: { url, messages: ["feed"], ...mqtt } } });
  const started = await gateway(farm);
  const board = await bed(farm, "bed-1", [started]);
  const feeds = inbox(board, "feed");
  await knowsGroup(started, "feed", "bed-1");
  await until("it is published", () => client.get(`${ROOT}/device/bed-1/setting/dry`)?.value === 30);
  return { farm, started, board, feeds };
}

/** A way to the broker. `tamper` sees each chunk from the client, and may answer or change it. */
async function proxyTo({ port }, tamper = (chunk) => chunk) {
  const proxy = { isSilent: false };
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    near.on("data", (chunk) => proxy.isSilent || far.write(tamper(chunk, near) ?? ""));
    far.on("data", (chunk) => proxy.isSilent || near.write(chunk));
    for (const socket of [near, far]) socket.on("error", () => undefined);
    near.on("close", () => proxy.isSilent || far.destroy());
    later(() => [near, far].forEach((socket) => socket.destroy()));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  later(() => server.close());
  return Object.assign(proxy, { url: `mqtt://127.0.0.1:${server.address().port}` });
}

describe("commands through a real broker", () => {
  afterEach(cleanUp);

  it("are carried out once if retained, however often a bridge repeats them", async function () {
    const near = await startBroker(this);
    const store = [`persistence true`, `persistence_location ${tempFolder()}/`, "autosave_on_changes true"];
    const bridge = [
      "autosave_interval 1",
      "connection near",
      `address 127.0.0.1:${near.port}`,
      "topic systole/# out 1",
    ];
    const far = await startBroker(this, ["allow_anonymous true", ...store, ...bridge]);
    let client = await subscriber(near);
    const { farm, started, board, feeds } = await running(near.url, client);
    const remote = await subscriber(far);
    await remote.publish(`${ROOT}/send/feed`, "once", { retain: true });
    await remote.publish(SET, "45", { retain: true });
    for (let i = 0; i < 2; i++) await remote.publish(`${ROOT}/send/feed`, "twice");
    await until("all arrive", () => feeds.length === 3 && board.setting("dry") === 45);
    await started.desk.set({ device: "bed-1", setting: "dry", value: 50 });

    // A power cut: the near broker forgets, and the gateway restarts.
    await Promise.all([far.kill(), near.kill(), started.close()]);
    await near.restart();
    client = await subscriber(near);
    const again = await gateway(farm, "gw", [board]);
    await shows(again, "bed-1", ({ present }) => present);
    await until("it is connected", () => client.get(`${ROOT}/gateway/gw`)?.online);
    await far.restart();
    await until("both are refused", () => new Set(client.all(`${ROOT}/error`).map(({ topic }) => topic)).size === 2);
    for (const { error } of client.all(`${ROOT}/error`)) assert.match(error, /retained command has come before/);
    assert.deepEqual([feeds.length, board.setting("dry")], [3, 50]);
  });

  it("each get one answer, in a burst of 1,000, and when too large", async function () {
    const broker = await startBroker(this, ["allow_anonymous true", "max_queued_messages 0"]);
    const client = await subscriber(broker);
    await running(broker.url, client);
    const ids = Array.from({ length: 1000 }, (_, i) => String(i));
    await Promise.all(
      ids.map((id) => client.publish(`${ROOT}/send`, JSON.stringify({ type: "feed", id }), { qos: 0 })),
    );
    const answers = () => [...client.all(`${ROOT}/sent`), ...client.all(`${ROOT}/error`)];
    await until("all are answered", () => answers().length >= 1000);
    // Long enough for a witness to report any a second time.
    await sleep(7000);
    assert.deepEqual(
      answers()
        .map(({ id }) => id)
        .sort(),
      ids.sort(),
    );

    const refusals = [
      [`${ROOT}/send/feed`, "x".repeat(1 << 20), /at most 131,072 bytes/],
      [SET, "x".repeat(1 << 20), /at most 131,072 bytes/],
      [SET, `${"1".repeat(40_000)}x`, /no value for dry/],
    ];
    for (const [topic, payload, cause] of refusals) {
      const before = client.all(`${ROOT}/error`).length;
      await client.publish(topic, payload);
      assert.match((await until("it is refused", () => client.all(`${ROOT}/error`)[before])).error, cause);
    }
  });

  it("are reported by the other gateway when the one whose turn it is dies with no goodbye", async function () {
    const broker = await startBroker(this);
    const [client, proxy] = await Promise.all([subscriber(broker), proxyTo(broker)]);
    const { farm } = await running(proxy.url, client);
    farm.content.gateway.mqtt.url = broker.url;
    farm.save();
    await gateway(farm, "spare");
    await until("the spare is there", () => client.get(`${ROOT}/gateway/spare`)?.online);
    await sleep(1500);
    proxy.isSilent = true;
    for (const id of ["a", "b"]) await client.publish(`${ROOT}/send`, JSON.stringify({ type: "feed", id }));
    await client.publish(SET, "45");
    await until("all are reported", () => client.all(`${ROOT}/sent`).length === 2 && client.get(`${ROOT}/error`));
    assert.deepEqual(
      client.all(`${ROOT}/sent`).map(({ id, outcome }) => id + outcome),
      ["atimeout", "btimeout"],
    );
    assert.equal(client.get(`${ROOT}/error`).topic, SET);
  });

  const isFive = (chunk) => chunk[0] === 0x10 && chunk[chunk.indexOf("MQTT") + 4] === 5;
  const olderBrokers = {
    "refuses MQTT 5": [(chunk, near) => (isFive(chunk) ? void near.end(Buffer.of(0x20, 2, 0, 1)) : chunk), /3\.1\.1/],
    "hangs up on MQTT 5": [(chunk, near) => (isFive(chunk) ? void near.end() : chunk), /only MQTT 3\.1\.1/],
  };
  for (const [name, [tamper, word]] of Object.entries(olderBrokers))
    it(`work with a broker that ${name}`, async function () {
      const broker = await startBroker(this);
      const client = await subscriber(broker);
      const { started, feeds } = await running((await proxyTo(broker, tamper)).url, client);
      await client.publish(`${ROOT}/send/feed`, "now");
      await until("it is acknowledged", () => client.get(`${ROOT}/sent`)?.outcome === "acknowledged");
      assert.equal(feeds.length, 1);
      assert.match(started.logs.join("\n"), word);
    });

  it("work with a broker that refuses $share", async function () {
    const all = ["publishClientSend", "publishClientReceive", "unsubscribe"].map((kind) => [kind, true]);
    const path = join(tempFolder(), "security.json");
    const roles = [{ rolename: "plain", acls: [{ acltype: "subscribePattern", topic: "#", allow: true }] }];
    const groups = [{ groupname: "all", roles: [{ rolename: "plain" }] }];
    const refuse = {
      acltype: "subscribeLiteral",
      topic: `$share/systole-farm/${ROOT}/send`,
      allow: false,
      priority: 1,
    };
    roles[0].acls.push(refuse);
    writeFileSync(
      path,
      JSON.stringify({ defaultACLAccess: Object.fromEntries(all), roles, groups, anonymousGroup: "all" }),
    );
    const plugin = `plugin /usr/lib/${process.arch === "arm64" ? "aarch64" : "x86_64"}-linux-gnu/mosquitto_dynamic_security.so`;
    const broker = await startBroker(this, ["allow_anonymous true", plugin, `plugin_opt_config_file ${path}`]);
    const client = await subscriber(broker);
    const { started, feeds } = await running(broker.url, client);
    await until("it says so", () => /refused a shared subscription/.test(started.logs.join()));
    await client.publish(`${ROOT}/send/feed`, "now");
    await until("it is acknowledged", () => client.get(`${ROOT}/sent`)?.outcome === "acknowledged");
    assert.equal(feeds.length, 1);
  });
});

describe("a broker's access rules", () => {
  after(cleanUp);

  it("are named as the cause when they keep any topic from the gateway, and only then", async function () {
    const rules = { open: "readwrite #", mute: "read #", deaf: "write #", partial: "readwrite systole/#" };
    const path = join(tempFolder(), "acl");
    const lines = Object.entries(rules).map(([user, rule]) => `user ${user}\ntopic ${rule}\n`);
    writeFileSync(path, lines.join(""), { mode: 0o600 });
    const { url } = await startBroker(this, ["allow_anonymous true", `acl_file ${path}`]);
    const start = (username) =>
      gateway(site({ fleet: username, gateway: { mqtt: { url, username }, homeAssistant: true } }));
    const [open, ...refused] = await Promise.all(Object.keys(rules).map(start));
    for (const { logs } of refused) await until("it says so", () => /refuses .* access rules/.test(logs.join()));
    assert.match((await refused[2].desk.status()).warnings.join(), /refuses this gateway homeassistant\//);
    assert.deepEqual([open.logs.length, (await open.desk.status()).warnings], [1, []]);
  });
});

describe("Home Assistant with a discovery prefix of its own", () => {
  after(cleanUp);

  it("is told of every entity again when it announces its birth on the usual topic", async function () {
    const broker = await startBroker(this);
    const client = await subscriber(broker);
    await gateway(site({ gateway: { mqtt: { url: broker.url }, homeAssistant: { prefix: "ha" } } }));
    const topic = "ha/sensor/systole__farm/bed-1__reading__soil/config";
    await until("it is announced", () => client.all(topic).length === 1);
    await client.publish("homeassistant/status", "online");
    await until("it is announced again", () => client.all(topic).length === 2);
  });
});
