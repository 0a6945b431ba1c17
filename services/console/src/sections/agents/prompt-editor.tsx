import type { ReactNode } from 'react';
import { type AgentState, handoffToolName, transitionToolName } from '#contracts';
import { unlessEmpty } from '../../definitions/emptiness';
import { parametersOf } from '../../definitions/parameters';
import { SYSTEM_PATHS, TemplateEditor } from '../../definitions/template-editor';
import { namesOf } from '../../definitions/library';
import { type AgentBody, entriesOf, toolNamesOf, toolsOfferedByPatterns, withState } from './agent-edits';
import type { AgentProps } from './agent-props';

/** The placeholders of the agent's own variables, of those that transitions set, and of the system. */
export function pathsOfAgent({ variables = {}, states = [] }: AgentBody): string[] {
  const set = states.flatMap(({ edges = [] }) =>
    edges.flatMap((edge) => namesOf(parametersOf(edge.parameters))),
  );
  return [
    ...[...new Set([...Object.keys(variables), ...set])].map((name) => `vars.${name}`),
    ...SYSTEM_PATHS,
  ];
}

/** The agent's prompt, or a state's. A tool that is picked after "@" joins the list beside it. */
export function PromptEditor({ editing, library, state }: AgentProps & { state?: AgentState }): ReactNode {
  const { draft } = editing;
  const agent = draft.value;
  const moves = [
    ...(state?.edges ?? []).map(({ to }) => ({ name: transitionToolName(to), description: 'A transition' })),
    ...(agent.handoffs ?? []).map((name) => ({ name: handoffToolName(name), description: 'A hand-off' })),
  ];
  const matched = toolsOfferedByPatterns(entriesOf(agent, state), library.tools);
  const offered = [...toolNamesOf(agent, state), ...namesOf(matched), ...namesOf(moves)];

  function change(fieldsOf: (holder: AgentBody | AgentState) => Pick<AgentState, 'prompt' | 'tools'>): void {
    draft.set((now) => (state ? withState(now, state.name, fieldsOf) : { ...now, ...fieldsOf(now) }));
  }

  function onPick(name: string): void {
    if (!offered.includes(name)) change(({ tools = [] }) => ({ tools: [...tools, name] }));
  }

  return (
    <TemplateEditor
      prose
      label={state ? 'Prompt of this state' : 'Prompt'}
      placeholder={state ? 'Ask for the order number.' : 'You answer for a bookshop. Be brief and friendly.'}
      hint="Type @ to insert a tool, or { to insert a variable."
      minHeight={state ? 130 : 360}
      maxHeight={state ? 260 : 560}
      value={(state ?? agent).prompt ?? ''}
      error={state ? undefined : editing.errorOf('prompt')}
      paths={pathsOfAgent(agent)}
      mentions={{ choices: [...library.tools, ...moves], offered, onPick }}
      onChange={(text) => change(() => ({ prompt: unlessEmpty(text) }))}
    />
  );
}
