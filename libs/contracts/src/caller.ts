import { type Static, Type } from '@sinclair/typebox';
import { Choice, Closed, Count, Id, MapOf, Timestamp, UserId } from './shapes';

export const SCOPES = ['define', 'run', 'approve', 'read'] as const;
export const Scope = Choice(SCOPES);
export type Scope = Static<typeof Scope>;

export const TenantLimits = Closed(
  {
    tool_calls_per_month: Type.Optional(Count),
    tokens_per_month: Type.Optional(Count),
    spend_micros_per_month: Type.Optional(Count),
    requests_per_minute: Type.Optional(Count),
    storage_bytes: Type.Optional(Count),
  },
  {
    description:
      "An absent limit is the plan's, or else none. A tenant's `storage_bytes` has the server's default",
  },
);
export type TenantLimits = Static<typeof TenantLimits>;

export const CallPrices = Closed({
  custom_micros: Type.Optional(Count),
  builtin_micros: Type.Optional(MapOf(Count, { description: 'By the name of the built-in' })),
});
export type CallPrices = Static<typeof CallPrices>;

/** What a tenant's work costs and who is notified of it. Absent for a tenant with none of these. */
export const BillingContext = Type.Object({
  call_prices: Type.Optional(CallPrices),
  /** The ids of the subscriptions to each event. */
  subscribers: Type.Optional(MapOf(Type.Array(Id))),
  /** It has defaults for its users, or a limit on one of them. Billing knows which. */
  limits_users: Type.Optional(Type.Boolean()),
});
export type BillingContext = Static<typeof BillingContext>;

/** Marks the work of one trial of a suite's case. Nothing is sent, approved or notified for it. */
export const TestContext = Type.Object({
  run_id: Id,
  trial_id: Id,
  /** Stands for the present time wherever a model or a tool is told it. */
  now: Type.Optional(Timestamp),
});
export type TestContext = Static<typeof TestContext>;

/**
 * Who a piece of work is for. It is copied whole from the request to each conversation, call and nested run that
 * follows from it, so no step looks it up and a field that is added here reaches them all. The trace changes at
 * every step, and so travels beside it, in each message's `traceparent` header.
 */
export const WorkContext = Type.Object({
  tenant_id: Id,
  user: Type.Optional(Type.String()),
  limits: TenantLimits,
  billing: Type.Optional(BillingContext),
  test: Type.Optional(TestContext),
  /** The name of the schedule that started it. */
  schedule: Type.Optional(Type.String()),
});
export type WorkContext = Static<typeof WorkContext>;

const NamePatterns = Type.Array(
  Type.String({
    pattern: '^[A-Za-z0-9_.*-]{1,128}$',
    description: '1 to 128 of letters, digits, "_", "-", "." and "*", which stands for any text',
  }),
  { maxItems: 256 },
);

export const KeyRestrictions = Type.Object({
  tools: Type.Optional(NamePatterns),
  agents: Type.Optional(NamePatterns),
  user: Type.Optional(UserId),
});
export type KeyRestrictions = Static<typeof KeyRestrictions>;

export const Author = Type.Object(
  {
    key_id: Id,
    key_name: Type.Optional(Type.String()),
    actor: Type.Optional(
      Type.String({ description: 'The person for whom the key acted, from `Toolbus-Actor`' }),
    ),
  },
  { title: 'Author' },
);
export type Author = Static<typeof Author>;

/**
 * Whom a tenant's key or a browser's token stands for, and what it may do. The gateway sets `user` to the one whom
 * the request names, or else to the key's.
 */
export const Caller = Type.Object({
  ...WorkContext.properties,
  ...Author.properties,
  scopes: Type.Array(Scope),
  restrictions: Type.Optional(KeyRestrictions),
  /** Of the tenant's definitions, as the key was checked. What was resolved at this revision is current. */
  revision: Type.Optional(Count),
  /** Set for a browser's token, which opens this conversation only. */
  conversation_id: Type.Optional(Id),
});
export type Caller = Static<typeof Caller>;

/** Removes fields rather than picks them, so that one which a newer replica has added is kept. */
export function workContextOf({
  key_id,
  key_name,
  actor,
  scopes,
  restrictions,
  revision,
  conversation_id,
  ...context
}: Caller): WorkContext {
  return context;
}

export function authorOf({ key_id, key_name, actor }: Caller): Author {
  return { key_id, key_name, actor };
}

/** For work that goes on after a later request, since when the tenant's limits and prices may have changed. */
export function withCurrentBilling(context: WorkContext, { limits, billing }: WorkContext): WorkContext {
  return { ...context, limits, billing };
}
