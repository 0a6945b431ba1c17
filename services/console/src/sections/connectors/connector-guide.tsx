import type { ReactNode } from 'react';
import { Link } from 'react-router';

import { useAccount } from '../../api';
import { Card, CodeBlock, Notice } from '../../kit';
import { type ConnectorBody, isPerUser, placeholderOf } from './services';

/** What to do with a connector, at the service and in a tool. */
export function ConnectorGuide({ name, body }: { name: string; body: ConnectorBody }): ReactNode {
  // A service wants the URI before it gives a client id, and so before the connector can be saved.
  const prefix = useAccount().redirect_uri_prefix;
  return (
    <div className="stack">
      {body.type === 'oauth2' && isPerUser(body) && (
        <Card
          title="Register with the service"
          description="Give it this as your app's redirect URI, or callback URL."
        >
          {prefix ? (
            <CodeBlock label="Redirect URI" text={prefix + name} />
          ) : (
            <Notice tone="warning">
              Users cannot connect until the operator sets <code>TOOLBUS_PUBLIC_URL</code> or{' '}
              <code>TOOLBUS_CONNECT_URL</code>.
            </Notice>
          )}
        </Card>
      )}
      <Card
        title="Use it in a tool"
        description="Put this where a secret would go: in the API key, or in a header."
      >
        <CodeBlock label="Placeholder" text={placeholderOf(name)} />
        {isPerUser(body) ? (
          <p className="muted">
            It is the token of the call's user, and no model sees it. A call waits until its user has
            connected. To try it, test the tool as a user, or make a link on{' '}
            <Link to="/users">a user's page</Link>.
          </p>
        ) : (
          <p className="muted">
            It is your app's own token, which Toolbus fetches and renews. No model sees it.
          </p>
        )}
      </Card>
    </div>
  );
}
