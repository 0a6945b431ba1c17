import type { Call, CallOrder, EffectiveTool, PhoneParties, TenantLimits, BillingContext } from '#contracts';
import type { ToolChoice, ConversationTool, Transfer, Turn, TurnUsage } from '#contracts';
import type { JsonObject } from '#json';
import type { ModelMessage, OfferedTool } from '../providers';
import type { Run } from './workflow/run-state';

/** A result that reaches the model outside the step that asked for it. */
export interface Notice {
  role: 'notice';
  call_id: string;
  content: string;
}

export type NewMessage = (ModelMessage | Notice) & {
  turn_id?: string;
  /** Where an assistant's text starts in its turn's `output`. */
  output_offset?: number;
  /** The id by which a chat's client knows the call whose result this stands in for. */
  handed_back_as?: string;
};
export type HistoryMessage = NewMessage & { created_at: string };

/** What a fork takes over, beside the history. */
export interface Standing {
  agent: string | null;
  state: string | null;
  /** Set by the client, by tools and by transitions. */
  variables: JsonObject;
  /** The names that only a transition has set, which another transition may therefore overwrite. */
  edgeVariables: string[];
  /** The names that were captured from hidden outputs. */
  hiddenVariables: string[];
  /** The defaults of agents that have handed the conversation on. */
  inheritedVariables: JsonObject;
  /** How many steps the model has answered. */
  generated: number;
}

export interface Checkpoint extends Standing {
  messageCount: number;
}

export interface Ending {
  reason: 'end_call' | 'transfer_call' | 'hang_up';
  transfer?: Transfer;
}

/** A direct or template result: what the user gets, and what models may know of it. */
export interface Utterance {
  text: string;
  historyText: string;
}

/** What a call's result asks of the turn. */
export type Consequence =
  | { type: 'model' | 'silent' | 'dry_run' | 'client' }
  | { type: 'direct'; utterance: Utterance }
  | { type: 'ending'; ending: Ending };

export interface StepResult {
  content: string;
  isError?: boolean;
  handedBackAs?: string;
  consequence: Consequence;
}

export interface Slot {
  callId: string;
  toolName: string;
  result?: StepResult;
}

/** What an agent does before the first message. */
export interface Opening {
  /** The `on_start` tools that have yet to run. */
  tools: EffectiveTool[];
  greeting?: string;
  agentVariables: JsonObject;
  timeZone?: string;
  /** The turn was asked for by a client, so without a greeting the model speaks first. */
  mustSpeak: boolean;
}

/** Marks a turn whose client keeps the history, hears nothing after the turn, and may itself be a model. */
export interface Chat {
  /** The client runs these itself. */
  tools: OfferedTool[];
  oneCallAtATime?: boolean;
}

/** Where a chat's conversation came from, for the request that goes on from it. */
export interface ChatOrigin {
  agent: string;
  /** The positions of the messages that the client brought, once they have joined the history. */
  brought?: { start: number; end: number };
}

export interface PendingTurn {
  id: string;
  input?: string;
  chat?: Chat;
  /** The history that a chat's client brought. */
  brought?: NewMessage[];
  variables?: JsonObject;
  toolChoice?: ToolChoice;
  interrupt?: boolean;
  opening?: Opening;
  /** It only ends the conversation, because the user has gone. */
  hangsUp?: boolean;
  run?: Run;
  /** The definitions that the turn runs on, once they have been looked up. */
  setupDigest?: string;
  /** How many follow-ups in a row have led to this turn. */
  depth: number;
  traceparent: string;
  parentTraceparent?: string;
  createdAt: string;
}

export interface ActiveTurn extends PendingTurn {
  steps: number;
  maxSteps?: number;
  output: string;
  calls: Call[];
  handedBack?: Turn['tool_calls'];
  usage: TurnUsage;
  /** The calls of the model's last reply, until all have a result. */
  step?: Slot[];
  generationId?: string;
  failedAttempts: number;
  lostAttempts: number;
  retryDelayMs?: number;
  stopping?: 'interrupted' | 'cancelled';
  /** How much of `output` the user heard before interrupting. */
  heardLength?: number;
}

export interface OpenCall {
  order: CallOrder;
  /** Of the executor's last announcement. */
  revision: number;
  awaitsApproval?: boolean;
  /** `speech.during` is kept for the moment of approval. */
  speaksOnApproval?: boolean;
  withdrawn?: boolean;
  /** No step waits for it: its result joins the history between turns. */
  detached?: { blocksCalls: boolean; startsTurn: boolean };
  depth: number;
  traceparent: string;
}

/** One attempt to have a model answer. It stays listed until its usage has been written. */
export interface Generation {
  id: string;
  turnId: string;
  traceparent: string;
  delayMs?: number;
  stopped?: boolean;
  /** Set when it only produces the words to say while this call runs. */
  speech?: { callId: string; instruction: string };
}

export interface InboxEntry {
  message: HistoryMessage;
  /** Until the model has read a result, it may not make the same call again. */
  call?: { toolName: string; arguments: JsonObject; blocksCalls: boolean };
}

/** The turn that results which came between turns are owed. */
export interface FollowUp {
  id: string;
  depth: number;
  parentTraceparent: string;
  consequences: Consequence[];
}

/** All that is needed to go on with a conversation, apart from its history. It is stored as one row. */
export interface ConversationState extends Standing {
  id: string;
  tenantId: string;
  limits: TenantLimits;
  terms?: BillingContext;
  model: string | null;
  tools?: ConversationTool[];
  phone?: PhoneParties;
  fingerprint?: string;
  forkedFrom?: string;
  chatOrigin?: ChatOrigin;
  /** It exists only to hold one workflow run. */
  holdsRun?: boolean;
  /** It exists only to draft one tool, and is soon removed. */
  holdsDraft?: boolean;
  /** It does the work of this call. */
  parent?: { callId: string; conversationId?: string };
  nestedIn?: string[];
  openingTurnId?: string;
  greeting?: string;
  createdAt: string;
  lastEventId: number;
  messageCount: number;
  /** Rises when a stored message is changed, which voids every cached history. */
  historyEpoch: number;
  turn?: ActiveTurn;
  queue: PendingTurn[];
  calls: OpenCall[];
  generations: Generation[];
  inbox: InboxEntry[];
  followUp?: FollowUp;
  ended?: Ending;
  deletion?: 'erasing' | 'erased';
}
