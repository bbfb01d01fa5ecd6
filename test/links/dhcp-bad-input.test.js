import assert from "node:assert/strict";
import fc from "fast-check";
import { readReply, REQUEST_BYTES, writeRequest } from "../../devs/links/w5500/dhcp-message.js";
import { newDhcp, nextRequest, Phase, takeReply } from "../../devs/links/w5500/dhcp.js";
import { HostBytes } from "../../src/host/bytes.js";
import { dhcpReply, ip } from "./support/dhcp-server.js";

const MAC = HostBytes.copyOf(Buffer.from("02aabbccddee", "hex"));
const XID = 0xfeedbeef;
const OPTIONS = { 54: ip("192.168.1.1"), 51: 600, 1: ip("255.255.255.0"), 3: ip("192.168.1.1") };
const check = (...parts) => fc.assert(fc.property(...parts), { seed: 4, numRuns: 1000 });

const request = HostBytes.alloc(REQUEST_BYTES);
writeRequest(request, MAC, { type: 1, xid: XID, clientIp: 0, requestedIp: 0, server: 0 });
const reply = (type, options = OPTIONS, yourIp = ip("192.168.1.50")) =>
  dhcpReply(Buffer.from(request), type, yourIp, options);

/** Fails on any read past the end, which on a board would give `undefined` unnoticed. */
const guarded = (bytes) =>
  new Proxy(bytes, { get: (target, key) => (assert.notEqual(target[key], undefined, `read of ${key}`), target[key]) });

function requesting() {
  const dhcp = newDhcp();
  nextRequest(dhcp, 0, XID);
  takeReply(dhcp, MAC, reply(2), 0);
  nextRequest(dhcp, 0, 0);
  return dhcp;
}

describe("the DHCP client", () => {
  it("reads only within a reply, whatever its options", () => {
    const tail = fc.array(fc.oneof(fc.nat(255), fc.constantFrom(0, 1, 3, 4, 51, 52, 53, 54)), { maxLength: 200 });
    check(tail, fc.uint8Array({ minLength: 192, maxLength: 192 }), (options, fields) => {
      const message = Buffer.concat([reply(5).subarray(0, 240), Buffer.from(options)]);
      message.set(fields, 44);
      assert.ok(Object.values(readReply(guarded(message), MAC, XID) ?? {}).every(Number.isInteger));
    });
  });

  it("is not moved by noise, or by a reply to someone else", () => {
    const foreign = fc
      .constantFrom(0, 4, 7, 28, 33, 236)
      .map((at) => reply(5).map((byte, i) => (i === at ? byte ^ 1 : byte)));
    check(fc.oneof(fc.uint8Array({ maxLength: 600, size: "max" }), foreign), (message) => {
      const dhcp = requesting();
      takeReply(dhcp, MAC, guarded(message), 1);
      assert.deepEqual(dhcp, requesting());
    });
  });

  it("binds to a usable address with ordered timers, or not at all", () => {
    const value = fc.oneof(fc.nat(20), fc.nat(0xffffffff), fc.constant(0xffffffff));
    check(fc.record({ 51: value, 58: value, 59: value, 1: value }), value, fc.nat(300), (options, yourIp, cut) => {
      const dhcp = requesting();
      takeReply(dhcp, MAC, guarded(reply(5, { ...OPTIONS, ...options }, yourIp).subarray(0, 240 + cut)), 1);
      if (dhcp.phase !== Phase.Bound) return assert.equal(dhcp.ip, 0);
      assert.ok(dhcp.ip >= ip("1.0.0.0") && dhcp.ip < ip("224.0.0.0"));
      assert.ok(dhcp.dueAtMs >= 5000 && dhcp.dueAtMs <= dhcp.rebindAtMs && dhcp.rebindAtMs < dhcp.endsAtMs);
    });
  });

  it("finds options that overflow into the file field", () => {
    const message = Buffer.concat([reply(5).subarray(0, 240), Buffer.of(52, 1, 1, 255)]);
    message.set(reply(5).subarray(240), 108);
    const dhcp = requesting();
    takeReply(dhcp, MAC, message, 1);
    assert.deepEqual([dhcp.ip, dhcp.router, dhcp.endsAtMs], [ip("192.168.1.50"), ip("192.168.1.1"), 599_500]);
  });

  it("ignores a NAK from a server that it did not ask", () => {
    const dhcp = requesting();
    takeReply(dhcp, MAC, reply(6, { 54: ip("192.168.1.2") }), 1);
    assert.equal(dhcp.phase, Phase.Requesting);
  });
});
