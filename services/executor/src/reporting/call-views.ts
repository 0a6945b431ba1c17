import { type Call, type CallRecord, type EffectiveTool, type Inputs, PUBLIC_KEYWORD } from '#contracts';
import { isJsonObject, type Json, jsonEquals, type JsonObject, ownValue } from '#json';
import { traceIdOf } from '#telemetry';
import { credentialRedactor } from '#visibility';
import { markedScopeOf, restrictedScopeOf } from '../calls/restricted-scope';
import { type CallProgress, type CallSpec, type StoredCall, userOf } from '../calls/stored-call';

export function shownArguments(spec: CallSpec): JsonObject {
  return withoutCredentials(spec.arguments, spec);
}

/** Masking a public value such as `format=json` would take that word out of every reply. */
function inputsToMask({ inputs, parameters }: EffectiveTool): Inputs | undefined {
  const isConstant = ([name, input]: [string, Inputs[string]]): boolean => {
    const { properties } = parameters;
    const schema = isJsonObject(properties) ? ownValue(properties, name) : undefined;
    return isJsonObject(schema) && schema[PUBLIC_KEYWORD] === true && jsonEquals(schema.const, input.default);
  };
  return inputs && Object.fromEntries(Object.entries(inputs).filter((entry) => !isConstant(entry)));
}

function withoutCredentials<T extends Json>(value: T, spec: CallSpec): T {
  const scope = markedScopeOf(spec);
  return scope.credentials ? (credentialRedactor(scope.variables, scope).json(value) as T) : value;
}

function decisionOf({ decision, decidedAt }: CallProgress): Call['decision'] {
  if (!decision?.author || !decidedAt) return undefined;
  return { approved: decision.approved, at: decidedAt, ...decision.author, reason: decision.reason };
}

export function toCall(call: StoredCall): Call {
  const { spec, progress, status } = call;
  const { resolution, connectionWait } = progress;
  return {
    id: call.id,
    conversation_id: call.conversationId,
    turn_id: spec.turnId,
    user: userOf(call),
    agent: spec.agent,
    model: spec.model,
    suite_run_id: progress.context.test?.run_id,
    tool: spec.toolName,
    tool_version: spec.tool?.version ?? null,
    status,
    arguments: shownArguments(spec),
    repairs: spec.repairs && withoutCredentials(spec.repairs, spec),
    refused_parameters: progress.refusedParameters,
    output: progress.output,
    error: progress.error,
    attempts: progress.attempts,
    retry_of: spec.retryOf,
    repeat_of: spec.repeatOf,
    resolution: resolution && { outcome: resolution.outcome, note: resolution.note, at: resolution.at },
    took_effect: progress.tookEffect,
    pending_approvals: progress.pendingApprovals,
    pending_connections: progress.pendingConnections,
    approval_expires_at: status === 'awaiting_approval' ? progress.approvalExpiresAt : undefined,
    decision: decisionOf(progress),
    connector: connectionWait?.connector,
    connect_url: connectionWait?.connectUrl,
    connection_expires_at: connectionWait?.expiresAt,
    callback_expires_at: status === 'running' ? progress.callbackWait?.expiresAt : undefined,
    trace_id: traceIdOf(spec.traceparent),
    created_at: call.createdAt.toISOString(),
    finished_at: call.finishedAt?.toISOString(),
  };
}

export function toRecord(call: StoredCall): CallRecord {
  const { tool } = call.spec;
  return {
    tenant_id: call.tenantId,
    revision: call.revision,
    call: toCall(call),
    inputs: tool && inputsToMask(tool),
    outputs: tool?.outputs,
    result: tool?.result,
    scope: restrictedScopeOf(call.spec),
    lacks_output: call.progress.lacksOutput,
  };
}
