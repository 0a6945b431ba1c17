import type {
  Call,
  CallOrder,
  CallOrigin,
  ConversationTool,
  EffectiveTool,
  Failure,
  FileSummary,
  HiddenValue,
  ItemCounts,
} from '#contracts';
import type {
  NodeProgress,
  PhoneParties,
  Setup,
  SkippedModel,
  ToolChoice,
  Transfer,
  Turn,
  TurnUsage,
} from '#contracts';
import type { VariableMarks, VariableScope, WorkContext, Workflow, WorkflowNode } from '#contracts';
import type { Json, JsonObject } from '#json';
import type { Restricted } from '#visibility';
import type { ContentPart, HistoryMessage, NewMessage } from '../messages/history-message';
import type { Reach } from '../prompts/offers';
import type { OfferedTool } from '../providers';
import type { FoundTool } from '../search/found-tools';
import type { Payloads, Ref } from './payloads';

/** A conversation's state, with the means to read the values that it refers to. */
export interface Conversation {
  state: ConversationState;
  payloads: Payloads;
}

/**
 * All that is needed to go on with a conversation. It is one row, which each commit rewrites, so it holds only
 * ids, positions and statuses. Whatever can be large is a `Ref`.
 */
export interface ConversationState extends ForkableState {
  id: string;
  /** A run holds one workflow run, and a draft one request for a tool's definition. Neither takes further turns. */
  kind: 'chat' | 'run' | 'draft';
  /** Its `user` never changes, and is removed once the conversation has been erased. */
  context: WorkContext;
  /** The agent that it was opened with. Set by the first hand-off, and in a fork. */
  firstAgent?: string;
  /** Set where there is no agent. */
  model: string | null;
  tools?: Ref<ConversationTool[]>;
  /** The definitions last used with `tools`, kept so that the next turn need not store them again. */
  lastSetup?: PinnedSetup;
  phone?: PhoneParties;
  /** Of the request that opened it, where that had an Idempotency-Key. */
  fingerprint?: string;
  forkedFrom?: string;
  /** The conversations that `forkedFrom` is itself a fork of, nearest first. */
  olderAncestors?: string[];
  completionOrigin?: CompletionOrigin;
  /** The call whose work it does. */
  parent?: { callId: string; conversationId?: string };
  /** For nested work: the turn that a client asked for. */
  origin?: CallOrigin;
  /** The workflows and agents that it runs inside, outermost first. */
  nestedIn?: string[];
  openingTurnId?: string;
  /** The name of the workflow whose run it holds. */
  workflow?: string;
  greeting?: Ref<string>;
  createdAt: string;
  lastEventId: number;
  lastPayloadId: number;
  messageCount: number;
  /** Roughly how large the messages are together. Format 1 did not count it. */
  historyBytes?: number;
  /** Rises when a stored message is changed, which voids every cached history. */
  historyEpoch: number;
  contextLimits?: ContextLimit[];
  turn?: ActiveTurn;
  queue: QueuedTurn[];
  calls: OpenCall[];
  generations: Generation[];
  /** Messages that join the history when the running turn ends. */
  inbox: InboxEntry[];
  followUp?: FollowUp;
  /** In a test: all its use of models, also that of a generation which outlived its turn. */
  testUsage?: TurnUsage;
  ended?: Ending;
  deletion?: 'erasing' | 'erased';
}

/** How large a request to a model may be, as its provider has shown. */
export interface ContextLimit {
  model: string;
  version: number;
  /** As `requestTokens` counts. */
  tokens: number;
}

/** What a fork takes over, beside the history. */
export interface ForkableState {
  agent: string | null;
  /** Set while the conversation keeps to one version of `agent`. A hand-off ends that. */
  pin?: AgentPin;
  /** The agent's state, by name. */
  state: string | null;
  variables: Ref<Variables>;
  /** How many replies the model has given. */
  generated: number;
  /** The model's calls that may have taken effect, and so must not be sent again. */
  unknownCalls?: { id: string; effectSignature: string }[];
  inheritedCalls?: InheritedCall[];
  foundTools?: Ref<StoredFoundTool[]>;
}

export interface AgentPin {
  version: number;
  /** Of that version. Numbers start again after a deletion, so only this tells it from a namesake. */
  createdAt: string;
  /** Stands in for the agent's own model. */
  model?: string;
}

export interface StoredFoundTool extends Omit<FoundTool, 'definition'> {
  definition?: { digest: string; tool: Ref<EffectiveTool> };
}

/** A call of the conversation that this one was forked from, whose result the history still lacks. */
export interface InheritedCall {
  id: string;
  conversationId: string;
  effectSignature?: string;
  /** The variables that it sets have been set. */
  isCaptured?: boolean;
}

