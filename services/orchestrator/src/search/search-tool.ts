import { type EffectiveTool, type ProviderName, SEARCH_TOOL_NAME } from '#contracts';
import { type JsonObject, stringifyJson } from '#json';
import { startOf } from '../messages/message';
import { type OfferedTool, wireNames } from '../providers';

export const SEARCH_TOOL: OfferedTool = {
  name: SEARCH_TOOL_NAME,
  description:
    'Find more tools. There are many that you have not been given yet, so search before you say that something cannot be done. You can call the tools that it finds in your next reply.',
  parameters: {
    type: 'object',
    properties: { query: { type: 'string', description: 'What the tool should do, in a few words' } },
    required: ['query'],
  },
};

export const TOOLS_PER_SEARCH = 8;
export const SEARCHES_PER_STEP = 8;
const QUERY_CHARS = 1000;
const BRIEF_CHARS = 160;

/** What is searched for of a text. A long one most often says what it wants at its start or its end. */
export function queryOf(text: string): string {
  const whole = text.trim();
  if (whole.length <= QUERY_CHARS) return whole;
  return `${startOf(whole, QUERY_CHARS / 2)} ${whole.slice(1 - QUERY_CHARS / 2).toWellFormed()}`;
}

export function queryOfCall(call: { arguments: JsonObject; fault?: unknown }): string {
  const { query } = call.arguments;
  return typeof query === 'string' && !call.fault ? queryOf(query) : '';
}

/** The model gets each tool's whole definition with its next request, so this need only name them. */
export function searchResultText(tools: readonly EffectiveTool[], provider: ProviderName): string {
  if (tools.length === 0)
    return stringifyJson({ tools: [], note: 'No further tool fits. Try other words, or go on without one.' });
  const names = wireNames(
    provider,
    tools.map(({ name }) => name),
  );
  return stringifyJson({
    tools: tools.map(({ name, description = '' }) => ({
      name: names.get(name),
      description: brief(description),
    })),
  });
}

function brief(description: string): string {
  const [line = ''] = description.trimStart().split('\n', 1);
  return line.length > BRIEF_CHARS ? `${startOf(line, BRIEF_CHARS - 1)}…` : line;
}
