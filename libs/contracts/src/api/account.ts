import { type Static, Type } from '@sinclair/typebox';
import { KeyRestrictions, Scope, SCOPES, TenantLimits } from '../caller';
import { defineOperation } from '../operation';
import { Count, Id } from '../shapes';
import { Tenant } from './tenants';

export const Account = Type.Object(
  {
    tenant: Tenant,
    key_id: Id,
    scopes: Type.Array(Scope),
    ...KeyRestrictions.properties,
    /** Those that apply: the tenant's own, and otherwise its plan's. */
    limits: TenantLimits,
    custom_tools: Type.Object({ used: Count, limit: Type.Optional(Count) }),
    public_url: Type.Optional(Type.String({ description: "The gateway's address from outside" })),
    redirect_uri_prefix: Type.Optional(
      Type.String({ description: "With a connector's name added, its `redirect_uri`" }),
    ),
    trace_url: Type.Optional(Type.String({ description: 'Shows a trace, once `{trace_id}` is filled in' })),
  },
  { title: 'Account' },
);
export type Account = Static<typeof Account>;

export const GetAccount = defineOperation({
  id: 'account.get',
  summary: "Read this key's tenant and scopes, and how much of the plan's allowance is used",
  method: 'GET',
  path: '/v1/account',
  owner: 'registry',
  access: SCOPES,
  response: Account,
});
