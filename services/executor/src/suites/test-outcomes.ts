import { type CaseError, type CaseResult, NO_TEST_RESULT } from '#contracts';
import type { Json, JsonObject } from '#json';
import { fillStrictJson, redactor, secretNamesIn } from '#placeholders';
import { credentialsIn } from '#visibility';
import { CallInsertBudget, redactedSecrets, redactedTokens, scopeOf } from '../admission/final-arguments';
import type { AttemptResult } from '../calls/attempt-result';
import { markedScopeOf } from '../calls/restricted-scope';
import { type StoredCall, toolOf } from '../calls/stored-call';
import { end } from '../calls/transitions';
import { checkedResult } from '../running/checked-result';
import { computationOf } from '../targets/builtin/builtin';

const DEFAULT_ERROR_CODE = 'tool_error';

export function endWithCaseResult(
  call: StoredCall,
  { output = null, error }: CaseResult,
): Promise<StoredCall> {
  if (error === undefined) return endAsIfAnswered(call, { kind: 'succeeded', output });
  const fault: CaseError = typeof error === 'string' ? { message: error } : error;
  return endAsIfAnswered(call, {
    kind: fault.status === 'unknown' ? 'unknown' : 'refused',
    error: { code: fault.code ?? DEFAULT_ERROR_CODE, message: fault.message },
    output: fault.body,
  });
}

/** Throws where a built-in refuses its arguments or lacks a variable. */
export async function endWithoutCaseResult(call: StoredCall): Promise<StoredCall> {
  const { name, mock } = toolOf(call);
  if (mock) return end(call, 'succeeded', undefined, mock.output);
  const output = computedOutput(call);
  if (output !== undefined) return endAsIfAnswered(call, { kind: 'succeeded', output });
  const message = `The case has no result for this call to "${name}", and the tool has no mock.output.`;
  return end(call, 'failed', { code: NO_TEST_RESULT, message });
}

/** Gives nothing unless the tool is a built-in that reaches nothing. */
function computedOutput(call: StoredCall): Json | undefined {
  const tool = toolOf(call);
  const { target } = tool;
  const compute = target?.type === 'builtin' && computationOf(target);
  if (!compute) return undefined;
  const { arguments: input, insertedBytes } = call.spec;
  const { time_zone: timeZone, now } = call.spec.scope.system;
  const secrets = redactedSecrets(secretNamesIn(target));
  const scope = { input, secrets, ...redactedTokens(tool), ...scopeOf(call.spec) };
  const config = fillStrictJson(target.config ?? {}, scope, new CallInsertBudget(insertedBytes));
  return compute(config as JsonObject, { input, timeZone, now });
}

/** The result is checked and redacted as a target's is, but no attempt is recorded, because none was made. */
async function endAsIfAnswered(call: StoredCall, given: AttemptResult): Promise<StoredCall> {
  const redact = redactor(credentialsIn(call.spec.scope.variables, markedScopeOf(call.spec)));
  const result = await checkedResult(given, toolOf(call), redact);
  if (result.kind === 'succeeded') return end(call, 'succeeded', undefined, result.output);
  return end(call, result.kind === 'unknown' ? 'unknown' : 'failed', result.error, result.output);
}
