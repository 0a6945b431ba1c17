import type { EffectiveTool, Outputs } from '#contracts';
import { isJsonObject, isLazy, type Json } from '#json';
import { withoutAttachedFiles } from '#mcp';
import type { Redactor } from '#placeholders';
import { checkValueAsync, describeProblems } from '#schema';
import type { AttemptResult } from '../calls/attempt-result';

/** Validates a result against `outputs.schema`, and redacts every secret in it. */
export async function checkedResult(
  result: AttemptResult,
  { outputs, target }: EffectiveTool,
  redact: Redactor,
): Promise<AttemptResult> {
  const isChecked = result.kind === 'succeeded' && outputs?.schema && !isLostFile(result.output);
  const checked = isChecked ? await againstSchema(result, outputs, target) : result;
  const output = await redact.jsonAsync(checked.output ?? null);
  if (checked.kind === 'succeeded') return { ...checked, output };
  return { ...checked, output, error: { ...checked.error, message: redact.text(checked.error.message) } };
}

/** The endpoint is not to blame for a file that could not be stored. */
function isLostFile(output: Json): boolean {
  return !isLazy(output) && isJsonObject(output) && Object.keys(output).join() === 'file_not_stored';
}

async function againstSchema(
  result: AttemptResult,
  { schema = {}, hidden }: Outputs,
  target: EffectiveTool['target'],
): Promise<AttemptResult> {
  const { output = null } = result;
  // An MCP server's schema knows nothing of the files beside its result. A worker may be a bridge to one.
  const isFromMcp = target?.type === 'mcp' || target?.type === 'worker';
  const problems = await checkValueAsync(schema, isFromMcp ? withoutAttachedFiles(output) : output);
  if (problems.length === 0) return result;
  // A model reads the message, and a problem may name what is hidden from it.
  const details = hidden?.length ? '.' : `: ${describeProblems(problems)}`;
  const message = `The endpoint accepted the call, but its reply does not match outputs.schema${details}`;
  return { ...result, kind: 'refused', error: { code: 'invalid_output', message } };
}