/** Where a fork can start. */
export interface Checkpoint extends ForkableState {
  messageCount: number;
}

/** What a client asked of its turn's model. */
export type TurnOptions = Pick<QueuedTurn, 'toolChoice' | 'outputSchema'>;

/** What a finished turn keeps beside its checkpoint. A fork does not take it over. */
export interface StoredCheckpoint extends Checkpoint {
  options?: TurnOptions;
  /** For listing its items, and for resuming it. */
  run?: Run;
}

export interface Variables {
  /** Set by the client, by tools and by transitions. */
  values: JsonObject;
  /** The names that only a transition has set, which another transition may therefore overwrite. */
  fromEdges: string[];
  /** The names that were captured from hidden outputs. */
  hidden: string[];
  /** The hidden paths in those of them that are hidden only in part. */
  hiddenParts?: string[];
  /** The names that were captured from outputs that a model has read. */
  shown?: string[];
  /** From all the definitions that the conversation has run on. */
  marks?: VariableMarks;
  /** The defaults of agents that have handed the conversation on. */
  inherited: JsonObject;
}

/** The definitions that a turn runs on to its end, whatever is saved meanwhile. */
export interface PinnedSetup {
  digest: string;
  /** Set where they include the conversation's own tools. Otherwise the table `setups` has them. */
  stored?: Ref<Setup>;
}

/** What the next request of an OpenAI-compatible client needs to go on from this conversation. */
export interface CompletionOrigin {
  agent: string;
  /** The positions of the messages that the client sent, once they have joined the history. */
  clientMessages?: { start: number; end: number };
  /** The calls that have taken effect or still may, and that a repeat of the request would make again. */
  effects?: Turn['effects'];
}

export interface Ending {
  reason: 'end_call' | 'transfer_call' | 'hang_up';
  transfer?: Transfer;
}

// Turns

export type TurnType =
  /** A client's message, or its request that the model go on. */
  | 'message'
  /** A request to the OpenAI-compatible API. Its client keeps the history, and may itself be a model. */
  | 'completion'
  /** An agent's `on_start` tools and greeting. */
  | 'opening'
  /** The answer to results that came between turns. */
  | 'follow_up'
  /** The user has gone, so it only ends the conversation. */
  | 'hang_up'
  | 'run'
  | 'draft';

export interface QueuedTurn {
  id: string;
  type: TurnType;
  /** These three are taken when the turn starts. */
  input?: Ref<string | ContentPart[]>;
  variables?: Ref<JsonObject>;
  clientMessages?: Ref<NewMessage[]>;
  /** The tools that a completion's client runs itself. */
  clientTools?: Ref<OfferedTool[]>;
  oneCallAtATime?: boolean;
  toolChoice?: Ref<ToolChoice>;
  /** In place of the agent's. */
  outputSchema?: Ref<JsonObject>;
  /** The texts at which a completion's client wants a reply to end. */
  stop?: Ref<string[]>;
  interrupt?: boolean;
  /** Default: the agent's, from the turn's first attempt on. */
  maxSteps?: number;
  /** Set until the greeting has been said. */
  opening?: Ref<Opening>;
  /** Also set on another type of turn, once its agent turns out to be a workflow. */
  run?: Run;
  setup?: PinnedSetup;
  /** How many follow-ups in a row have led to this turn. */
  depth: number;
  traceparent: string;
  parentTraceparent?: string;
  createdAt: string;
}

export interface ActiveTurn extends QueuedTurn {
  steps: number;
  /** Set once it has looked up the found tools. */
  lookedUpFor?: Reach;
  output: TurnOutput;
  /** The latest view of each call, in the order in which they were made. */
  calls: Ref<Call>[];
  /** The calls that go back to a completion's client. */
  clientCalls?: Ref<NonNullable<Turn['tool_calls']>>;
  /** For each effect signature: the places in `calls` at which the model has made that call. */
  sentCalls?: Record<string, number[]>;
  /** The model's next reply can make no call: it has repeated one that it must not, or is to correct its answer. */
  mustAnswer?: boolean;
  usage: TurnUsage;
  /** The calls of the model's last reply, until all have a result. */
  step?: StepCall[];
  generationId?: string;
  /** The model that gave the latest reply. */
  model?: string;
  skippedModels?: SkippedModel[];
  /** The attempts that have failed since the latest reply. */
  outage?: Outage;
  correction?: Correction;
  /** Its answer must fit a schema, so nothing else joins its output. */
  givesData?: boolean;
  lostAttempts: number;
  /** When its wait for a person or a time began, in milliseconds since 1970, and how long its earlier ones took. */
  waitingSince?: number;
  waitedMs?: number;
  stopping?: 'interrupted' | 'cancelled';
  /** How much of the output the user heard before interrupting. */
  heardLength?: number;
}

