import { type Agent, type Call, isToolPattern, matchesTool, type Tool, ToolExample } from '#contracts';
import { withoutKeys } from '#json';
import { entriesOf, fullEntry } from '../../agents/agent-edits';
import type { ExampleSources } from './use-example-sources';

/** What the user said and what the model gave, without any input that the tool or the agent hides. */
export function exampleOfCall({ call, tool, calledVersion, agents, messages }: ExampleSources): ToolExample {
  const position = messages.findIndex(({ tool_calls }) => tool_calls?.some(({ id }) => id === call.id));
  const asked = messages[position]?.tool_calls?.find(({ id }) => id === call.id);
  const earlier = asked
    ? messages.slice(0, position)
    : messages.filter((one) => one.turn_id === call.turn_id);
  const said = earlier.findLast(({ role }) => role === 'user')?.content;
  const agent = agents.find(({ name }) => name === call.agent);
  const settings = [tool, calledVersion, ...(agent ? entriesFor(calledVersion, agent) : [])];
  const hidden = settings.flatMap(({ inputs = {} }) =>
    Object.keys(inputs).filter((name) => inputs[name]?.visible === false),
  );
  return {
    input: said?.slice(0, ToolExample.properties.input.maxLength),
    arguments: withoutKeys(asked?.arguments ?? givenByClient(call), hidden),
  };
}

/**
 * A call's own arguments have had defaults and templates filled in. A node, or an agent as it was then, can have put a
 * hidden value in any of them, so they are used only where the tool's version alone says what is hidden.
 */
function givenByClient(call: Call): Call['arguments'] {
  return call.conversation_id === undefined && call.agent === undefined ? call.arguments : {};
}

function entriesFor(tool: Tool, agent: Agent): Pick<Tool, 'inputs'>[] {
  return [...entriesOf(agent), ...(agent.on_start ?? [])].flatMap((entry): Pick<Tool, 'inputs'>[] => {
    if (isToolPattern(entry)) return matchesTool(entry.match, tool) ? [entry] : [];
    return fullEntry(entry).name === tool.name ? [fullEntry(entry)] : [];
  });
}

/** The agents whose model would not get a new version of the tool. */
export function pinsOf(tool: string, agents: readonly Agent[]): { agent: string; version: number }[] {
  return agents.flatMap((agent) => {
    const entries = entriesOf(agent).flatMap((entry) => (isToolPattern(entry) ? [] : [fullEntry(entry)]));
    const version = entries.find((entry) => entry.name === tool && entry.version)?.version;
    return version ? [{ agent: agent.name, version }] : [];
  });
}
