import { Type } from '@sinclair/typebox';
import { SuiteRunSummary } from '../api/suite-runs';
import { CaseResult, Suite, SuiteCase, SuiteInput } from '../api/suites';
import { TestContext } from '../caller';
import { defineBroadcast, defineEvent, defineRequest } from '../messaging';
import { AnyObject, Id, Name, Timestamp } from '../shapes';

/** Numbers start again after a deletion, so the time is a part of what tells versions apart. */
const VersionIdentity = Type.Object({ name: Name, version: Type.Integer(), created_at: Timestamp });

/** The newest version, or else `definition` with the checks of a save. Fails with `not_found` or `invalid_request`. */
export const ResolveSuite = defineRequest(
  'registry',
  'suites.resolve',
  Type.Object({ tenant_id: Id, name: Name, definition: Type.Optional(SuiteInput) }),
  Type.Object({
    agent: Suite.properties.agent,
    cases: Suite.properties.cases,
    saved: Type.Optional(VersionIdentity),
  }),
);

/** A conversation as a case, with no hidden value. It must have been opened with `agent`. */
export const RecordCase = defineRequest(
  'orchestrator',
  'suites.record_case',
  Type.Object({ tenant_id: Id, conversation_id: Id, agent: Name }),
  Type.Object({ case: SuiteCase, opened_at: Timestamp }),
  { timeoutMs: 60_000 },
);

/** The last run of this suite on this agent, with the agent's own model. It may still be running. */
export const FindLastSuiteRun = defineRequest(
  'orchestrator',
  'suite_runs.find_last',
  Type.Object({ tenant_id: Id, suite: VersionIdentity, agent: VersionIdentity }),
  Type.Object({ run: Type.Optional(SuiteRunSummary) }),
);

/**
 * What a test's case says of a call that passed validation. Asking again for a call gives the same. Fails with
 * `not_found` once the trial has ended.
 */
export const AnswerTestCall = defineRequest(
  'orchestrator',
  'suite_runs.answer_call',
  Type.Object({
    tenant_id: Id,
    test: TestContext,
    conversation_id: Type.Optional(Id),
    call_id: Id,
    tool: Type.String(),
    arguments: AnyObject,
    needs_approval: Type.Boolean(),
    /** A case fails on an unlisted repeat of a call that is not. */
    idempotent: Type.Boolean(),
  }),
  Type.Object({ approved: Type.Boolean(), result: Type.Optional(CaseResult) }),
);

/** The error code of a test's call that has neither a result in its case nor a mock. */
export const NO_TEST_RESULT = 'no_test_result';

/** A trial has been started, or one of its conversations has gone idle. */
export const TrialChanged = defineEvent(
  'orchestrator',
  'trial.changed',
  Type.Object({ tenant_id: Id, trial_id: Id }),
);

/** A suite's run has ended, and can be read. The key is its id. */
export const SuiteRunEnded = defineBroadcast('suite_run', Type.Object({}));
