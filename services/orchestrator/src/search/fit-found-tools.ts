import type { ContextLimit } from '../machine/state';
import type { NewMessage } from '../messages/history-message';
import { historyTokens, requestTokens } from '../prompts/context/sizes';
import { inputAllowance, knownLimit } from '../prompts/context/window';
import type { ModelRequest, OfferedTool } from '../providers';
import { type FoundTool, mostRecentFirst } from './found-tools';

type Request = Pick<ModelRequest, 'model' | 'system' | 'tools' | 'outputSchema'> & {
  history: readonly NewMessage[];
};

/**
 * The request's tools, without the found ones for which the model's window has no room. The most recent are kept.
 * The user's last message gets the room that it needs, and the rest of the history up to half of what is then left.
 */
export function fitFoundTools(
  { history, ...request }: Request,
  found: readonly FoundTool[],
  learned: ContextLimit[] | undefined,
): OfferedTool[] {
  const { model, tools } = request;
  const limit = Math.min(inputAllowance(model), knownLimit(learned, model));
  const candidates = mostRecentFirst(found.filter(({ definition }) => definition));
  if (limit === Infinity || candidates.length === 0) return tools;

  const tokensWith = (some: OfferedTool[]): number =>
    requestTokens({ ...request, tools: some, messages: [] });
  const leftOut = new Set(candidates.map(({ name }) => name));
  const free = limit - tokensWith(tools.filter(({ name }) => !leftOut.has(name)));
  const asked = historyTokens(history.filter(({ role }) => role === 'user').slice(-1));
  let room = free - Math.min(historyTokens(history), asked + (free - asked) / 2);
  const withoutTools = tokensWith([]);
  for (const { name } of candidates) {
    const tokens = tokensWith(tools.filter((tool) => tool.name === name)) - withoutTools;
    if (tokens > room) continue;
    room -= tokens;
    leftOut.delete(name);
  }
  return tools.filter(({ name }) => !leftOut.has(name));
}
