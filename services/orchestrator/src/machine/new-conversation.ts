import {
  type ConversationTool,
  derivedId,
  type PhoneParties,
  type Setup,
  type VariableRestrictions,
  type WorkContext,
} from '#contracts';
import { type JsonObject, mergeObjects } from '#json';
import { DRAFT_INSTRUCTIONS } from '../drafts/read-draft';
import type { NewMessage } from '../messages/history-message';
import { textParts } from '../messages/message';
import type { FoundTool } from '../search/found-tools';
import { queueTurn, type TurnRequest } from './accept';
import type { Change } from './change';
import { keepFoundTools } from './found-tools';
import { greetingOf, openingOf } from './opening';
import type { AgentPin, ConversationState, ForkableState, Variables } from './state';
import { initialVariables, markVariables, NO_VARIABLES, requireVariablesFit } from './variables';

export function blankState(id: string, context: WorkContext, now: Date): ConversationState {
  return {
    id,
    kind: 'chat',
    context,
    agent: null,
    model: null,
    state: null,
    variables: { value: NO_VARIABLES },
    generated: 0,
    createdAt: now.toISOString(),
    lastEventId: 0,
    lastPayloadId: 0,
    messageCount: 0,
    historyBytes: 0,
    historyEpoch: 0,
    queue: [],
    calls: [],
    generations: [],
    inbox: [],
  };
}

interface InitialVariables extends VariableRestrictions {
  variables?: JsonObject;
}

interface ChatSettings extends InitialVariables {
  pin?: AgentPin;
  model?: string | null;
  tools?: ConversationTool[];
  phone?: PhoneParties;
}

/** A first turn that brings no input is itself the opening, so its output is the greeting. */
export async function openChat(
  change: Change,
  setup: Setup,
  settings: ChatSettings,
  { parentTraceparent, firstTurn }: { parentTraceparent?: string; firstTurn?: TurnRequest },
): Promise<void> {
  const { state, payloads } = change;
  setInitialVariables(change, settings);
  await markVariables(change, setup.marks);
  state.agent = setup.agent?.name ?? null;
  state.pin = settings.pin;
  state.state = setup.agent?.starting_state ?? null;
  state.model = settings.model ?? null;
  state.tools = settings.tools && payloads.store('conversation_tools', settings.tools);
  state.phone = settings.phone;

  const isOpening = firstTurn !== undefined && firstTurn.input === undefined;
  const opening = openingOf(setup, isOpening);
  if (opening) {
    // A greeting that is too large already is refused now, rather than after the `on_start` calls.
    if (opening.greeting) await greetingOf(change, opening, opening.greeting);
    const request = isOpening ? firstTurn : { id: derivedId(state.id, 'opening'), parentTraceparent };
    state.openingTurnId = request.id;
    queueTurn(change, { ...request, type: 'opening', opening, setup });
  }
  if (firstTurn && !(opening && isOpening)) queueTurn(change, Object.assign({}, firstTurn, { setup }));
}

export function openRun(change: Change, turn: Omit<TurnRequest, 'type'>, variables: InitialVariables): void {
  setInitialVariables(change, variables);
  change.state.kind = 'run';
  change.state.openingTurnId = turn.id;
  queueTurn(change, { ...turn, type: 'run' });
}

export function openDraft(
  change: Change,
  setup: Setup,
  model: string,
  turn: Omit<TurnRequest, 'type'>,
): void {
  change.state.kind = 'draft';
  change.state.model = model;
  change.append({ role: 'system', parts: textParts(DRAFT_INSTRUCTIONS) });
  queueTurn(change, { ...turn, type: 'draft', setup });
}

/** Where the completion that gave calls back to its client had got to. */
export interface Resumption extends Omit<ForkableState, 'variables' | 'foundTools'> {
  variables: Variables;
  foundTools: FoundTool[];
  /** The results of `on_start`, which does not run again. */
  openingResults: NewMessage[];
}

interface Completion {
  agent: string;
  variables?: JsonObject;
  turn: Omit<TurnRequest, 'type'>;
  history: NewMessage[];
  resumption?: Resumption;
}

/** Opens a chat for one turn on the history of an OpenAI-compatible client. There is no greeting: it has begun. */
export async function openCompletion(change: Change, setup: Setup, completion: Completion): Promise<void> {
  const { agent, variables = {}, turn, history, resumption } = completion;
  const { state, payloads } = change;
  state.completionOrigin = { agent };
  // They go ahead of the results of `on_start`, because only there do they count as instructions.
  const dialogueStart = history.findIndex(({ role }) => role !== 'system');
  const instructions = dialogueStart < 0 ? history : history.slice(0, dialogueStart);
  for (const message of [...instructions, ...(resumption?.openingResults ?? [])]) change.append(message);

  if (resumption) {
    const { openingResults, variables: earlier, foundTools, ...forkable } = resumption;
    // The client repeats its variables in each request, which must not undo what a tool has set since.
    const values = mergeObjects(variables, earlier.values);
    requireVariablesFit(values);
    Object.assign(state, forkable, { variables: payloads.store('variables', { ...earlier, values }) });
    await keepFoundTools(change, foundTools);
    await markVariables(change, setup.marks);
  } else {
    const withoutGreeting = { ...setup, agent: setup.agent && { ...setup.agent, greeting: undefined } };
    await openChat(change, withoutGreeting, { variables }, { parentTraceparent: turn.parentTraceparent });
  }
  queueTurn(change, {
    ...turn,
    type: 'completion',
    clientMessages: history.slice(instructions.length),
    setup,
  });
}

function setInitialVariables(change: Change, { variables = {}, ...restrictions }: InitialVariables): void {
  requireVariablesFit(variables);
  change.state.variables = change.payloads.store('variables', initialVariables(variables, restrictions));
}
