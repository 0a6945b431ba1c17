import { Bot, Forward, Plus, Trash2, Workflow } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useCan } from '../../api';
import { pageOf } from '../../definitions/kinds';
import { named, namesOf } from '../../definitions/library';
import { freeName } from '../../definitions/names';
import { Picker } from '../../definitions/picker';
import { Canvas } from '../../graph/canvas';
import { type Link, type Point, useLayout } from '../../graph/layout';
import { linkId } from '../../graph/shapes';
import { Inspector, Workbench } from '../../graph/workbench';
import { Button, ButtonLink, Empty, IconButton, Notice, toast } from '../../kit';
import {
  addState,
  addTransition,
  removeHandoff,
  removeState,
  removeTransition,
  renameState,
  withState,
} from './agent-edits';
import { graphOfAgent, handoffId, nameIn, ROOT, stateId, withoutPositions } from './agent-graph';
import type { AgentProps } from './agent-props';
import { StateDetails, TransitionDetails, UnsetVariables } from './state-details';

export function StatesTab({ editing, library }: AgentProps): ReactNode {
  const { draft } = editing;
  const agent = draft.value;
  const { states = [], handoffs = [] } = agent;
  const { nodes, links } = graphOfAgent({ editing, library });
  const layout = useLayout(nodes, links);
  const [selected, select] = useState<string>();
  const [isPicking, setPicking] = useState(false);
  const canDefine = useCan('define');

  function partAt(id: string | undefined): { state?: string; handoff?: string; transition?: Link } {
    const link = links.find((one) => linkId(one) === id);
    if (link && link.from !== ROOT) return { transition: { from: nameIn(link.from), to: nameIn(link.to) } };
    return {
      state: namesOf(states).find((name) => stateId(name) === id),
      handoff: handoffs.find((name) => handoffId(name) === (link?.to ?? id)),
    };
  }

  function connect({ from, to }: Link): void {
    if (!partAt(to).state) return toast('A hand-off is offered in every state already');
    if (from === ROOT) return draft.patch({ starting_state: nameIn(to) });
    draft.set(addTransition(agent, nameIn(from), nameIn(to)));
    select(linkId({ from, to }));
  }

  function remove(id: string | undefined): void {
    const { state, handoff, transition } = partAt(id);
    if (state) editing.remove(`Removed the state ${state}.`, removeState(agent, state));
    if (handoff) editing.remove(`Removed the hand-off to ${handoff}.`, removeHandoff(agent, handoff));
    if (transition)
      editing.remove(
        `Removed the transition to ${transition.to}.`,
        removeTransition(agent, transition.from, transition.to),
      );
  }

  function add(): void {
    const name = freeName('state', namesOf(states));
    draft.set(addState(agent, name));
    select(stateId(name));
  }

  function rename(old: string, name: string): void {
    draft.set(renameState(agent, old, name));
    select(stateId(name));
  }

  function move(id: string, position: Point): void {
    draft.set((now) => withState(now, nameIn(id), () => ({ position })));
  }

  if (agent.workflow) {
    return (
      <Empty icon={Workflow} title="A workflow answers for this agent">
        States and hand-offs are for an agent that answers with a model.
      </Empty>
    );
  }
  const { state, handoff, transition } = partAt(selected);
  const toolbar = canDefine && (
    <>
      <Button size="small" icon={Plus} onClick={add}>
        Add state
      </Button>
      <Button size="small" icon={Forward} onClick={() => setPicking(true)}>
        Add hand-off
      </Button>
    </>
  );
  const title = state
    ? `State ${state}`
    : handoff
      ? `Hand-off to ${handoff}`
      : transition && `From ${transition.from} to ${transition.to}`;
  return (
    <Workbench>
      <Canvas
        label="States and hand-offs"
        {...{ nodes, links, layout, selected, toolbar }}
        readOnly={!canDefine}
        onSelect={select}
        onConnect={connect}
        onRemove={remove}
        onMove={move}
        onTidy={() => layout.isTidy || editing.remove('Tidied up.', withoutPositions(agent))}
      />
      <Inspector
        title={title ?? 'States and hand-offs'}
        actions={
          title &&
          canDefine && (
            <IconButton label="Remove" icon={Trash2} size="small" onClick={() => remove(selected)} />
          )
        }
      >
        {!title && <UnsetVariables editing={editing} library={library} />}
        {!title && <Guide />}
        {state && (
          <StateDetails
            key={state}
            editing={editing}
            library={library}
            state={named(states, state)!}
            onRename={(name) => rename(state, name)}
            onTransition={(to) => connect({ from: stateId(state), to: stateId(to) })}
          />
        )}
        {transition && <TransitionDetails key={selected} editing={editing} {...transition} />}
        {handoff && <HandoffDetails name={handoff} library={library} />}
      </Inspector>
      {isPicking && (
        <Picker
          title="Hand off to"
          items={library.agents.filter(({ name }) => name !== editing.name && !handoffs.includes(name))}
          empty={<Empty icon={Bot} title="No other agent is left to add" />}
          onClose={() => setPicking(false)}
          onPick={(name) => {
            draft.patch({ handoffs: [...handoffs, name] });
            select(handoffId(name));
          }}
        />
      )}
    </Workbench>
  );
}

function Guide(): ReactNode {
  return (
    <>
      <p>
        A state adds a prompt and tools for one part of a conversation. The model moves on by the transitions
        that you draw.
      </p>
      <p>A hand-off lets it pass the conversation to another agent, from any state.</p>
      <p className="muted">
        Drag from the dot under a state to the one above another. Or use the keyboard: <kbd>Tab</kbd> to a
        state, <kbd>Enter</kbd> to edit it and its transitions here, and <kbd>Delete</kbd> to remove it.
      </p>
    </>
  );
}

function HandoffDetails({ name, library }: Pick<AgentProps, 'library'> & { name: string }): ReactNode {
  const other = named(library.agents, name);
  if (!other)
    return <Notice tone="warning">No agent has this name. If the model asks for it, it is told so.</Notice>;
  return (
    <>
      <p className="muted">The model decides when to hand off by that agent’s description.</p>
      {other.description ? (
        <p>{other.description}</p>
      ) : (
        <Notice tone="warning">It has no description yet.</Notice>
      )}
      <div>
        <ButtonLink size="small" to={pageOf('agent', name)}>
          Open {name}
        </ButtonLink>
      </div>
    </>
  );
}
