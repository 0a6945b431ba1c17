import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../limits';
import { defineOperation } from '../operation';
import { AnyJson, ById, Choice, Closed, Count, Id, ModelName, Name, Nullable } from '../shapes';
import { Page, pageQuery, Timestamp } from '../shapes';
import { Version } from './definition-operations';
import { SuiteInput } from './suites';
import { TurnUsage } from './turns';

export const CaseStatus = Choice(['queued', 'running', 'passed', 'failed', 'error', 'cancelled']);
export type CaseStatus = Static<typeof CaseStatus>;

const TurnNumber = Type.Optional(Type.Integer({ description: 'From 1. Absent for a whole conversation' }));

export const CaseDifference = Type.Object(
  {
    turn: TurnNumber,
    check: Choice(['calls', 'never', 'state', 'output_contains', 'judge', 'results', 'turn']),
    /** For `calls`: which of the expected ones differed, from 1. */
    step: Type.Optional(Type.Integer()),
    reason: Type.String(),
    expected: AnyJson,
    actual: AnyJson,
  },
  { title: 'CaseDifference' },
);
export type CaseDifference = Static<typeof CaseDifference>;

export const Verdict = Type.Object(
  { turn: TurnNumber, model: Type.String(), passed: Type.Boolean(), reason: Type.String() },
  { title: 'Verdict', description: "A model's opinion" },
);
export type Verdict = Static<typeof Verdict>;

export const CaseTrial = Type.Object(
  { status: CaseStatus, conversation_id: Nullable(Id) },
  { title: 'CaseTrial', description: 'One of the repeats of a case' },
);
export type CaseTrial = Static<typeof CaseTrial>;

export const CaseOutcome = Type.Object(
  {
    name: Type.String(),
    status: CaseStatus,
    pass_rate: Type.Number({ description: 'The share of its ended trials that passed, from 0 to 1' }),
    /** These four are of its first trial that failed, or else that had an error, or else of its first. */
    reasons: Type.Array(Type.String()),
    differences: Type.Array(CaseDifference),
    verdicts: Type.Array(Verdict),
    conversation_id: Nullable(Id),
    trials: Type.Array(CaseTrial),
  },
  { title: 'CaseOutcome' },
);
export type CaseOutcome = Static<typeof CaseOutcome>;

export const SuiteRunStatus = Choice(['running', 'passed', 'failed', 'error', 'cancelled']);
export type SuiteRunStatus = Static<typeof SuiteRunStatus>;

const summaryFields = {
  id: Id,
  status: SuiteRunStatus,
  suite: Type.String(),
  suite_version: Nullable(Type.Integer({ description: 'Null for a suite that came with the request' })),
  agent: Type.String(),
  agent_version: Type.Integer(),
  model: Type.Optional(Type.String({ description: "Set where it stood in for the agent's own" })),
  repeats: Type.Integer(),
  /** These three count cases. */
  passed: Count,
  failed: Count,
  errors: Count,
  progress: Type.Object({ done: Count, total: Count }, { title: 'TrialProgress' }),
  usage: TurnUsage,
  created_at: Timestamp,
  finished_at: Type.Optional(Timestamp),
};

export const SuiteRunSummary = Type.Object(summaryFields, { title: 'SuiteRunSummary' });
export type SuiteRunSummary = Static<typeof SuiteRunSummary>;

export const SuiteRun = Type.Object(
  { ...summaryFields, cases: Type.Array(CaseOutcome) },
  { title: 'SuiteRun' },
);
export type SuiteRun = Static<typeof SuiteRun>;

const oneRun = { owner: 'orchestrator', response: SuiteRun } as const;

export const CreateSuiteRun = defineOperation({
  ...oneRun,
  id: 'suite_runs.create',
  summary: "Run a suite's cases. Only models are really asked",
  method: 'POST',
  path: '/v1/suite-runs',
  access: ['define', 'run'],
  repeatable: true,
  body: Closed({
    suite: Name,
    /** Run in place of the saved suite. It needs `define`, and such a run lets nothing be published. */
    definition: Type.Optional(SuiteInput),
    agent_version: Type.Optional(Version),
    model: Type.Optional(ModelName),
    repeats: Type.Optional(Type.Integer({ minimum: 1, maximum: LIMITS.repeatsPerCase, default: 1 })),
    wait: Type.Optional(Type.Boolean({ default: true })),
  }),
  statuses: [200, 202],
});

export const GetSuiteRun = defineOperation({
  ...oneRun,
  id: 'suite_runs.get',
  summary: "Read a suite's run, with its progress",
  method: 'GET',
  path: '/v1/suite-runs/{id}',
  access: ['define', 'read'],
  params: ById,
});

export const ListSuiteRuns = defineOperation({
  id: 'suite_runs.list',
  summary: "List suites' runs without their cases, newest first",
  method: 'GET',
  path: '/v1/suite-runs',
  owner: 'orchestrator',
  access: ['define', 'read'],
  query: Closed({
    ...pageQuery,
    suite: Type.Optional(Name),
    agent: Type.Optional(Name),
    agent_version: Type.Optional(Version),
  }),
  response: Page(SuiteRunSummary),
});

export const CancelSuiteRun = defineOperation({
  ...oneRun,
  id: 'suite_runs.cancel',
  summary: "Stop a suite's run. One that has ended stays as it is",
  method: 'POST',
  path: '/v1/suite-runs/{id}/cancel',
  access: ['define', 'run'],
  params: ById,
});
