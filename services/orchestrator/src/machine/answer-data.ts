import { hasCode } from '#contracts';
import { type Json, JsonError, type JsonObject, parseJsonAsync } from '#json';
import { checkValueAsync, describeProblems, withoutFence } from '#schema';
import { textOfParts } from '../messages/message';
import type { ModelReply } from '../providers';

/** The JSON of an answer that fits the schema, or else what the model must correct. */
export async function readAnswerData(
  { parts, endedBy }: ModelReply,
  schema: JsonObject,
): Promise<{ text: string; data: Json } | { fault: string }> {
  if (endedBy === 'length')
    return { fault: 'The answer was cut off at the token limit, so it must be shorter.' };
  const text = withoutFence(textOfParts(parts).trim()).trim();
  try {
    const data = await parseJsonAsync(text);
    const problems = await checkValueAsync(schema, data);
    if (problems.length > 0)
      return { fault: `The answer does not fit the schema: ${describeProblems(problems)}` };
    return { text, data };
  } catch (error) {
    if (!(error instanceof JsonError) && !hasCode(error, 'too_large')) throw error;
    return { fault: `The answer is not valid JSON: ${error.message}` };
  }
}
