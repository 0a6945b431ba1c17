import type { ReactNode } from 'react';
import { type Call, pendingConnectionsOf } from '#contracts';
import { useCan } from '../../../api';
import { CopyButton, ExternalButtonLink, Notice, RelativeTime } from '../../../kit';
import { UserLink } from '../../users/user-link';

/** Asks for each connection that these calls wait for, themselves or through others. One consent serves them all. */
export function ConnectPrompts({ calls }: { calls: readonly Call[] }): ReactNode {
  const byConnector = new Map(calls.flatMap(pendingConnectionsOf).map((call) => [call.connector, call]));
  return [...byConnector].map(([connector, call]) => <ConnectPrompt key={connector} call={call} />);
}

function ConnectPrompt({
  call: { user, connector, connect_url, connection_expires_at },
}: {
  call: Call;
}): ReactNode {
  const whyNoLink = useCan('run')
    ? 'There is no link, which needs TOOLBUS_PUBLIC_URL. A token can be stored on their page.'
    : 'Only a key with the run scope sees the link.';
  return (
    <Notice tone="warning">
      <div className="stack tight">
        <p>
          Waiting for {user === undefined ? 'the user' : <UserLink id={user} />} to connect{' '}
          <strong>{connector}</strong>. The call then goes on by itself.
          {connection_expires_at && (
            <>
              {' '}
              It expires <RelativeTime time={connection_expires_at} />.
            </>
          )}
        </p>
        {connect_url ? (
          <div className="row">
            <ExternalButtonLink href={connect_url} size="small">
              Connect
            </ExternalButtonLink>
            <CopyButton text={connect_url} label={`Copy the link to connect ${connector}`} />
          </div>
        ) : (
          <p>{whyNoLink}</p>
        )}
      </div>
    </Notice>
  );
}
