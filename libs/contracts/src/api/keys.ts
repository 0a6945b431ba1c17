import { type Static, Type } from '@sinclair/typebox';
import { KeyRestrictions, Scope } from '../caller';
import { defineOperation } from '../operation';
import { ById, Closed, Id, Ignored, Label, Page, PageQuery, Timestamp } from '../shapes';

const keyFields = {
  id: Id,
  name: Type.Optional(Label),
  scopes: Type.Array(Scope),
  ...KeyRestrictions.properties,
  prefix: Type.String({ description: 'The first characters of the key, to recognise it by' }),
  created_at: Timestamp,
};
export const ApiKey = Type.Object(keyFields, { title: 'ApiKey' });
export type ApiKey = Static<typeof ApiKey>;

const IssuedKey = Type.Object({ ...keyFields, api_key: Type.String() });

export const CreateKey = defineOperation({
  id: 'keys.create',
  summary: 'Create a key with no more scopes than the one that asks. It is shown only here',
  method: 'POST',
  path: '/v1/keys',
  owner: 'registry',
  access: ['define'],
  repeatable: true,
  body: Closed({
    name: Type.Optional(Label),
    scopes: Type.Optional(Type.Array(Scope, { minItems: 1, description: "Default: the asking key's" })),
    ...KeyRestrictions.properties,
    id: Ignored,
    prefix: Ignored,
    created_at: Ignored,
  }),
  statuses: [201],
  response: IssuedKey,
});

export const ListKeys = defineOperation({
  id: 'keys.list',
  summary: 'List keys',
  method: 'GET',
  path: '/v1/keys',
  owner: 'registry',
  access: ['define', 'read'],
  query: PageQuery,
  response: Page(ApiKey),
});

export const RevokeKey = defineOperation({
  id: 'keys.delete',
  summary: 'Revoke a key, and the browser tokens that it made',
  method: 'DELETE',
  path: '/v1/keys/{id}',
  owner: 'registry',
  access: ['define'],
  params: ById,
  statuses: [204],
});

export const CreateBrowserToken = defineOperation({
  id: 'conversations.create_token',
  summary: 'Create a token with which a browser can take part in one conversation',
  method: 'POST',
  path: '/v1/conversations/{id}/tokens',
  owner: 'registry',
  access: ['run'],
  params: ById,
  body: Closed({
    expires_in: Type.Optional(
      Type.Integer({ minimum: 1, maximum: 86_400, default: 3600, description: 'Seconds' }),
    ),
  }),
  statuses: [201],
  response: Type.Object({ token: Type.String(), conversation_id: Id, expires_at: Timestamp }),
});

export const CreateTenantKey = defineOperation({
  id: 'tenants.create_key',
  summary: 'Issue a tenant a new key with every scope. It is shown only here',
  method: 'POST',
  path: '/v1/tenants/{id}/keys',
  owner: 'registry',
  access: 'operator',
  repeatable: true,
  params: ById,
  body: Closed({ name: Type.Optional(Label) }),
  statuses: [201],
  response: IssuedKey,
});
