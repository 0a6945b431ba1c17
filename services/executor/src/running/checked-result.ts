import type { EffectiveTool, Outputs } from '#contracts';
import type { Redactor } from '#placeholders';
import { checkValueAsync, describeProblems } from '#schema';
import type { AttemptResult } from '../calls/attempt-result';

/** Validates a result against `outputs.schema`, and redacts every secret in it. */
export async function checkedResult(
  result: AttemptResult,
  { outputs }: EffectiveTool,
  redact: Redactor,
): Promise<AttemptResult> {
  const checked =
    result.kind === 'succeeded' && outputs?.schema ? await againstSchema(result, outputs) : result;
  const output = await redact.jsonAsync(checked.output ?? null);
  if (checked.kind === 'succeeded') return { ...checked, output };
  return { ...checked, output, error: { ...checked.error, message: redact.text(checked.error.message) } };
}

async function againstSchema(
  result: AttemptResult,
  { schema = {}, hidden }: Outputs,
): Promise<AttemptResult> {
  const problems = await checkValueAsync(schema, result.output ?? null);
  if (problems.length === 0) return result;
  // A model reads the message, and a problem may name what is hidden from it.
  const details = hidden?.length ? '.' : `: ${describeProblems(problems)}`;
  const message = `The endpoint accepted the call, but its reply does not match outputs.schema${details}`;
  return { ...result, kind: 'refused', error: { code: 'invalid_output', message } };
}
