import type { Connector, CONNECTOR_PRESETS } from '#contracts';
import type { BodyOf } from '../../definitions/kinds';

export type ConnectorBody = BodyOf<Connector>;
/** A preset, or else the way in which a connector says where users sign in. */
export type Service = (typeof CONNECTOR_PRESETS)[number] | 'issuer' | 'urls' | 'resource' | 'key';

interface ServiceGuide {
  label: string;
  hint: string;
  /** What a connector holds once this is chosen. An empty URL is still to be typed. */
  blank: ConnectorBody;
  exampleScopes?: string;
}

export const SERVICES: Record<Service, ServiceGuide> = {
  github: {
    label: 'GitHub',
    hint: "Register an OAuth app or a GitHub App in GitHub's developer settings.",
    blank: { type: 'oauth2', preset: 'github' },
    exampleScopes: 'repo read:user',
  },
  google: {
    label: 'Google',
    hint: 'Create an OAuth client for a web application in Google Cloud.',
    blank: { type: 'oauth2', preset: 'google' },
    exampleScopes: 'https://www.googleapis.com/auth/calendar',
  },
  microsoft: {
    label: 'Microsoft',
    hint: 'Register a web application in Microsoft Entra.',
    blank: { type: 'oauth2', preset: 'microsoft' },
    exampleScopes: 'Mail.Read',
  },
  slack: {
    label: 'Slack',
    hint: 'Create a Slack app.',
    blank: { type: 'oauth2', preset: 'slack' },
    exampleScopes: 'chat:write',
  },
  issuer: {
    label: 'OAuth, by issuer',
    hint: 'Any OAuth or OpenID Connect server that publishes its URLs.',
    blank: { type: 'oauth2', issuer: '' },
    exampleScopes: 'openid offline_access',
  },
  urls: {
    label: 'OAuth, by URLs',
    hint: "Any OAuth 2 server. Take the URLs from the service's docs.",
    blank: { type: 'oauth2' },
  },
  resource: {
    label: 'MCP server',
    hint: 'Toolbus asks the server where users sign in, and registers itself there.',
    blank: { type: 'oauth2', resource: '' },
  },
  key: {
    label: "Each user's own key",
    hint: 'A user pastes their key into a page that Toolbus serves, or your server stores it for them.',
    blank: { type: 'key' },
  },
};

export function serviceOf({ type, preset, resource, issuer }: ConnectorBody): Service {
  if (type === 'key') return 'key';
  return preset ?? (resource !== undefined ? 'resource' : issuer !== undefined ? 'issuer' : 'urls');
}

/** Nothing of the client is kept, because one service's secret must not be sent to another. */
export function withService({ return_url }: ConnectorBody, service: Service): ConnectorBody {
  return { ...SERVICES[service].blank, return_url };
}

const CLIENT_FIELDS = ['type', 'preset', 'issuer', 'resource', 'token_url', 'client_id', 'grant'] as const;

/** Tokens are sent only to the service and client that issued them. */
export function endsConnections(saved: ConnectorBody, edited: ConnectorBody): boolean {
  const hasOtherClient = CLIENT_FIELDS.some((name) => saved[name] !== edited[name]);
  return isPerUser(saved) && (hasOtherClient || separateRevokerOf(saved) !== separateRevokerOf(edited));
}

/** The origin of the revocation URL, where that is not the service's own. */
function separateRevokerOf({ revocation_url, token_url, issuer }: ConnectorBody): string | undefined {
  const [revoker, service] = [revocation_url, token_url ?? issuer].map((url = '') =>
    URL.canParse(url) ? new URL(url).origin : undefined,
  );
  return revoker === service ? undefined : revoker;
}

/** With client credentials, one token serves the whole tenant. */
export function isPerUser({ grant }: ConnectorBody): boolean {
  return grant !== 'client_credentials';
}

export function placeholderOf(connector: string): string {
  return `{connections.${connector}}`;
}
