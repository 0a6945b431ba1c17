import { Type } from '@sinclair/typebox';
import { AnyJson, AnyObject, type DraftedTool, Name, ToolbusError } from '#contracts';
import { type Json, JsonError, type JsonObject, parseJson } from '#json';
import { contractChecker, describeProblems, normaliseParametersAsync } from '#schema';

export const DRAFT_INSTRUCTIONS = `You design tools that a language model can call. The user describes one.
Answer with one JSON object and nothing else. It has these fields:
- "name": short, in snake_case, starting with a verb.
- "description": one or two sentences that tell a model what the tool does and when to use it.
- "parameters": a JSON Schema of type "object". Give each property a "type" and a "description", use "enum" for a fixed set of values, and list in "required" only what the tool cannot work without. Leave out keys and passwords.
- "mock_output": a realistic example of what the tool returns, as JSON.`;

interface Written {
  name: string;
  description: string;
  parameters: JsonObject;
  mock_output: Json;
}

// Open, and only these fields are kept: a model is not to choose a target.
const checkWritten = contractChecker(
  Type.Object({
    name: Name,
    description: Type.String({ minLength: 1, maxLength: 10_000 }),
    parameters: AnyObject,
    mock_output: AnyJson,
  }),
);

/** Gives a tool that can be saved, or else what the model must correct. */
export async function readDraft(reply: string): Promise<{ tool: DraftedTool } | { fault: string }> {
  const text = objectTextIn(reply);
  if (!text.startsWith('{')) return { fault: 'The answer holds no JSON object.' };
  try {
    const written = parseJson(text);
    const problems = checkWritten(written);
    if (problems.length > 0) return { fault: describeProblems(problems) };
    const { name, description, parameters, mock_output: output } = written as unknown as Written;
    const schema = await normaliseParametersAsync(parameters, 'parameters');
    return { tool: { name, description, parameters: schema, mode: 'mock', mock: { output } } };
  } catch (error) {
    if (error instanceof JsonError) return { fault: `The answer is not valid JSON: ${error.message}` };
    if (error instanceof ToolbusError) return { fault: error.message };
    throw error;
  }
}

/** Models like to put reasoning or remarks around the object. These may hold braces, so a code block wins. */
function objectTextIn(reply: string): string {
  const answer = reply.split('</think>').at(-1) ?? '';
  // A JSON string holds no line break, so no fence inside one starts a line.
  const blocks = answer.split(/^ *```\w*/m).filter((_, index) => index % 2 === 1);
  const text = blocks.find((block) => block.trimStart().startsWith('{')) ?? answer;
  return text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1);
}