/** Set while the model's latest replies could not be used. */
export interface Correction {
  /** What the model is told of the last one. */
  note: Ref<string>;
  emptyReplies: number;
  rejectedCalls: number;
}

export interface Outage {
  /** Times are in milliseconds since 1970. */
  since: number;
  failed: FailedModel[];
  next: NextAttempt;
}

export interface NextAttempt {
  /** The models that it may ask. */
  models: string[];
  notBefore: number;
  /** No other model can be asked after it. */
  isLastResort: boolean;
}

export interface FailedModel extends SkippedModel {
  attempts: number;
  /** Those of them whose reply broke off. */
  brokenReplies: number;
  /** Absent where asking it again would not help. */
  retryAt?: number;
}

/** What has been said to the user. */
export interface TurnOutput {
  pieces: Ref<string>[];
  /** Of the pieces together, in UTF-16 units. */
  length: number;
  /** It has reached its limit, and takes nothing more. */
  isFull?: boolean;
}

/** What an agent does before the first message. */
export interface Opening extends AgentSettings {
  tools: EffectiveTool[];
  greeting?: string;
  /** A client asked for the turn, so without a greeting the model speaks first. */
  mustSpeak: boolean;
}

/** What placeholders take from the agent. */
export interface AgentSettings {
  agentVariables?: JsonObject;
  timeZone?: string;
}

/** One attempt to have a model answer. It stays listed until its usage has been written. */
export interface Generation {
  id: string;
  turnId: string;
  traceparent: string;
  /** Set after a failure. */
  retry?: NextAttempt;
  stopped?: boolean;
  /** Set when it only produces the words to say while this call runs. */
  speech?: { callId: string; instruction: Ref<string>; model?: string };
}

/** The turn that is to answer results which came between turns. */
export interface FollowUp {
  id: string;
  depth: number;
  parentTraceparent: string;
  actions: ResultAction[];
}

interface InboxEntry {
  message: Ref<HistoryMessage>;
  /** Set for a call's result. Until the model has read it, the same call is not made again. */
  lateResult?: LateResult;
}

export interface LateResult extends Pick<OpenCall, 'signature' | 'effectSignature'> {
  callId?: string;
  blocksCalls?: boolean;
}

// Calls

/** What a model, a node or an opening asks for. */
export interface WantedCall extends Pick<
  CallOrder,
  | 'id'
  | 'model'
  | 'tool_name'
  | 'tool'
  | 'arguments'
  | 'repairs'
  | 'refusal'
  | 'idempotency_key'
  | 'scope'
  | 'timeless_arguments'
  | 'earlier_call_id'
  | 'defined_files'
  | 'resumes'
> {
  hiddenValues?: HiddenValue[];
  /** Its tool's `speech.during` is not said. */
  isQuiet?: boolean;
}

export interface OpenCall {
  id: string;
  turnId: string;
  order: Ref<StoredOrder>;
  /** With its tool and variables. */
  orderBytes: number;
  /** In its turn's `calls`. */
  position: number;
  /** The workflow node that made it. `index` is that of a loop's item, or else 0. */
  node?: { position: number; index: number };
  /** A digest of the tool's name and the arguments, by which a repeat is recognised. */
  signature?: string;
  /** Set for a model's call that is not harmless to repeat. It also covers the variables that the tool reads. */
  effectSignature?: string;
  /** Of the executor's last update. */
  revision: number;
  /** Set while it waits for a person. */
  wait?: Wait;
  /** Set while the workflow behind it only waits for this time. */
  idleUntil?: string;
  /** `speech.during` is kept for the moment at which it goes on after its approval. */
  speaksOnApproval?: boolean;
  withdrawn?: boolean;
  /** No step waits for it: its result joins the history between turns. */
  detached?: { blocksCalls: boolean; startsTurn: boolean };
}

/** What a call waits for. One that runs a workflow can wait for several things at once. */
export interface Wait {
  approval?: boolean;
  /** Set where it awaits a connection. Empty if that is another user's, whose call it repeats. */
  connectors?: string[];
  /** Tells one wait from the next, even if the update between them was overtaken. Absent in format 1. */
  signature?: string;
}

/** A call's order, kept so that it can be sent again. The calls of a step share their large parts. */
export interface StoredOrder {
  fields: Omit<CallOrder, 'tool' | 'scope'>;
  tool?: Ref<EffectiveTool>;
  scope: Ref<VariableScope>;
  hiddenValues?: HiddenValue[];
  /** Of its turn. */
  depth: number;
  traceparent: string;
}

