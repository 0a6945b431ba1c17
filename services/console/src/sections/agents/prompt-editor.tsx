import { type ReactNode, useState } from 'react';
import type { AgentState } from '#contracts';
import { unlessEmpty } from '../../definitions/emptiness';
import { parametersOf } from '../../definitions/parameters';
import { mentionsIn, SYSTEM_PATHS, TemplateEditor } from '../../definitions/template-editor';
import { named, namesOf } from '../../definitions/library';
import { type AgentBody, withState } from './agent-edits';
import type { AgentProps } from './agent-props';
import { movesOf, namesOfferedBy } from './tool-references';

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

/** The agent's prompt, or a state's. A tool that is typed, pasted or picked after "@" joins the list beside it. */
export function PromptEditor({ editing, library, state }: AgentProps & { state?: AgentState }): ReactNode {
  const { draft } = editing;
  const agent = draft.value;
  const prompt = (state ?? agent).prompt ?? '';
  const offered = namesOfferedBy(agent, library.tools, state);
  // Typing "@refund_all" passes through "@refund", so what typing has added can go again until the focus leaves.
  const [provisional, setProvisional] = useState<string[]>([]);

  function change(fieldsOf: (holder: AgentBody | AgentState) => Pick<AgentState, 'prompt' | 'tools'>): void {
    draft.set((now) => (state ? withState(now, state.name, fieldsOf) : { ...now, ...fieldsOf(now) }));
  }

  function enter(text: string): void {
    const [before, now] = [mentionsIn(prompt), mentionsIn(text)];
    const added = now.filter(
      (name) => !before.includes(name) && !offered.includes(name) && named(library.tools, name),
    );
    const dropped: unknown[] = provisional.filter((name) => !now.includes(name));
    setProvisional([...provisional.filter((name) => now.includes(name)), ...added]);
    change(({ tools }) => ({
      prompt: unlessEmpty(text),
      tools:
        added.length + dropped.length === 0
          ? tools
          : unlessEmpty([...(tools ?? []).filter((entry) => !dropped.includes(entry)), ...added]),
    }));
  }

  function onPick(name: string): void {
    if (!offered.includes(name))
      change(({ tools = [] }) => (tools.includes(name) ? {} : { tools: [...tools, name] }));
  }

  return (
    <div onBlur={() => setProvisional([])}>
      <TemplateEditor
        prose
        label={state ? 'Prompt of this state' : 'Prompt'}
        placeholder={
          state ? 'Ask for the order number.' : 'You answer for a bookshop. Be brief and friendly.'
        }
        hint="Type @ to insert a tool, or { to insert a variable."
        minHeight={state ? 130 : 360}
        maxHeight={state ? 260 : 560}
        value={prompt}
        error={state ? undefined : editing.errorOf('prompt')}
        paths={pathsOfAgent(agent)}
        mentions={{ choices: [...library.tools, ...movesOf(agent, state ? [state] : [])], offered, onPick }}
        onChange={enter}
      />
    </div>
  );
}
