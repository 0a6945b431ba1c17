import { Type } from '@sinclair/typebox';
import { invalidField } from '../errors';
import { ModelName, Name } from '../shapes';
import { timeRangeQuery } from './time-range';

export const INSIGHT_DIMENSIONS = ['tool', 'agent', 'model'] as const;
type Dimension = (typeof INSIGHT_DIMENSIONS)[number];

export const endedQuery = {
  ended: Type.Optional(Type.Boolean({ description: 'Only work that has ended, or only work that has not' })),
};

export const includeTestsQuery = {
  include_tests: Type.Optional(
    Type.Boolean({ default: false, description: "Include the work of suites' runs" }),
  ),
};

/** What the lists of calls and turns share with insights, so that a figure leads to the work behind it. */
export const workFilters = {
  agent: Type.Optional(Name),
  model: Type.Optional(ModelName),
  without: Type.Optional(
    Type.String({
      pattern: '^(tool|agent|model)(,(tool|agent|model)){0,2}$',
      description: 'what the work lacks: tool, agent or model, or several with commas between',
    }),
  ),
  error_code: Type.Optional(
    Type.String({ pattern: '^[a-z0-9_]{1,64}$', description: 'a code such as timeout' }),
  ),
  ...timeRangeQuery,
  ...includeTestsQuery,
};

/** The tool, agent and model that a query asks for. Null asks for work without one. */
export function namesAskedBy(
  query: Partial<Record<Dimension | 'without', string>>,
): Partial<Record<Dimension, string | null>> {
  const lacking = query.without?.split(',') ?? [];
  const nameOf = (dimension: Dimension): string | null | undefined => {
    if (!lacking.includes(dimension)) return query[dimension];
    if (query[dimension] === undefined) return null;
    throw invalidField('without', `cannot name ${dimension}, as the query asks for one.`);
  };
  return { tool: nameOf('tool'), agent: nameOf('agent'), model: nameOf('model') };
}
