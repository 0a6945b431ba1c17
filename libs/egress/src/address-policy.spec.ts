import { isIP } from 'node:net';
import { AddressPolicy } from './address-policy';
import { guardedLookup } from './guarded-connector';

// Nothing in this file opens a socket.
const permits = (address: string, allow: string[] = [], host = 'host.test'): boolean =>
  new AddressPolicy(allow).permits(host, address);

describe('AddressPolicy', () => {
  it.each(
    `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.9.9.9 169.254.1.1 172.16.0.1 172.31.255.255 192.0.0.8
     192.0.2.1 192.168.1.1 198.18.0.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
     :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd12::1 fec0::1 ff02::1 100::1 2001::1 2001:db8::1 3fff::1
     ::ffff:10.0.0.1 ::ffff:7f00:1 ::ffff:0:a00:1 ::a00:1 ::8.8.8.8 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1::`.split(
      /\s+/,
    ),
  )('refuses %s', (address) => expect(permits(address)).toBe(false));

  it.each(['8.8.8.8', '172.32.0.1', '100.128.0.1', '2606:4700::1', '::ffff:8.8.8.8', '64:ff9b::808:808'])(
    'permits %s',
    (address) => expect(permits(address)).toBe(true),
  );

  it('permits what is listed and nothing beside it', () => {
    const allow = ['10.1.0.0/16', '192.168.0.7', '[::1]', 'fd00::/8', 'CRM.internal'];
    const listed = ['10.1.2.3', '::ffff:10.1.2.3', '192.168.0.7', '::1', 'fd00::5'];
    const beside = ['10.2.0.1', '192.168.0.8', '127.0.0.1', '64:ff9b::a01:203', 'fc00::1'];
    expect([...listed, ...beside].filter((address) => permits(address, allow))).toEqual(listed);
    expect(permits('10.9.9.9', allow, 'crm.internal.')).toBe(true);
    expect(permits('10.9.9.9', allow, 'crm.internal.other.test')).toBe(false);
  });

  it('takes an address as private only if it is listed and not public', () => {
    const policy = new AddressPolicy(['10.1.0.0/16', '8.8.8.0/24', 'crm.internal']);
    const addresses = ['10.1.2.3', '10.2.0.1', '8.8.8.8', '2606:4700::1'];
    const privateOf = (host: string) => addresses.filter((address) => policy.permitsAsPrivate(host, address));
    expect(privateOf('host.test')).toEqual(['10.1.2.3']);
    expect(privateOf('crm.internal')).toEqual(['10.1.2.3', '10.2.0.1']);
  });
});

describe('guardedLookup', () => {
  it('hands the socket only the permitted addresses of a name', async () => {
    const found = ['10.0.0.1', '8.8.8.8', '::1'].map((address) => ({ address, family: isIP(address) }));
    const lookup = guardedLookup(new AddressPolicy([]), async () => found);
    const handed = await new Promise((resolve) => lookup('mixed.test', {}, (_error, all) => resolve(all)));
    expect(handed).toEqual([{ address: '8.8.8.8', family: 4 }]);
  });
});
