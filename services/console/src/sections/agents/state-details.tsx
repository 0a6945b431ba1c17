import { ArrowRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { type AgentState, Name } from '#contracts';
import { Editable } from '../../definitions/editable';
import { unlessEmpty } from '../../definitions/emptiness';
import { named, namesOf } from '../../definitions/library';
import { NameField } from '../../definitions/name-field';
import { ParameterList } from '../../definitions/parameter-list';
import type { Link } from '../../graph/layout';
import { Button, Menu, Notice, Switch, TextArea } from '../../kit';
import { changeTransition, toolNamesOf, withState } from './agent-edits';
import type { AgentProps } from './agent-props';
import { PromptEditor } from './prompt-editor';
import { followParameter, lostVariables, variablesReadIn, variablesSetIn } from './state-variables';
import { ToolList } from './tool-list';

interface StateDetailsProps extends AgentProps {
  state: AgentState;
  onRename: (name: string) => void;
  /** Opens the transition, which is added if need be. */
  onTransition: (to: string) => void;
}

export function StateDetails({
  editing,
  library,
  state,
  onRename,
  onTransition,
}: StateDetailsProps): ReactNode {
  const agent = editing.draft.value;
  const names = namesOf(agent.states ?? []);
  const field = `states[${names.indexOf(state.name)}]`;
  const targets = (state.edges ?? []).map(({ to }) => to);
  const unlinked = names.filter((name) => name !== state.name && !targets.includes(name));
  const isStart = agent.starting_state === state.name;
  const error = editing.errorOf(`${field}.edges`);
  return (
    <>
      <UnsetVariables editing={editing} library={library} state={state} />
      <Editable>
        <NameField label="Name" value={state.name} rule={Name} taken={names} onRename={onRename} />
        <Switch
          label="Conversations start here"
          checked={isStart}
          disabled={isStart}
          onChange={() => editing.draft.patch({ starting_state: state.name })}
        />
        <PromptEditor editing={editing} library={library} state={state} />
      </Editable>
      <h3>Tools of this state</h3>
      <ToolList
        editing={editing}
        library={library}
        field={`${field}.tools`}
        entries={state.tools}
        taken={toolNamesOf(agent, state)}
        withEntries={(tools) => withState(agent, state.name, () => ({ tools }))}
      />
      <h3>Transitions</h3>
      {error && <Notice tone="danger">{error}</Notice>}
      <div className="row wrap">
        {targets.map((to) => (
          <Button
            key={to}
            size="small"
            icon={ArrowRight}
            aria-label={`Edit the transition to ${to}`}
            onClick={() => onTransition(to)}
          >
            {to}
          </Button>
        ))}
        <Editable>
          <Menu
            label="Add transition"
            trigger={
              <Button size="small" disabled={unlinked.length === 0}>
                Add transition
              </Button>
            }
            items={unlinked.map((to) => ({ label: to, onSelect: () => onTransition(to) }))}
          />
        </Editable>
      </div>
    </>
  );
}

/** Without a `state`, those that the agent's own prompt and tools read and a transition no longer gives. */
export function UnsetVariables({ editing, library, state }: AgentProps & { state?: AgentState }): ReactNode {
  const agent = editing.draft.value;
  const set = variablesSetIn(agent);
  const lost = lostVariables(editing.draft.readBase(), agent);
  return variablesReadIn(agent, state, library.tools).map((name) =>
    lost.includes(name) ? (
      <Notice key={name} tone="danger">
        A prompt or tool here reads {`{vars.${name}}`}, which no transition gives any more.
      </Notice>
    ) : (
      state &&
      !set.includes(name) && (
        <Notice key={name}>
          No transition or default gives {`{vars.${name}}`}, so it must come from the conversation or a tool.
        </Notice>
      )
    ),
  );
}

export function TransitionDetails({ editing, from, to }: Pick<AgentProps, 'editing'> & Link): ReactNode {
  const { draft } = editing;
  const edge = named(draft.value.states ?? [], from)!.edges!.find((one) => one.to === to)!;
  return (
    <Editable>
      <TextArea
        label="When to move"
        placeholder="The order has been found"
        hint="The model reads this to decide."
        value={edge.description ?? ''}
        onChange={(text) =>
          draft.set((now) => changeTransition(now, from, to, { description: unlessEmpty(text) }))
        }
      />
      <ParameterList
        hint="The model gives these as it moves, and they become variables."
        value={edge.parameters}
        onChange={(parameters, move) =>
          draft.set((now) => followParameter(changeTransition(now, from, to, { parameters }), move))
        }
      />
    </Editable>
  );
}
