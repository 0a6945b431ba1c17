import type { Call, CallRecord } from '#contracts';
import { traceIdOf } from '#telemetry';
import type { StoredCall } from '../calls/stored-call';

function toCall(call: StoredCall): Call {
  const { spec, progress, status } = call;
  return {
    id: call.id,
    conversation_id: call.conversationId,
    turn_id: spec.turnId,
    tool: spec.toolName,
    tool_version: spec.tool?.version ?? null,
    status,
    arguments: spec.arguments,
    output: progress.output,
    error: progress.error,
    attempts: progress.attempts,
    retry_of: spec.retryOf,
    pending_approvals: progress.pendingApprovals,
    approval_expires_at: status === 'awaiting_approval' ? progress.approvalExpiresAt : undefined,
    callback_expires_at: status === 'running' ? progress.callbackWait?.expiresAt : undefined,
    trace_id: traceIdOf(spec.traceparent),
    created_at: call.createdAt.toISOString(),
    finished_at: call.finishedAt?.toISOString(),
  };
}

export function toRecord(call: StoredCall): CallRecord {
  const { tool, scope } = call.spec;
  return {
    tenant_id: call.tenantId,
    revision: call.revision,
    call: toCall(call),
    inputs: tool?.inputs,
    outputs: tool?.outputs,
    result: tool?.result,
    scope,
  };
}
