import { type Static, Type } from '@sinclair/typebox';
import { InsightDimension, InsightFigures, InsightInterval, RefusedParameter } from '../api/insights';
import { defineRequest } from '../messaging';
import { Id } from '../shapes';

const label = Type.Optional(Type.String());

/** Which ended work is summed up, and how it is grouped. */
export const InsightSelection = Type.Object({
  tenant_id: Id,
  periods: Type.Object({ interval: InsightInterval, from: Type.Integer(), to: Type.Integer() }),
  group_by: InsightDimension,
  /** What the work must have. An empty text asks for work without one. */
  labels: Type.Object({ tool: label, agent: label, model: label, status: label, error_code: label }),
  include_tests: Type.Boolean(),
});
export type InsightSelection = Static<typeof InsightSelection>;

const group = { figures: InsightFigures, refused_parameters: Type.Array(RefusedParameter) };

/** The figures of one kind of work: calls, turns or requests to models. */
export const WorkSummary = Type.Object({
  totals: Type.Object(group),
  /** One for each period. */
  series: Type.Array(InsightFigures),
  /** Work without a tool, agent or model is under the empty name. */
  groups: Type.Array(Type.Object({ name: Type.String(), ...group })),
});
export type WorkSummary = Static<typeof WorkSummary>;

export const SummarizeCalls = defineRequest('executor', 'calls.summarize', InsightSelection, WorkSummary);
