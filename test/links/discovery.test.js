import assert from "node:assert/strict";
import { fromAddress } from "../../src/base/address.js";
import { broadcastAddresses } from "../../src/host/discovery.js";

const entry = (address, netmask, rest) => ({ family: "IPv4", internal: false, address, netmask, ...rest });
const interfaces = {
  lo: [entry("127.0.0.1", "255.0.0.0", { internal: true })],
  eth0: [entry("192.168.1.5", "255.255.255.0"), entry("fe80::1", "ffff::", { family: "IPv6" })],
  wlan0: [entry("192.168.1.6", "255.255.255.0"), entry("10.2.0.7", "255.255.252.0")],
  vpn: [entry("100.64.0.1", "255.255.255.255")],
};
const hostsFor = (listen) => broadcastAddresses(listen, 7401, interfaces).map((address) => fromAddress(address).host);

describe("a host looking for wired boards", () => {
  it("broadcasts once on each LAN that it is on", () =>
    assert.deepEqual(hostsFor("0.0.0.0"), ["192.168.1.255", "10.2.3.255"]));
  it("keeps to the LAN that it listens on", () => assert.deepEqual(hostsFor("10.2.0.7"), ["10.2.3.255"]));
  it("broadcasts nowhere from loopback", () => assert.deepEqual(hostsFor("127.0.0.1"), []));
});
