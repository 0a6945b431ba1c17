import { type Static, Type } from '@sinclair/typebox';
import type { JsonObject } from '#json';
import { Author } from '../caller';
import { AnyJson, AnyObject, Choice, Id, Nullable, Timestamp, UserId } from '../shapes';

const OPEN_STATUSES = ['queued', 'awaiting_approval', 'awaiting_connection', 'running'] as const;
const FINAL_STATUSES = ['succeeded', 'failed', 'unknown', 'rejected', 'cancelled', 'dry_run'] as const;

export const CALL_STATUSES = [...OPEN_STATUSES, ...FINAL_STATUSES] as const;
export const CallStatus = Choice(CALL_STATUSES);
export type CallStatus = Static<typeof CallStatus>;

export function hasCallEnded(status: CallStatus): boolean {
  return (FINAL_STATUSES as readonly string[]).includes(status);
}

/** Only a person can make it go on, by approving it or by connecting an account. */
export function awaitsPerson(status: CallStatus): boolean {
  return status === 'awaiting_approval' || status === 'awaiting_connection';
}

/** Why a call or a turn did not succeed. docs/errors.md lists the codes. */
export const Failure = Type.Object({ code: Type.String(), message: Type.String() }, { title: 'Failure' });
export type Failure = Static<typeof Failure>;

/** Stands in an output for a file that the call gave and that is lost. */
export function fileNotStored(
  { media_type, name }: { media_type: string; name?: string },
  { code, message }: Failure,
): JsonObject {
  const explained = `The call was made, and is not to be repeated. Its file could not be stored: ${message}`;
  return { file_not_stored: { media_type, ...(name !== undefined && { name }), code, message: explained } };
}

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

export const Decision = Type.Object(
  { approved: Type.Boolean(), at: Timestamp, ...Author.properties, reason: Type.Optional(Type.String()) },
  { title: 'Decision', description: 'Who approved or rejected a call' },
);
export type Decision = Static<typeof Decision>;

/** Stands in `refused_parameters` for a name that the tool does not declare, which may be any text. */
export const UNKNOWN_PARAMETER = '(unknown)';

const callFields = {
  id: Id,
  conversation_id: Type.Optional(Id),
  turn_id: Type.Optional(Id),
  user: Type.Optional(UserId),
  agent: Type.Optional(Type.String()),
  model: Type.Optional(Type.String({ description: 'The model that asked for it' })),
  suite_run_id: Type.Optional(Id),
  tool: Type.String(),
  tool_version: Nullable(Type.Integer({ description: 'Null for a tool that is not saved' })),
  status: CallStatus,
  arguments: AnyObject,
  repairs: Type.Optional(Type.Array(Repair)),
  refused_parameters: Type.Optional(
    Type.Array(Type.String(), {
      description:
        'With `invalid_arguments`: paths such as `items[].count`, or `(unknown)` for one that the tool does not declare',
    }),
  ),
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
  decision: Type.Optional(Decision),
  connector: Type.Optional(Type.String({ description: 'What its user must connect, while it awaits that' })),
  connect_url: Type.Optional(
    Type.String({ description: "Where they do so. Only keys with `run` and the browser's token see it" }),
  ),
  connection_expires_at: Type.Optional(Timestamp),
  callback_expires_at: Type.Optional(Timestamp),
  trace_id: Type.String(),
  created_at: Timestamp,
  finished_at: Type.Optional(Timestamp),
};

const NestedCall = Type.Object(callFields, { title: 'NestedCall' });

export const PendingApprovals = Type.Array(NestedCall, {
  description: 'The approvals that it waits for: inside its workflow, or of the call that it repeats',
});
export type PendingApprovals = Static<typeof PendingApprovals>;

export const PendingConnections = Type.Array(NestedCall, {
  description: 'The calls that await a connection: inside its workflow, or the one that it repeats',
});
export type PendingConnections = Static<typeof PendingConnections>;

export const Call = Type.Object(
  {
    ...callFields,
    pending_approvals: Type.Optional(PendingApprovals),
    pending_connections: Type.Optional(PendingConnections),
    /** The retry that was made from it, by hand or by a resumed run. Only reading and listing calls give this. */
    retried_as: Type.Optional(Id),
  },
  { title: 'Call' },
);
export type Call = Static<typeof Call>;

/** The calls that somebody must approve or reject before this one can go on. */
export function pendingApprovalsOf(call: Call): PendingApprovals {
  return call.status === 'awaiting_approval' ? [call] : (call.pending_approvals ?? []);
}

/** The calls whose user must connect an account before this one can go on. */
export function pendingConnectionsOf(call: Call): PendingConnections {
  return call.status === 'awaiting_connection' ? [call] : (call.pending_connections ?? []);
}

/** It waits for a person, itself or through another call. */
export function isWaitingForPerson(call: Call): boolean {
  return pendingApprovalsOf(call).length > 0 || pendingConnectionsOf(call).length > 0;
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
