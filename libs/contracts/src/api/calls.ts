import { type Static, Type } from '@sinclair/typebox';
import { AnyJson, AnyObject, Choice, Id, Nullable, Timestamp } from '../shapes';

const OPEN_STATUSES = ['queued', 'awaiting_approval', 'running'] as const;
const FINAL_STATUSES = ['succeeded', 'failed', 'unknown', 'rejected', 'cancelled', 'dry_run'] as const;

export const CALL_STATUSES = [...OPEN_STATUSES, ...FINAL_STATUSES] as const;
export const CallStatus = Choice(CALL_STATUSES);
export type CallStatus = Static<typeof CallStatus>;

export function hasCallEnded(status: CallStatus): boolean {
  return (FINAL_STATUSES as readonly string[]).includes(status);
}

/** Why a call or a turn did not succeed. docs/errors.md lists the codes. */
export const Failure = Type.Object({ code: Type.String(), message: Type.String() }, { title: 'Failure' });
export type Failure = Static<typeof Failure>;

export const Attempt = Type.Object(
  {
    number: Type.Integer(),
    started_at: Timestamp,
    finished_at: Type.Optional(Timestamp),
    outcome: Type.Optional(Choice(['succeeded', 'failed', 'unknown'])),
    http_status: Type.Optional(Type.Integer()),
    error: Type.Optional(Failure),
  },
  { title: 'Attempt' },
);
export type Attempt = Static<typeof Attempt>;

export const ResolvedOutcome = Choice(['succeeded', 'failed']);
export type ResolvedOutcome = Static<typeof ResolvedOutcome>;

export const Resolution = Type.Object(
  { outcome: ResolvedOutcome, note: Type.Optional(Type.String()), at: Timestamp },
  { title: 'Resolution', description: 'What a person found out about an unknown or failed call' },
);
export type Resolution = Static<typeof Resolution>;

export const Repair = Type.Object(
  {
    path: Type.String({
      description: 'In the arguments, such as `items[0].count`. Empty for the whole call',
    }),
    message: Type.String(),
  },
  { title: 'Repair', description: 'A slip of the model that was corrected' },
);
export type Repair = Static<typeof Repair>;

const callFields = {
  id: Id,
  conversation_id: Type.Optional(Id),
  turn_id: Type.Optional(Id),
  tool: Type.String(),
  tool_version: Nullable(Type.Integer({ description: 'Null for a tool that is not saved' })),
  status: CallStatus,
  arguments: AnyObject,
  repairs: Type.Optional(Type.Array(Repair)),
  /** What the endpoint answered: the result, or an error's body. Null until then. */
  output: AnyJson,
  output_omitted: Type.Optional(
    Type.Boolean({
      description: 'The turn that lists this call had no room for its output. Read the call',
    }),
  ),
  text: Type.Optional(Type.String({ description: 'The direct or template result' })),
  error: Type.Optional(Failure),
  attempts: Type.Array(Attempt),
  retry_of: Type.Optional(Id),
  repeat_of: Type.Optional(
    Type.String({
      pattern: Id.pattern,
      description: 'The earlier call that it repeats. It sent nothing itself',
    }),
  ),
  resolution: Type.Optional(Resolution),
  took_effect: Type.Optional(
    Type.Boolean({ description: 'It did not succeed, but it had an effect, such as a node of its workflow' }),
  ),
  approval_expires_at: Type.Optional(Timestamp),
  callback_expires_at: Type.Optional(Timestamp),
  trace_id: Type.String(),
  created_at: Timestamp,
  finished_at: Type.Optional(Timestamp),
};

export const PendingApprovals = Type.Array(Type.Object(callFields, { title: 'NestedCall' }), {
  description: 'The approvals that it waits for: inside its workflow, or of the call that it repeats',
});
export type PendingApprovals = Static<typeof PendingApprovals>;

export const Call = Type.Object(
  {
    ...callFields,
    pending_approvals: Type.Optional(PendingApprovals),
    /** The retry by hand that was made from it. Only reading and listing calls give this. */
    retried_as: Type.Optional(Id),
  },
  { title: 'Call' },
);
export type Call = Static<typeof Call>;

/** The calls that somebody must approve or reject before this one can go on. */
export function pendingApprovalsOf(call: Call): PendingApprovals {
  return call.status === 'awaiting_approval' ? [call] : (call.pending_approvals ?? []);
}

/** For a call that has ended: making it again could repeat an effect. */
export function mayHaveTakenEffect({
  status,
  took_effect,
  resolution,
}: Pick<Call, 'status' | 'took_effect' | 'resolution'>): boolean {
  if (resolution) return resolution.outcome === 'succeeded';
  return status === 'succeeded' || status === 'unknown' || took_effect === true;
}

/** Whether a person can retry or resolve it. */
export function isUnsuccessful(status: CallStatus): boolean {
  return status === 'failed' || status === 'unknown';
}
