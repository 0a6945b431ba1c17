import { type Static, Type } from '@sinclair/typebox';
import type { JsonNumber } from '#json';
import { defineOperation } from '../operation';
import { ById, Closed, Count, Nullable, Page, pageQuery, UserId } from '../shapes';

export const usageFields = {
  tool_calls: Count,
  model_calls: Count,
  input_tokens: Count,
  output_tokens: Count,
  tool_cost_micros: Count,
  model_cost_micros: Count,
};

export const Month = Type.String({
  pattern: '^2[0-9]{3}-(0[1-9]|1[0-2])$',
  description: 'A month in UTC, as 2027-01',
});

export const Usage = Type.Object({ month: Month, ...usageFields }, { title: 'Usage' });
export type Usage = Static<typeof Usage>;

export const GetUsage = defineOperation({
  id: 'usage.get',
  summary: "Read a month's usage; by default this month's",
  method: 'GET',
  path: '/v1/usage',
  owner: 'billing',
  access: ['read'],
  query: Closed({ month: Type.Optional(Month), user: Type.Optional(UserId) }),
  response: Usage,
});

/** A sum, with all its digits even past 2^53. */
export const Total = Type.Unsafe<JsonNumber>({ type: 'integer', minimum: 0 });

export const totalFields = {
  tool_calls: Total,
  model_calls: Total,
  estimated_model_calls: Total,
  input_tokens: Total,
  output_tokens: Total,
  tool_cost_micros: Total,
  model_cost_micros: Total,
};

export const USAGE_DIMENSIONS = ['day', 'agent', 'tool', 'model'] as const;
export type UsageDimension = (typeof USAGE_DIMENSIONS)[number];

const Day = Type.String({
  pattern: '^2[0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$',
  description: 'A day in UTC, as 2027-01-31',
});
const GroupName = Type.Optional(Nullable(Type.String()));

export const UsageGroup = Type.Object(
  { day: Type.Optional(Day), agent: GroupName, tool: GroupName, model: GroupName, ...totalFields },
  { title: 'UsageGroup', description: 'It names what it is grouped by. Null stands for usage without one' },
);
export type UsageGroup = Static<typeof UsageGroup>;

const dimension = `(${USAGE_DIMENSIONS.join('|')})`;

export const BreakdownQuery = Closed({
  group_by: Type.Optional(
    Type.String({
      pattern: `^${dimension}(,${dimension}){0,3}$`,
      default: 'day',
      description: 'One or more of day, agent, tool and model, separated by commas',
    }),
  ),
  month: Type.Optional(Month),
  from: Type.Optional(Day),
  to: Type.Optional(Day),
  user: Type.Optional(UserId),
  ...pageQuery,
  // It holds up to three names.
  cursor: Type.Optional(Type.String({ ...pageQuery.cursor, maxLength: 1024 })),
});
export type BreakdownQuery = Static<typeof BreakdownQuery>;

const breakdown = {
  method: 'GET',
  owner: 'billing',
  query: BreakdownQuery,
  response: Page(UsageGroup),
} as const;

export const GetUsageBreakdown = defineOperation({
  ...breakdown,
  id: 'usage.get_breakdown',
  summary: 'Read usage by day, agent, tool or model, for a month or from one day to another',
  path: '/v1/usage/breakdown',
  access: ['read'],
});

export const GetTenantUsageBreakdown = defineOperation({
  ...breakdown,
  id: 'tenants.get_usage_breakdown',
  summary: "Read any tenant's usage by day, agent, tool or model",
  path: '/v1/tenants/{id}/usage/breakdown',
  access: 'operator',
  params: ById,
});
