import { type Static, Type } from '@sinclair/typebox';
import { WorkContext } from '../caller';
import { defineRequest } from '../messaging';
import { Choice, Count, Id, Nothing, Timestamp } from '../shapes';

/** It lasts until the next one begins. */
export const PlanPeriod = Type.Object({ since: Timestamp, plan: Type.String(), monthly_fee_micros: Count });
export type PlanPeriod = Static<typeof PlanPeriod>;

/** Every plan and fee that a tenant has had, oldest first, even once it is deleted. Fails with `not_found`. */
export const ReadPlanHistory = defineRequest(
  'registry',
  'tenants.read_plan_history',
  Type.Object({ tenant_id: Id }),
  Type.Object({
    tenant_name: Type.String(),
    periods: Type.Array(PlanPeriod),
    deleted_at: Type.Optional(Timestamp),
  }),
);

export const BillingAccount = Type.Object({
  ...WorkContext.properties,
  stripe: Type.Optional(Type.Object({ customer_id: Type.String(), linked_at: Timestamp })),
});
export type BillingAccount = Static<typeof BillingAccount>;

/** A page of the tenants that billing keeps an eye on, in the order of their ids. */
export const ListBillingAccounts = defineRequest(
  'registry',
  'accounts.list',
  Type.Object({ having: Choice(['stripe_customer', 'limit_subscription']), after: Type.Optional(Id) }),
  Type.Object({ accounts: Type.Array(BillingAccount), next_after: Type.Optional(Id) }),
);

export const Receiver = Type.Object({ url: Type.String(), secret: Type.String() });
export type Receiver = Static<typeof Receiver>;

/** There is no receiver once the subscription is disabled or deleted. */
export const RevealReceiver = defineRequest(
  'registry',
  'subscriptions.reveal',
  Type.Object({ tenant_id: Id, id: Id }),
  Type.Object({ receiver: Type.Optional(Receiver) }),
);

/** Disables the subscription, unless it has been given another URL since that one answered 410. */
export const ReportReceiverGone = defineRequest(
  'registry',
  'subscriptions.report_gone',
  Type.Object({ tenant_id: Id, id: Id, url: Type.String() }),
  Nothing,
);
