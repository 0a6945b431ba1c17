import type { LookupAddress } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import { buildConnector } from 'undici';
import type { AddressPolicy } from './address-policy';
import { EgressError } from './egress-error';

export type Resolver = (host: string) => Promise<LookupAddress[]>;

const CONNECT_TIMEOUT_MS = 10_000;

type Policy = Pick<AddressPolicy, 'permits'>;
type Refusal = (host: string) => EgressError;

const notPublic: Refusal = (host) =>
  new EgressError(
    'blocked',
    `${host} is not a public address. To reach it, the operator must list it in TOOLBUS_EGRESS_ALLOW`,
  );

const needsHttps: Refusal = (host) =>
  new EgressError(
    'blocked',
    `${host} needs https. Only a private address that is listed in TOOLBUS_EGRESS_ALLOW may use http`,
  );

/**
 * The system's resolver runs on a few threads that every tenant shares, and cannot be stopped. Concurrent
 * lookups of one name are shared, so that a name whose servers hang blocks only one thread.
 */
function sharingLookups(resolve: Resolver): Resolver {
  const pending = new Map<string, Promise<LookupAddress[]>>();
  return (host) => {
    const found = pending.get(host) ?? resolve(host).finally(() => pending.delete(host));
    pending.set(host, found);
    return found;
  };
}

/** The socket dials only what this returns, so a name cannot change between the check and the connection. */
export function guardedLookup(policy: Policy, resolve: Resolver, blocked = notPublic): LookupFunction {
  return (host, _options, callback) => {
    resolve(host).then(
      (found) => {
        const permitted = found.filter(({ address }) => policy.permits(host, address));
        if (permitted.length > 0) callback(null, permitted);
        else callback(blocked(host), []);
      },
      (error: NodeJS.ErrnoException) => callback(error, []),
    );
  };
}

export function guardedConnector(
  policy: Policy,
  resolve: Resolver,
  blocked = notPublic,
): buildConnector.connector {
  const connect = buildConnector({
    lookup: guardedLookup(policy, sharingLookups(resolve), blocked),
    // Makes the socket ask for every address of a name, and try each.
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: 1000,
    timeout: CONNECT_TIMEOUT_MS,
  });
  return (options, callback) => {
    const host = options.hostname;
    // A literal address never reaches the lookup.
    if (isIP(host) && !policy.permits(host, host)) queueMicrotask(() => callback(blocked(host), null));
    else connect(options, callback);
  };
}

/** As `guardedConnector`, but it dials plain HTTP only to a private address. */
export function confidentialConnector(policy: AddressPolicy, resolve: Resolver): buildConnector.connector {
  const encrypted = guardedConnector(policy, resolve);
  const plain = guardedConnector({ permits: policy.permitsAsPrivate.bind(policy) }, resolve, needsHttps);
  return (options, callback) => (options.protocol === 'https:' ? encrypted : plain)(options, callback);
}
