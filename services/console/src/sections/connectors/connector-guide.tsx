import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Connector } from '#contracts';
import { useAccount } from '../../api';
import { Card, CodeBlock } from '../../kit';
import { type ConnectorBody, isPerUser, placeholderOf } from './services';

interface GuideProps {
  name: string;
  body: ConnectorBody;
  saved: Connector | undefined;
}

/** What to do with a connector, at the service and in a tool. */
export function ConnectorGuide({ name, body, saved }: GuideProps): ReactNode {
  return (
    <div className="stack">
      {body.type === 'oauth2' && isPerUser(body) && (
        <Card
          title="Register with the service"
          description="Give it this as your app's redirect URI, or callback URL."
        >
          <RedirectUri name={name} known={saved?.redirect_uri} />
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

/** A service wants it before it gives a client id, and so before the connector can be saved. */
function RedirectUri({ name, known }: { name: string; known: string | undefined }): ReactNode {
  const { tenant, public_url = location.origin } = useAccount();
  const expected = `${public_url.replace(/\/+$/, '')}/connect/callback/${tenant.id}/${name}`;
  return (
    <>
      <CodeBlock label="Redirect URI" text={known ?? expected} />
      {!known && (
        <p className="field-hint">
          Toolbus has not confirmed this yet, and does so when you save. That needs{' '}
          <code>TOOLBUS_PUBLIC_URL</code>, or <code>TOOLBUS_CONNECT_URL</code>, which takes its place.
        </p>
      )}
    </>
  );
}
