import { invalidField, LIMITS } from '#contracts';
import type { AgentInput, AgentState, Edge, ImportNote, RetellImportInput, ToolInput } from '#contracts';
import { type JsonObject, objectOf, parseStoredJson, stringifyJson, textOf } from '#json';
import { checkTimeZone } from '../definitions/field-checks';
import { ConfigReader } from './config-reader';
import { withAgentSettings } from './line-settings';
import { translatedSchema } from './parameters';
import type { Source } from './source';
import { ImportedTools } from './tool-names';
import { Variables, zoneNamedIn } from './variables';

const RETELL_ZONE = 'America/Los_Angeles';
const SIGNS_OF_AN_LLM = ['general_prompt', 'general_tools', 'states', 'begin_message', 'llm_id'];
const MODEL_SETTING = 'The agent uses the model that the request names, with the settings of that model.';
const NO_KNOWLEDGE = 'Knowledge bases stay with Retell. Offer the search as a tool.';
const REASONS = {
  model: MODEL_SETTING,
  s2s_model: MODEL_SETTING,
  model_temperature: MODEL_SETTING,
  model_high_priority: MODEL_SETTING,
  tool_call_strict_mode: 'Toolbus checks every call against its schema instead.',
  knowledge_base_ids: NO_KNOWLEDGE,
  kb_config: NO_KNOWLEDGE,
  mcps: 'MCP servers are not imported.',
  begin_after_user_silence_ms:
    "A caller who does not begin hears the phone line's reminder_message, after its reminder_after_ms.",
};

export interface Conversion {
  agent: AgentInput;
  tools: Map<string, ToolInput>;
  phoneLine?: JsonObject;
  notes: ImportNote[];
}

/** Throws for what is no Retell configuration. What Retell accepts and Toolbus cannot follow becomes a note. */
export function convertLlm(request: RetellImportInput): Conversion {
  const notes: ImportNote[] = [];
  const { llm, agentId, agentZone, phoneLine } = unwrap(
    new ConfigReader(request.llm, 'llm', notes),
    request.phone_line,
  );
  const defaults = defaultsOf(llm);
  const time_zone =
    request.time_zone ??
    defaults.get('system_timezone') ??
    agentZone ??
    zoneNamedIn(stringifyJson(request.llm)) ??
    RETELL_ZONE;
  checkTimeZone(time_zone, 'time_zone');
  const variables = new Variables(objectOf([...defaults]), time_zone);
  const options = { retell_agent_id: agentId, ...request };

  const states = llm.parts('states');
  const importedTools = new ImportedTools(toolNamesIn(llm, states));
  const offer = (
    holder: ConfigReader,
    prompt: string,
    tools: string,
    state?: string,
  ): Omit<AgentState, 'name'> => {
    const text = variables.textAt(holder, prompt, state);
    const { entries, renamings } = importedTools.list(
      holder.parts(tools).map((part) => ({ part, state, variables, options })),
    );
    return { prompt: [text, renamings.join('\n')].filter(Boolean).join('\n\n') || undefined, tools: entries };
  };
  const stateOf = (holder: ConfigReader): AgentState => {
    const name = holder.requiredText('name');
    const edges = holder.parts('edges').map((part) => edgeOf({ part, state: name, variables, options }));
    const state = { name, ...offer(holder, 'state_prompt', 'tools', name), edges };
    holder.reportUnread();
    return state;
  };

  const agent = {
    model: request.model,
    time_zone,
    greeting: greetingOf(llm, variables),
    ...offer(llm, 'general_prompt', 'general_tools'),
    ...(states.length > 0 && {
      starting_state: llm.requiredText('starting_state'),
      states: states.map(stateOf),
    }),
    // Last, because every text above adds to them.
    variables: variables.ofAgent(),
  };
  llm.skip('llm_id', 'version', 'is_published', 'last_modification_timestamp');
  llm.reportUnread(REASONS);
  return {
    agent: parseStoredJson<AgentInput>(stringifyJson(agent)),
    tools: importedTools.tools,
    phoneLine,
    notes,
  };
}

/** The dashboard exports an agent, with its LLM inside. */
function unwrap(
  given: ConfigReader,
  phoneLine: JsonObject | undefined,
): { llm: ConfigReader; agentId?: string; agentZone?: string; phoneLine?: JsonObject } {
  if (given.object('retellLlmData')) {
    const agent = {
      agentId: given.text('agent_id') || undefined,
      agentZone: given.text('timezone') || undefined,
      phoneLine: withAgentSettings(given, phoneLine),
    };
    given.skip('response_engine', 'version', 'is_published', 'last_modification_timestamp');
    given.reportUnread({}, "It is a setting of Retell's agent that is not imported.");
    return { llm: given.part('retellLlmData'), ...agent };
  }
  if (SIGNS_OF_AN_LLM.some((key) => given.value(key) !== undefined)) return { llm: given, phoneLine };
  throw invalidField(
    'llm',
    'must be a Retell LLM, with general_prompt, general_tools or states; a conversation flow cannot be imported',
  );
}

function defaultsOf(llm: ConfigReader): Map<string, string> {
  const defaults = new Map<string, string>();
  for (const [name, value] of llm.entries('default_dynamic_variables')) {
    if (value === null) continue;
    defaults.set(name, textOf(value));
    if (textOf(value).includes('{{')) {
      llm.report(`default_dynamic_variables.${name}`, 'A variable inside a value is not filled in.');
    }
  }
  return defaults;
}

function toolNamesIn(llm: ConfigReader, states: ConfigReader[]): Set<string> {
  const tools = [...llm.parts('general_tools'), ...states.flatMap((state) => state.parts('tools'))];
  if (tools.length > LIMITS.toolsPerAgent || states.length > LIMITS.statesPerAgent) {
    throw invalidField(
      llm.path,
      `must have at most ${LIMITS.toolsPerAgent} tools and ${LIMITS.statesPerAgent} states`,
    );
  }
  return new Set(tools.map((tool) => tool.text('name') ?? ''));
}

function greetingOf(llm: ConfigReader, variables: Variables): string | undefined {
  const message = llm.text('begin_message');
  if (llm.choice('start_speaker', ['user', 'agent']) === 'user') {
    if (message) llm.report('begin_message', 'It is not said, because the caller speaks first.');
    return undefined;
  }
  if (message === undefined) {
    llm.report(
      'begin_message',
      'No greeting is generated. Give the agent one, or begin with a turn that has no input.',
    );
  }
  return variables.textAt(llm, 'begin_message');
}

function edgeOf(source: Source): Edge {
  const { part, state, variables } = source;
  const parameters = part.object('parameters');
  const edge = {
    to: part.requiredText('destination_state_name'),
    description: variables.textAt(part, 'description', state),
    parameters: parameters && translatedSchema(parameters, source),
  };
  part.reportUnread();
  return edge;
}
