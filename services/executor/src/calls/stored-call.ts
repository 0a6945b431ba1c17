import type {
  Attempt,
  Author,
  CallOrigin,
  CallStatus,
  EarlierWork,
  EffectiveTool,
  Failure,
  PendingApprovals,
  PendingConnections,
  Repair,
  Resolution,
  ResolvedOutcome,
  VariableScope,
  WorkContext,
} from '#contracts';
import type { Json, JsonObject } from '#json';

/** A call's `once` keys. All are digests, so they can outlive the call. */
export interface OnceClaim {
  keys: { digest: string; withinMs: number }[];
  /** The keys that it would have in the conversations that its own is a fork of. It meets them, but takes none. */
  inherited?: string[];
  /** Of its arguments and the variables that its target reads. */
  request: string;
  /** The calls that it retries, directly or not. It may take a key that one of them holds. */
  retries?: string[];
}

/** What was asked for. It never changes, and holds no secret. */
export interface CallSpec {
  /** As the model wrote it, so it may be any text. */
  toolName: string;
  /** Absent for a call that was refused before it had a tool. */
  tool?: EffectiveTool;
  /** The conversation did not allow it. */
  refused?: boolean;
  arguments: JsonObject;
  /** The visible arguments that the tool's defaults have filled. */
  defaultedNames?: string[];
  /** What was corrected in the model's call. A manual retry sends the same arguments, and so keeps them. */
  repairs?: Repair[];
  /** The files that its workflow node names in its own definition. */
  definedFiles?: string[];
  /** A standalone call whose arguments a model chose, at the MCP door. */
  isFromOutsideModel?: boolean;
  /** What placeholders inserted into the defaults. It counts against the limit for the request. */
  insertedBytes?: number;
  scope: VariableScope;
  /** `{system.now}`. It is fixed, so that every request under one Idempotency-Key is the same. */
  orderedAt: string;
  traceparent: string;
  idempotencyKey: string;
  /** Set when a conversation waits for the call. */
  turnId?: string;
  agent?: string;
  /** The one that its conversation was opened with, after a hand-off. */
  firstAgent?: string;
  /** The model that asked for it. */
  model?: string;
  /** The call that it makes again, by hand or in a resumed run. A call has at most one such retry. */
  retryOf?: string;
  /** Set where a resumed run calls a workflow again. */
  earlierWork?: EarlierWork;
  /** One of the calls that it retries, directly or not, ended `unknown`. */
  followsUnknown?: boolean;
  origin?: CallOrigin;
  /** Set for a live call with valid arguments to a tool with `once`. */
  once?: OnceClaim;
  /** The call that it repeats. A repeat is never sent. */
  repeatOf?: string;
  fingerprint?: string;
  /** Signed to make the callback URL's token, which is itself never stored. */
  callbackNonce?: string;
}

export interface Decision {
  approved: boolean;
  requestId: string;
  fingerprint?: string;
  /** Format 1 did not record it. */
  author?: Author;
  reason?: string;
}

interface ConnectionWait {
  connector: string;
  connectUrl?: string;
  startedAt: string;
  expiresAt: string;
}

/** The last attempt got a 401. */
export interface TokenRejection {
  /** The SHA-256 of each token that it was sent with, by connector. */
  digests: Record<string, string>;
  /** How the call fails if no token has changed. Absent where it goes on in any case. */
  outcome?: { error: Failure; output: Json };
}

export interface CallProgress {
  /** With the limits and prices of the moment when the call was accepted or approved. */
  context: WorkContext;
  attempts: Attempt[];
  output: Json;
  error?: Failure;
  /** With `invalid_arguments`: the paths at fault, in the words of the tool's schema. */
  refusedParameters?: string[];
  /** Billing is known to hold budget for it. */
  reserved?: boolean;
  /** Its usage entry has been written. */
  counted?: boolean;
  cancelRequested?: boolean;
  approvalExpiresAt?: string;
  decision?: Decision;
  decidedAt?: string;
  /** Set while it is `awaiting_connection`. */
  connectionWait?: ConnectionWait;
  /** When its wait for a person began, in milliseconds since 1970, and how long its earlier ones took. */
  waitingSince?: number;
  waitedMs?: number;
  /** When its last wait for a connection ended. */
  connectedAt?: string;
  /** Since when a failing refresh has held up its next attempt. */
  tokenUnavailableSince?: string;
  /** How long it has paused for refreshes before its next attempt. */
  refreshWaitMs?: number;
  tokenRejection?: TokenRejection;
  /** It has had its one further attempt for a 401, or is about to. */
  usedResend?: boolean;
  /** The request that brought a worker's latest result, so that its repeat is known. */
  answer?: { requestId: string; fingerprint?: string };
  /** Set once it waits for its callback. `traceparent` is what the endpoint was given. */
  callbackWait?: { expiresAt: string; traceparent?: string };
  /** The call was cancelled, so its callback is no longer awaited. */
  callbackAbandoned?: boolean;
  /** A hash of the callback that ended it. */
  callbackDigest?: string;
  /** The approvals that it waits for, other than its own. `CallReader` searches stored text for this name. */
  pendingApprovals?: PendingApprovals;
  /** Likewise, the calls that await a connection. */
  pendingConnections?: PendingConnections;
  /** It is a standalone call to a workflow, and holds the files that its input names. */
  holdsInputFiles?: boolean;
  /** How often in a row the orchestrator has answered with an error when asked about its workflow. */
  failedFollows?: number;
  /** It did not succeed, but had an effect. */
  tookEffect?: boolean;
  resolution?: Resolution & { requestId: string; fingerprint?: string; author?: Author };
  /** It repeats a call whose output has been erased, never came, or is another user's. */
  lacksOutput?: boolean;
  /** The secrets and tokens that it was sent with, encrypted by the registry, while its result may still echo them. */
  secretsSnapshot?: string;
}

export interface StoredCall {
  id: string;
  tenantId: string;
  conversationId?: string;
  status: CallStatus;
  /** 0 until the call is stored. A write succeeds only on the revision that it was computed from. */
  revision: number;
  /** The fencing token of the running attempt. */
  lease?: string;
  /** For a write only: how soon the call needs attention, by the database's clock. Absent: as before. */
  dueInMs?: number;
  /** The request that made it as a manual retry. */
  retryRequestId?: string;
  /** For its first write only: who made that request. */
  retriedBy?: Author;
  createdAt: Date;
  finishedAt?: Date;
  spec: CallSpec;
  progress: CallProgress;
}

/** All that is kept of a call that has been erased. */
export interface Tombstone {
  id: string;
  status: CallStatus;
  revision: number;
  resolvedAs?: ResolvedOutcome;
}

export function isErased(call: StoredCall | Tombstone): call is Tombstone {
  return !('spec' in call);
}

export function resolvedOutcomeOf(call: StoredCall | Tombstone): ResolvedOutcome | undefined {
  return isErased(call) ? call.resolvedAs : call.progress.resolution?.outcome;
}

/** Gives the call's next state, or nothing where it does not apply to this one. */
export type Transition = (call: StoredCall) => StoredCall | undefined;

export function userOf({ progress }: StoredCall): string | undefined {
  return progress.context.user;
}

/** It belongs to a suite's run, and must have no effect. */
export function isTestCall({ progress }: StoredCall): boolean {
  return progress.context.test !== undefined;
}

export function toolOf({ id, spec }: Pick<StoredCall, 'id' | 'spec'>): EffectiveTool {
  if (!spec.tool) throw new Error(`Call ${id} has no tool`);
  return spec.tool;
}
