import { type Static, Type } from '@sinclair/typebox';
import { Failure, PendingApprovals, PendingConnections } from '../api/calls';
import { RunStatus } from '../api/workflow-runs';
import { WorkContext } from '../caller';
import { defineEvent, defineRequest } from '../messaging';
import { AnyJson, AnyObject, Id, Timestamp } from '../shapes';
import { CallOrigin, VariableScope } from './call-messages';
import { Speaker } from './registry-messages';

/** How the work behind a call stands. It holds nothing that is hidden from models. */
export const NestedReport = Type.Object({
  status: RunStatus,
  output: AnyJson,
  error: Type.Optional(Failure),
  pending_approvals: Type.Optional(PendingApprovals),
  pending_connections: Type.Optional(PendingConnections),
  /** It did not succeed, but one of its calls did. */
  took_effect: Type.Optional(Type.Boolean()),
  /** It only waits for this time. */
  wait_until: Type.Optional(Timestamp),
});
export type NestedReport = Static<typeof NestedReport>;

/** The calls that ran the same workflow before. The last run that one of them started is resumed. */
export const EarlierWork = Type.Object({
  /** Newest first. */
  call_ids: Type.Array(Id),
  /** The workflow must then not start afresh. */
  may_have_effect: Type.Boolean(),
});
export type EarlierWork = Static<typeof EarlierWork>;

/** Starts the workflow, agent or model behind a call unless it has started, and says how it stands. */
export const FollowNested = defineRequest(
  'orchestrator',
  'nested.follow',
  Type.Object({
    context: WorkContext,
    call_id: Id,
    idempotency_key: Id,
    workflow: Type.String(),
    speaker: Type.Optional(Speaker),
    input: AnyObject,
    scope: VariableScope,
    origin: Type.Optional(CallOrigin),
    resumes: Type.Optional(EarlierWork),
    cancel: Type.Boolean(),
  }),
  NestedReport,
);

/** The work behind a call has ended, or has begun or ceased to wait for a person. */
export const NestedChanged = defineEvent(
  'executor',
  'nested.changed',
  Type.Object({ tenant_id: Id, call_id: Id }),
);