export interface StepCall {
  callId: string;
  /** Set for an `on_start` call, which no model asked for. */
  toolName?: string;
  result?: StepResult;
}

export interface StepResult {
  /** For the model. */
  text: Ref<string>;
  files?: Ref<FileSummary[]>;
  isError?: boolean;
  clientCallId?: string;
  action: ResultAction;
}

/** What a call's result asks of its turn. */
export type ResultAction =
  | { type: 'model' | 'silent' | 'dry_run' | 'client' }
  /** Say a direct or template result. `visibleText` is what a model may know of it. */
  | { type: 'direct'; text: Ref<string>; visibleText: Ref<string> }
  | { type: 'ending'; ending: Ending };

// Workflows

/** A workflow under way. It is part of its turn, so it commits and recovers with it. */
export interface Run {
  plan: Ref<RunPlan>;
  input: Ref<Restricted>;
  /** In the order of the plan's. */
  nodes: RunNode[];
  /** The ids of the nodes' calls come from this. Default: the turn's id. */
  idSeed?: string;
  /** The nodes' outgoing Idempotency-Keys come from this. Default: the same as for their ids. */
  keySeed?: string;
  resumeOf?: string;
  isNodeTest?: boolean;
  /** By its placeholders, so far. */
  insertedBytes: number;
  /** The same for its loops' items, which have a limit of their own. */
  itemInsertedBytes?: number;
  /** For each kind of outcome: how many calls of large loops its turn still lists. */
  sampledCalls?: Record<string, number>;
  omittedCalls?: number;
  /** Of its nodes, so far. */
  outputBytes: number;
  /** The first failure that the run cannot go on from. */
  failure?: Failure;
  ending?: Ending;
  output?: Ref<Json>;
}

/** The definitions of a run, as they were when it started. */
export interface RunPlan extends AgentSettings {
  workflow: Pick<Workflow, 'name' | 'version' | 'output'>;
  nodes: { definition: WorkflowNode; needs: string[] }[];
  tools: { name: string; tool: Ref<EffectiveTool> }[];
}

export type NodeStatus = NodeProgress['status'];

export interface RunNode {
  type: 'tool' | 'model' | 'agent' | 'wait';
  status: NodeStatus;
  /** Its one call, once that is ordered. A loop and a wait have none. */
  calls: NodeCall[];
  /** Set once a loop has its list. */
  loop?: Loop;
  /** Set once a wait has its time. */
  waitUntil?: string;
  /** Why a loop or a wait did not succeed. */
  error?: Ref<Failure>;
  /** Its outcome is that of an earlier run. */
  reused?: boolean;
  /** The call of an earlier run that its own takes the place of. */
  resumes?: string;
  /** The output to assume, in the test of another node. */
  assumedOutput?: Ref<Json>;
}

interface NodeCall {
  /** Set where it is an earlier run's. Otherwise it is derived, and so needs no room here. */
  id?: string;
  /** Set once the call has ended. */
  outcome?: Ref<Pick<Call, 'output' | 'error'>>;
  /** The output as a model may see it, where that differs. */
  visibleOutput?: Ref<Json>;
}

/** A node's way through its list. Its size does not depend on the list's: each item that has ended is a row. */
export interface Loop {
  list: Ref<ListChunk[]>;
  /** The first item that has not been started or passed over. */
  next: number;
  counts: ItemCounts;
  /** Those parts of the input and of other nodes' outputs that its placeholders name. Set when it starts. */
  scope?: Ref<Restricted<JsonObject>>;
  /** Its turn lists all of its calls. */
  isListed?: boolean;
  hasDryRun?: boolean;
  /** What its items' outputs take of the run's limit. */
  outputBytes?: number;
  /** They have passed that limit, so the loop goes on without keeping them. */
  isOutputOmitted?: boolean;
  /** Set once it has succeeded. */
  output?: Ref<Json>;
  visibleOutput?: Ref<Json>;
}

export interface ListChunk {
  /** The index of its first item. */
  start: number;
  entries: Ref<ListEntry[]>;
}

export interface ListEntry extends Pick<RunNode, 'reused' | 'resumes'> {
  item: Restricted;
}

/** How a node or an item has ended. */
export interface Outcome {
  status: NodeStatus;
  callId?: string;
  output: Restricted;
  /** Only its call has the output. */
  isOutputOmitted?: boolean;
  error?: Failure;
  reused?: boolean;
}

/** Names a loop among those of its conversation. */
export interface LoopKey {
  turnId: string;
  /** Of its node, in the plan. */
  position: number;
}

export interface EndedItem extends LoopKey {
  index: number;
  outcome: Outcome;
}
