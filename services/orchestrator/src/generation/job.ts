import type { ToolChoice } from '#contracts';
import type { JsonObject } from '#json';
import { areCallsBlocked } from '../machine/order-call';
import { separatorAfter } from '../machine/output';
import type { Payloads, Ref } from '../machine/payloads';
import type { Checkpoint, Conversation, ConversationState, Generation, PinnedSetup } from '../machine/state';
import { checkpointOf } from '../machine/turn-view';
import type { Reach } from '../prompts/offers';
import type { OfferedTool } from '../providers';

type Copied =
  | 'id'
  | 'context'
  | 'model'
  | 'tools'
  | 'phone'
  | 'parent'
  | 'origin'
  | 'createdAt'
  | 'historyEpoch'
  | 'historyBytes'
  | 'contextLimits'
  | 'lastEventId';

/** A generation, with a copy of its conversation's state as it stood when the generation began. */
export interface Job {
  generation: Generation;
  conversation: Checkpoint & Pick<ConversationState, Copied>;
  payloads: Payloads;
  setup?: PinnedSetup;
  lookedUpFor?: Reach;
  toolChoice?: Ref<ToolChoice>;
  clientTools?: Ref<OfferedTool[]>;
  outputSchema?: Ref<JsonObject>;
  stop?: Ref<string[]>;
  /** What the model is told of its last reply. */
  correction?: Ref<string>;
  isCompletion: boolean;
  /** Goes before the first delta. */
  separator: string;
}

export function jobOf({ state, payloads }: Conversation, generation: Generation): Job {
  const {
    id,
    context,
    model,
    tools,
    phone,
    parent,
    origin,
    createdAt,
    historyEpoch,
    historyBytes,
    contextLimits,
    lastEventId,
    turn,
  } = state;
  const mayCall = !generation.speech && !turn?.mustAnswer && !areCallsBlocked(state);
  const clientsChoice = turn?.steps === 0 ? turn.toolChoice : undefined;
  return {
    generation: { ...generation },
    conversation: {
      id,
      context,
      model,
      tools,
      phone,
      parent,
      origin,
      createdAt,
      historyEpoch,
      historyBytes,
      contextLimits,
      lastEventId,
      ...checkpointOf(state),
    },
    payloads,
    setup: turn?.setup,
    lookedUpFor: turn?.lookedUpFor,
    toolChoice: mayCall ? clientsChoice : { value: 'none' },
    clientTools: turn?.clientTools,
    outputSchema: turn?.outputSchema,
    stop: turn?.stop,
    correction: turn?.correction?.note,
    isCompletion: turn?.type === 'completion',
    separator: separatorAfter(turn?.output),
  };
}
