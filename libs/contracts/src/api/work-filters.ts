import { Type } from '@sinclair/typebox';
import { ModelName, Name } from '../shapes';
import { timeRangeQuery } from './time-range';

export const includeTestsQuery = {
  include_tests: Type.Optional(
    Type.Boolean({ default: false, description: "Include the work of suites' runs" }),
  ),
};

/** What the lists of calls and turns share with insights, so that a figure leads to the work behind it. */
export const workFilters = {
  agent: Type.Optional(Name),
  model: Type.Optional(ModelName),
  error_code: Type.Optional(
    Type.String({ pattern: '^[a-z0-9_]{1,64}$', description: 'a code such as timeout' }),
  ),
  ...timeRangeQuery,
  ...includeTestsQuery,
};
