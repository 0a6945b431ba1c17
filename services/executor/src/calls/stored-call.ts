import type {
  Attempt,
  CallStatus,
  EffectiveTool,
  Failure,
  PendingApprovals,
  VariableScope,
  WorkContext,
} from '#contracts';
import type { Json, JsonObject } from '#json';

/** What was asked for. It never changes, and holds no secret. */
export interface CallSpec {
  /** As the model wrote it, so it may be any text. */
  toolName: string;
  /** Absent for a call that was refused before it had a tool. */
  tool?: EffectiveTool;
  /** The conversation did not allow it. */
  refused?: boolean;
  arguments: JsonObject;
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
  retryOf?: string;
  /** One of the calls that it retries, directly or not, ended `unknown`. */
  followsUnknown?: boolean;
  fingerprint?: string;
  /** Signed to make the callback URL's token, which is itself never stored. */
  callbackNonce?: string;
}

export interface Decision {
  approved: boolean;
  requestId: string;
  fingerprint?: string;
}

export interface CallProgress {
  /** With the limits and prices of the moment when the call was accepted or approved. */
  context: WorkContext;
  attempts: Attempt[];
  output: Json;
  error?: Failure;
  /** Billing is known to hold budget for it. */
  reserved?: boolean;
  /** Its usage entry has been written. */
  counted?: boolean;
  cancelRequested?: boolean;
  approvalExpiresAt?: string;
  decision?: Decision;
  decidedAt?: string;
  /** The request that brought a worker's latest result, so that its repeat is known. */
  answer?: { requestId: string; fingerprint?: string };
  /** Set once it waits for its callback. `traceparent` is what the endpoint was given. */
  callbackWait?: { expiresAt: string; traceparent?: string };
  /** The call was cancelled, so its callback is no longer awaited. */
  callbackAbandoned?: boolean;
  /** A hash of the callback that ended it. */
  callbackDigest?: string;
  /** The calls inside its workflow that await approval. `CallReader` searches stored text for this name. */
  pendingApprovals?: PendingApprovals;
  /** How often in a row the orchestrator has answered with an error when asked about its workflow. */
  failedFollows?: number;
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
  createdAt: Date;
  finishedAt?: Date;
  spec: CallSpec;
  progress: CallProgress;
}

/** Gives the call's next state, or nothing where it does not apply to this one. */
export type Transition = (call: StoredCall) => StoredCall | undefined;

export function toolOf({ id, spec }: Pick<StoredCall, 'id' | 'spec'>): EffectiveTool {
  if (!spec.tool) throw new Error(`Call ${id} has no tool`);
  return spec.tool;
}
