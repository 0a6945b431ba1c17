import { type Caller, derivedId, type PhoneParties, type Setup, type ConversationTool } from '#contracts';
import type { JsonObject } from '#json';
import { acceptTurn, requireChat, requireVariablesFit, type TurnRequest } from './accept-turn';
import type { Change } from './change';
import { openingOf } from './opening';
import type { Checkpoint, ConversationState, HistoryMessage } from './state';

interface Origin {
  id: string;
  caller: Pick<Caller, 'tenant_id' | 'limits' | 'billing'>;
  fingerprint?: string;
}

interface Settings {
  model?: string | null;
  tools?: ConversationTool[];
  variables?: JsonObject;
  phone?: PhoneParties;
}

export function blankConversation({ id, caller, fingerprint }: Origin, now: Date): ConversationState {
  return {
    id,
    tenantId: caller.tenant_id,
    limits: caller.limits,
    terms: caller.billing,
    fingerprint,
    agent: null,
    model: null,
    state: null,
    variables: {},
    edgeVariables: [],
    hiddenVariables: [],
    inheritedVariables: {},
    generated: 0,
    createdAt: now.toISOString(),
    lastEventId: 0,
    messageCount: 0,
    historyEpoch: 0,
    queue: [],
    calls: [],
    generations: [],
    inbox: [],
  };
}

/** A first turn that brings no input is itself the opening, so its output is the greeting. */
export function openConversation(
  change: Change,
  setup: Setup,
  { model = null, tools, variables = {}, phone }: Settings,
  { parentTraceparent, firstTurn }: { parentTraceparent?: string; firstTurn?: TurnRequest },
): void {
  const { state } = change;
  requireVariablesFit(variables);
  const standing = { agent: setup.agent?.name ?? null, state: setup.agent?.starting_state ?? null };
  Object.assign(state, { ...standing, model, tools, variables, phone });

  const isOpening = firstTurn !== undefined && firstTurn.input === undefined;
  const opening = openingOf(setup, isOpening);
  const setupDigest = setup.digest;
  if (opening) {
    const request = isOpening ? firstTurn : { id: derivedId(state.id, 'opening'), parentTraceparent };
    state.openingTurnId = request.id;
    acceptTurn(change, { ...request, opening, setupDigest });
  }
  if (firstTurn && !(opening && isOpening)) acceptTurn(change, { ...firstTurn, setupDigest });
}

export function openRun(change: Change, turn: TurnRequest, variables: JsonObject = {}): void {
  requireVariablesFit(variables);
  change.state.variables = variables;
  change.state.openingTurnId = turn.id;
  acceptTurn(change, turn);
  change.state.holdsRun = true;
}

export function forkConversation(
  change: Change,
  parent: ConversationState,
  { messageCount, ...standing }: Checkpoint,
  history: readonly HistoryMessage[],
): void {
  requireChat(parent);
  const { id: forkedFrom, model, tools, phone } = parent;
  Object.assign(change.state, { ...standing, forkedFrom, model, tools, phone });
  for (const message of history.slice(0, messageCount)) change.append(message);
}
