import { type Static, Type } from '@sinclair/typebox';
import { Choice, Closed, Ignored, MapOf } from '../shapes';
import { defineDefinitionOperations, ignoredVersionFields, versionFields } from './definition-operations';
import { SecretName } from './secrets';

/** As for a secret, a dot would end the name in `{connections.NAME}`. */
export const ConnectorName = SecretName;

export const CONNECTOR_PRESETS = ['github', 'google', 'microsoft', 'slack'] as const;

/** Credentials go to these, so they need `https` or an allowed private address. */
export const SERVICE_URL_FIELDS = [
  'issuer',
  'resource',
  'authorization_url',
  'token_url',
  'revocation_url',
] as const;

const Url = (description: string) =>
  Type.Optional(Type.String({ minLength: 1, maxLength: 2048, description }));

const connectorFields = {
  type: Choice(['oauth2', 'key'], { description: 'With `key`, each user has a token that never changes' }),
  preset: Type.Optional(
    Choice(CONNECTOR_PRESETS, { description: "Fills in that service's URLs and habits" }),
  ),
  issuer: Url('Its URLs are discovered'),
  resource: Url("An MCP server's URL. Its issuer is discovered, and a client is registered there"),
  authorization_url: Url('Where a user consents'),
  token_url: Url('Where tokens come from'),
  revocation_url: Url('Told when a connection is deleted'),
  client_id: Type.Optional(Type.String({ minLength: 1, maxLength: 2048 })),
  client_secret: Type.Optional(
    Type.String({ minLength: 1, maxLength: 16_384, description: 'The secret itself, or a `{secrets.NAME}`' }),
  ),
  client_auth: Type.Optional(
    Choice(['post', 'basic'], { description: "How the client's secret is sent to the token URL" }),
  ),
  scopes: Type.Optional(Type.Array(Type.String({ minLength: 1, maxLength: 512 }), { maxItems: 256 })),
  authorization_params: Type.Optional(
    MapOf(Type.String({ maxLength: 2048 }), { maxProperties: 32, description: 'Added to the consent URL' }),
  ),
  grant: Type.Optional(
    Choice(['authorization_code', 'client_credentials'], { default: 'authorization_code' }),
  ),
  return_url: Url(
    "Where a user lands after consent. The connection counts once the tenant's server confirms it",
  ),
};

export const ConnectorInput = Closed(
  { ...connectorFields, ...ignoredVersionFields, redirect_uri: Ignored },
  { title: 'ConnectorInput' },
);
export type ConnectorInput = Static<typeof ConnectorInput>;

export const Connector = Type.Object(
  {
    name: ConnectorName,
    ...versionFields,
    ...connectorFields,
    redirect_uri: Type.Optional(Type.String({ description: 'To be registered with the service' })),
  },
  { title: 'Connector' },
);
export type Connector = Static<typeof Connector>;

export const ConnectorOperations = defineDefinitionOperations(
  'connector',
  ConnectorName,
  ConnectorInput,
  Connector,
);
