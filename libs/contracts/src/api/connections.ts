import { type Static, Type } from '@sinclair/typebox';
import { defineOperation } from '../operation';
import { Choice, Closed, Page, PageQuery, Timestamp, UserId } from '../shapes';
import { ConnectorName } from './connectors';
import { ByUserId } from './users';

export const Connection = Type.Object(
  {
    name: ConnectorName,
    user: UserId,
    status: Choice(['connected', 'needs_consent'], {
      description: 'It needs consent again once the service has ended it',
    }),
    scopes: Type.Optional(Type.Array(Type.String(), { description: 'As the service granted them' })),
    expires_at: Type.Optional(Type.String({ description: 'Of the present access token' })),
    created_at: Timestamp,
    updated_at: Timestamp,
  },
  { title: 'Connection' },
);
export type Connection = Static<typeof Connection>;

export const MAX_TOKEN_CHARS = 16_384;

const Token = Type.String({ minLength: 1, maxLength: MAX_TOKEN_CHARS });
const path = '/v1/users/{id}/connections/{name}';
const changing = {
  owner: 'registry',
  access: ['run', 'define'],
  params: Closed({ id: UserId, name: ConnectorName }),
} as const;

export const ListConnections = defineOperation({
  id: 'connections.list',
  summary: "List a user's connections, without their tokens",
  method: 'GET',
  path: '/v1/users/{id}/connections',
  owner: 'registry',
  access: ['run', 'define', 'read'],
  params: ByUserId,
  query: PageQuery,
  response: Page(Connection),
});

export const SaveConnection = defineOperation({
  ...changing,
  id: 'connections.save',
  summary: 'Store tokens that you already have for a user. They never come back',
  method: 'PUT',
  path,
  body: Closed({
    access_token: Token,
    refresh_token: Type.Optional(Token),
    expires_in: Type.Optional(Type.Integer({ minimum: 0, maximum: 2 ** 31 - 1, description: 'Seconds' })),
  }),
  statuses: [200, 201],
  response: Connection,
});

export const CreateConnectionLink = defineOperation({
  ...changing,
  id: 'connections.create_link',
  summary: 'Make a link at which a user connects their account',
  method: 'POST',
  path: `${path}/link`,
  access: ['run'],
  response: Type.Object({ url: Type.String(), expires_at: Timestamp }),
});

export const ConfirmConnection = defineOperation({
  ...changing,
  id: 'connections.confirm',
  summary: "Confirm that it was this user who came back to the connector's `return_url`",
  method: 'POST',
  path: `${path}/confirm`,
  repeatable: true,
  access: ['run'],
  body: Closed({
    confirmation: Type.String({
      minLength: 1,
      maxLength: 512,
      description: 'From the query of `return_url`',
    }),
  }),
  response: Connection,
});

export const DeleteConnection = defineOperation({
  ...changing,
  id: 'connections.delete',
  summary: "Forget a user's tokens, and revoke them where the service offers that",
  method: 'DELETE',
  path,
  statuses: [204],
});

export function connectLinkPath(token: string): string {
  return `/connect/${token}`;
}

/** Each connector has its own, so that one service cannot have another's code sent to it (RFC 9700, 4.4.2). */
export function connectCallbackPath(tenantId: string, connector: string): string {
  return `/connect/callback/${tenantId}/${connector}`;
}
