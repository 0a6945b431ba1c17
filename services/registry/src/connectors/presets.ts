import type { ServerMetadata } from 'openid-client';
import type { Connector } from '#contracts';
import type { EgressRequest } from '#egress';

export interface TokenPair {
  access_token: string;
  refresh_token?: string;
}

export interface ClientCredentials {
  client_id: string;
  client_secret?: string;
}

type RevocationRequest = Pick<EgressRequest, 'method' | 'headers' | 'body'>;

/** A service's URLs, and where it departs from the standards. */
export interface Preset {
  server(clientId: string): Partial<ServerMetadata>;
  authorizationParams?: Record<string, string>;
  /** Asked for with every consent. */
  scopes?: string[];
  scopeParam?: string;
  scopeSeparator?: string;
  /** The member of a token reply that holds the user's tokens, where that reply has it. */
  tokensAt?: string;
  /** Errors that mean `invalid_grant` only at this service. */
  endingErrors?: string[];
  /** For a service that does not follow RFC 7009. */
  revocations?(tokens: TokenPair, client: ClientCredentials): RevocationRequest[];
}

export const PRESETS: Record<NonNullable<Connector['preset']>, Preset> = {
  github: {
    server: (clientId) => ({
      authorization_endpoint: 'https://github.com/login/oauth/authorize',
      token_endpoint: 'https://github.com/login/oauth/access_token',
      revocation_endpoint: `https://api.github.com/applications/${encodeURIComponent(clientId)}/token`,
    }),
    revocations: ({ access_token }, { client_id, client_secret = '' }) => [
      {
        method: 'DELETE',
        headers: {
          accept: 'application/vnd.github+json',
          authorization: `Basic ${Buffer.from(`${client_id}:${client_secret}`).toString('base64')}`,
          'content-type': 'application/json',
        },
        body: JSON.stringify({ access_token }),
      },
    ],
  },
  google: {
    server: () => ({
      issuer: 'https://accounts.google.com',
      authorization_endpoint: 'https://accounts.google.com/o/oauth2/v2/auth',
      token_endpoint: 'https://oauth2.googleapis.com/token',
      revocation_endpoint: 'https://oauth2.googleapis.com/revoke',
    }),
    // Without `prompt`, only a user's first consent gives a refresh token.
    authorizationParams: { access_type: 'offline', prompt: 'consent' },
  },
  microsoft: {
    server: () => ({
      authorization_endpoint: 'https://login.microsoftonline.com/common/oauth2/v2.0/authorize',
      token_endpoint: 'https://login.microsoftonline.com/common/oauth2/v2.0/token',
    }),
    scopes: ['offline_access'],
  },
  slack: {
    server: () => ({
      authorization_endpoint: 'https://slack.com/oauth/v2/authorize',
      token_endpoint: 'https://slack.com/api/oauth.v2.access',
      revocation_endpoint: 'https://slack.com/api/auth.revoke',
    }),
    // `scope`, and the top of the reply, are for the workspace's bot.
    scopeParam: 'user_scope',
    scopeSeparator: ',',
    tokensAt: 'authed_user',
    endingErrors: ['token_revoked', 'token_expired', 'account_inactive'],
    revocations: ({ access_token, refresh_token }) =>
      [refresh_token, access_token].flatMap((token) =>
        token ? [{ method: 'POST', headers: { authorization: `Bearer ${token}` } }] : [],
      ),
  },
};
