import { isIP } from 'node:net';
// Its functions need the module as `this`, which a named import loses.
import ipaddr, { IPv4, IPv6 } from 'ipaddr.js';

type Address = IPv4 | IPv6;
type Range = [Address, number];

const GLOBAL_UNICAST = IPv6.parseCIDR('2000::/3');
const NAT64 = IPv6.parseCIDR('64:ff9b::/96');
const SIX_TO_FOUR = IPv6.parseCIDR('2002::/16');

function isPublic(address: Address): boolean {
  if (address instanceof IPv4) return address.range() === 'unicast';
  // A translator forwards these to the IPv4 address inside them.
  if (address.match(NAT64)) return isPublic(new IPv4(address.toByteArray().slice(12)));
  if (address.match(SIX_TO_FOUR)) return isPublic(new IPv4(address.toByteArray().slice(2, 6)));
  return address.match(GLOBAL_UNICAST) && address.range() === 'unicast';
}

function rangeOf(entry: string): Range | undefined {
  if (entry.includes('/')) return ipaddr.parseCIDR(entry);
  if (!isIP(entry)) return undefined;
  const address = ipaddr.parse(entry);
  return [address, address instanceof IPv4 ? 32 : 128];
}

function plainHost(host: string): string {
  return host.toLowerCase().replace(/^\[|[\].]$/g, '');
}

/** Public addresses may be dialled; any other only when it, or the name that led to it, is listed. */
export class AddressPolicy {
  private readonly hostNames = new Set<string>();
  private readonly ranges: Range[] = [];

  constructor(allow: readonly string[]) {
    for (const entry of allow.map(plainHost)) {
      const range = rangeOf(entry);
      if (range) this.ranges.push(range);
      else this.hostNames.add(entry);
    }
  }

  permits(host: string, addressText: string): boolean {
    if (this.hostNames.has(plainHost(host))) return true;
    // ipaddr.js reads the obsolete ::a.b.c.d as the mapped form, which is not where a socket would go.
    if (/^::\d+\./.test(addressText)) return false;
    const address = ipaddr.process(addressText);
    return (
      isPublic(address) ||
      this.ranges.some(([base, bits]) => base.kind() === address.kind() && address.match(base, bits))
    );
  }

  /** Whether credentials may go there unencrypted. */
  permitsAsPrivate(host: string, addressText: string): boolean {
    return this.permits(host, addressText) && !isPublic(ipaddr.process(addressText));
  }
}
