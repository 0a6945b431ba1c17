import type { Call } from '#contracts';

type Awaited = Pick<Call, 'connector' | 'connect_url'>;

/** One link for each connector, since connecting once lets all its calls go on. Nothing if there is none. */
export function connectUrlsOf(calls: Awaited[]): Record<string, string> | undefined {
  const links = calls.flatMap(({ connector, connect_url }) =>
    connector && connect_url ? [[connector, connect_url] as const] : [],
  );
  return links.length > 0 ? Object.fromEntries(links) : undefined;
}

/** For a text that a model may read, such as `their account (github, mail)`. */
export function accountsOf(calls: Awaited[]): string {
  const names = new Set(calls.flatMap(({ connector }) => connector ?? []));
  return names.size === 0 ? 'an account' : `their account (${[...names].join(', ')})`;
}
