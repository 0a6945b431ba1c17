import { QueryClientProvider, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useState, useSyncExternalStore } from 'react';
import { Navigate, Outlet } from 'react-router';
import { stringifyJson } from '#json';
import { LiveQueries, RefresherContext } from '../api/live/live-queries';
import { Button, ErrorState, Loading } from '../kit';
import { Toasts } from '../kit/toast';
import { dropKey, keyState, watchKey } from './key-store';
import { identify, type Session, SessionContext, useSession } from './session';
import { SignInPage } from './sign-in-page';

/** Shows the sign-in page at the address that was asked for, so that signing in leads back to it. */
export function SessionGate({ children }: { children: ReactNode }): ReactNode {
  const { key, notice } = useSyncExternalStore(watchKey, keyState);
  return (
    <>
      {key ? (
        <SignedIn key={key} apiKey={key}>
          {children}
        </SignedIn>
      ) : (
        <SignInPage notice={notice} />
      )}
      <Toasts />
    </>
  );
}

/** Each key has a cache of its own, so that one tenant's data is never shown to the next. */
function SignedIn({ apiKey, children }: { apiKey: string; children: ReactNode }): ReactNode {
  const [live] = useState(() => new LiveQueries(apiKey));
  const { client, refresher } = live;
  useEffect(() => live.start(), [live]);
  const { data, error, refetch } = useQuery(
    { queryKey: ['/v1/account'], queryFn: ({ signal }) => identify(apiKey, signal) },
    client,
  );
  const perMinute = data?.holder === 'tenant' ? data.account.limits.requests_per_minute : undefined;
  useEffect(() => refresher.allowance.setLimit(perMinute), [refresher, perMinute]);
  // A key without the feed learns of new limits only here.
  const limits = data?.holder === 'tenant' && stringifyJson(data.account.limits);
  useEffect(() => void refresher.dispatchEvent(new Event('limits')), [refresher, limits]);
  return (
    <QueryClientProvider client={client}>
      {data ? (
        <SessionContext value={data}>
          <RefresherContext value={refresher}>{children}</RefresherContext>
        </SessionContext>
      ) : (
        <main className="centered">
          {error ? (
            <ErrorState
              error={error}
              onRetry={refetch}
              action={<Button onClick={() => dropKey()}>Sign out</Button>}
            />
          ) : (
            <Loading />
          )}
        </main>
      )}
    </QueryClientProvider>
  );
}

export function OnlyFor({ holder }: Pick<Session, 'holder'>): ReactNode {
  const session = useSession();
  if (session.holder === holder) return <Outlet />;
  return <Navigate replace to={session.holder === 'operator' ? '/tenants' : '/'} />;
}
