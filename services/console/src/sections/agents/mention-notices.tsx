import type { ReactNode } from 'react';
import { useCan } from '../../api';
import { named } from '../../definitions/library';
import { Button, Notice } from '../../kit';
import { withState } from './agent-edits';
import type { AgentProps } from './agent-props';
import { type StrayMention, strayMentionsOf } from './tool-references';

const MOST_SHOWN = 3;

/** Marks each "@name" that tells the model to call what it does not have. */
export function MentionNotices({ editing: { draft }, library }: AgentProps): ReactNode {
  const canDefine = useCan('define');

  function add({ name, state }: StrayMention): void {
    draft.set((agent) =>
      state === undefined
        ? { ...agent, tools: [...(agent.tools ?? []), name] }
        : withState(agent, state, ({ tools = [] }) => ({ tools: [...tools, name] })),
    );
  }

  return strayMentionsOf(draft.value, library.tools)
    .slice(0, MOST_SHOWN)
    .map((mention) => {
      const { name, state } = mention;
      const action = canDefine && named(library.tools, name) && (
        <Button size="small" onClick={() => add(mention)}>
          Add {name}
        </Button>
      );
      return (
        <Notice key={`${state} ${name}`} tone="warning" action={action}>
          The prompt{state && ` of the state ${state}`} mentions @{name}, which the model is not given.
        </Notice>
      );
    });
}
