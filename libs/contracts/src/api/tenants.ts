import { type Static, Type } from '@sinclair/typebox';
import { TenantLimits } from '../caller';
import { defineOperation } from '../operation';
import { ById, Closed, Id, Ignored, Label, Page, pageQuery, Timestamp } from '../shapes';
import { PlanName } from './plans';

const StripeCustomerId = Type.String({
  pattern: '^(cus_[A-Za-z0-9_]{1,251}|none)$',
  description: 'The id of a Stripe customer, such as cus_1A2b3C, or "none"',
});

const tenantFields = {
  id: Id,
  name: Label,
  plan: PlanName,
  limits: TenantLimits,
  stripe_customer_id: Type.Optional(StripeCustomerId),
  created_at: Timestamp,
};
export const Tenant = Type.Object(
  {
    ...tenantFields,
    deleted_at: Type.Optional(Timestamp),
    erasing: Type.Optional(
      Type.Boolean({ description: 'It is deleted, and its data is still being erased' }),
    ),
  },
  { title: 'Tenant' },
);
export type Tenant = Static<typeof Tenant>;

const TenantInput = Closed({
  name: Label,
  plan: PlanName,
  limits: Type.Optional(TenantLimits),
  stripe_customer_id: Type.Optional(StripeCustomerId),
  id: Ignored,
  created_at: Ignored,
  api_key: Ignored,
  webhook_secret: Ignored,
});

export const CreateTenant = defineOperation({
  id: 'tenants.create',
  summary: 'Create a tenant. Its first key and its webhook secret are shown only here',
  method: 'POST',
  path: '/v1/tenants',
  owner: 'registry',
  access: 'operator',
  repeatable: true,
  body: TenantInput,
  statuses: [201],
  response: Type.Object({ ...tenantFields, api_key: Type.String(), webhook_secret: Type.String() }),
});

export const UpdateTenant = defineOperation({
  id: 'tenants.update',
  summary: "Change a tenant's name, plan, limits or Stripe customer. `limits` is replaced whole",
  method: 'PATCH',
  path: '/v1/tenants/{id}',
  owner: 'registry',
  access: 'operator',
  params: ById,
  body: Type.Partial(TenantInput),
  response: Tenant,
});

export const GetTenant = defineOperation({
  id: 'tenants.get',
  summary: 'Read a tenant',
  method: 'GET',
  path: '/v1/tenants/{id}',
  owner: 'registry',
  access: 'operator',
  params: ById,
  response: Tenant,
});

export const ListTenants = defineOperation({
  id: 'tenants.list',
  summary: 'List tenants',
  method: 'GET',
  path: '/v1/tenants',
  owner: 'registry',
  access: 'operator',
  query: Closed({
    ...pageQuery,
    deleted: Type.Optional(
      Type.Boolean({ description: 'Only deleted ones, whose statements stay readable' }),
    ),
  }),
  response: Page(Tenant),
});

export const DeleteTenant = defineOperation({
  id: 'tenants.delete',
  summary:
    "Revoke a tenant's keys, cancel its work and erase its data. 202 says that the erasure still goes on",
  method: 'DELETE',
  path: '/v1/tenants/{id}',
  owner: 'registry',
  access: 'operator',
  params: ById,
  statuses: [204, 202],
});
