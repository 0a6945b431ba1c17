import { type Static, Type } from '@sinclair/typebox';
import { defineOperation } from '../operation';
import { Choice, Closed, Count, MapOf, Name, Nullable, pageQuery, Timestamp } from '../shapes';
import { Total } from './usage';
import { INSIGHT_DIMENSIONS, workFilters } from './work-filters';

export const InsightFigures = Type.Object(
  {
    count: Count,
    outcomes: MapOf(Count, { description: 'By final status' }),
    error_codes: MapOf(Count),
    latency_ms: Nullable(
      Type.Object({ mean: Count, p50: Count, p95: Count, p99: Count }, { title: 'Latency' }),
    ),
    cost_micros: Total,
  },
  { title: 'InsightFigures' },
);
export type InsightFigures = Static<typeof InsightFigures>;

export const RefusedParameter = Type.Object(
  {
    tool: Type.String(),
    parameter: Type.String({ description: 'A path such as `items[].count`' }),
    count: Count,
  },
  { title: 'RefusedParameter' },
);
export type RefusedParameter = Static<typeof RefusedParameter>;

const figures = {
  calls: InsightFigures,
  /** These two are left out where the figures are those of tools. */
  turns: Type.Optional(InsightFigures),
  model_calls: Type.Optional(InsightFigures),
  cost_micros: Total,
};

const GroupName = Type.Optional(Nullable(Type.String()));

export const InsightGroup = Type.Object(
  {
    tool: GroupName,
    agent: GroupName,
    model: GroupName,
    ...figures,
    refused_parameters: Type.Array(RefusedParameter, { description: 'The most frequent first' }),
  },
  { title: 'InsightGroup', description: 'It names what it is grouped by. Null stands for work without one' },
);
export type InsightGroup = Static<typeof InsightGroup>;

export const InsightPeriod = Type.Object({ start: Timestamp, ...figures }, { title: 'InsightPeriod' });
export type InsightPeriod = Static<typeof InsightPeriod>;

export const InsightInterval = Choice(['hour', 'day']);
export type InsightInterval = Static<typeof InsightInterval>;

export const InsightDimension = Choice(INSIGHT_DIMENSIONS, { default: 'tool' });
export type InsightDimension = Static<typeof InsightDimension>;

export const Insights = Type.Object(
  {
    /** The range that was read: the one asked for, widened to whole periods. */
    from: Timestamp,
    to: Timestamp,
    interval: InsightInterval,
    totals: InsightGroup,
    series: Type.Array(InsightPeriod, { description: 'Every period of the range, oldest first' }),
    data: Type.Array(InsightGroup, { description: 'The busiest first, unless `sort` is given' }),
    next_cursor: Nullable(Type.String()),
  },
  { title: 'Insights' },
);
export type Insights = Static<typeof Insights>;

export const InsightOrder = Choice(['count', 'failures', 'latency', 'cost'], {
  default: 'count',
  description: 'The figure by which groups are sorted, the highest first',
});
export type InsightOrder = Static<typeof InsightOrder>;

export const InsightsQuery = Closed({
  group_by: Type.Optional(InsightDimension),
  tool: Type.Optional(Name),
  status: Type.Optional(
    Choice(['succeeded', 'completed', 'failed', 'unknown', 'rejected', 'cancelled', 'dry_run']),
  ),
  ...workFilters,
  ...pageQuery,
  sort: Type.Optional(InsightOrder),
  sort_of: Type.Optional(
    Choice(['calls', 'turns', 'model_calls'], {
      description: 'Sort by this kind of work alone, and leave out the groups that have none of it',
    }),
  ),
});
export type InsightsQuery = Static<typeof InsightsQuery>;

export const GetInsights = defineOperation({
  id: 'insights.get',
  summary: 'Read the volume, failures, latency and cost of ended work; by default of the last 30 days',
  method: 'GET',
  path: '/v1/insights',
  owner: 'orchestrator',
  access: ['read'],
  query: InsightsQuery,
  response: Insights,
});
