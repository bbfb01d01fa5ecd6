// The DHCP server of a simulated LAN (RFC 2131), which has an address reserved for each board.

export const DHCP_PORT = { server: 67, client: 68 };
export const ROUTER_IP = 0x0afffffe;
const MASK = 0xff000000;
const LEASE_S = 86_400;

const AT = { clientIp: 12, yourIp: 16, options: 240 };
const OPTION = { mask: 1, router: 3, requestedIp: 50, lease: 51, type: 53, server: 54, end: 255 };
const TYPE = { discover: 1, offer: 2, ack: 5, nak: 6 };
const REPLY = 2;

/** A server's reply to `request`. Options are 32-bit values by their code. */
export function dhcpReply(request: Buffer, type: number, yourIp: number, options: Record<number, number>): Buffer {
  const head = Buffer.from(request.subarray(0, AT.options));
  head[0] = REPLY;
  head.writeUInt32BE(yourIp, AT.yourIp);
  const rest = Object.entries(options).map(([code, value]) => {
    const option = Buffer.of(Number(code), 4, 0, 0, 0, 0);
    option.writeUInt32BE(value >>> 0, 2);
    return option;
  });
  return Buffer.concat([head, Buffer.of(OPTION.type, 1, type), ...rest, Buffer.of(OPTION.end)]);
}

/** Those of a board's request, none of which has over four bytes. */
export function dhcpOptions(request: Buffer): Record<number, number> {
  const options: Record<number, number> = {};
  for (let at = AT.options; request[at] !== OPTION.end; at += 2 + request[at + 1])
    options[request[at]] = request.readUIntBE(at + 2, request[at + 1]);
  return options;
}

/** Offers and grants `ip`, and refuses any other. */
export function answerDhcp(request: Buffer, ip: number): Buffer {
  const options = dhcpOptions(request);
  const isRight = (request.readUInt32BE(AT.clientIp) || options[OPTION.requestedIp]) === ip;
  const type = options[OPTION.type] === TYPE.discover ? TYPE.offer : isRight ? TYPE.ack : TYPE.nak;
  const { server, lease, mask, router } = OPTION;
  return dhcpReply(request, type, ip, { [server]: ROUTER_IP, [lease]: LEASE_S, [mask]: MASK, [router]: ROUTER_IP });
}
