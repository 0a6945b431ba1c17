// A conversation's state as format 1 stored it, with every value in the state itself.
import type {
  BillingContext,
  Call,
  CallOrder,
  ConversationTool,
  EffectiveTool,
  NodeProgress,
} from '#contracts';
import type { TenantLimits, ToolChoice, Turn, VariableScope, WorkflowNode } from '#contracts';
import type { Json, JsonObject } from '#json';
import type * as Current from '../../machine/state';
import type { MessageV1 } from '../../messages/message-format';
import type { OfferedTool } from '../../providers';

export interface CheckpointV1 extends Omit<Current.Checkpoint, 'variables'> {
  variables: JsonObject;
  edgeVariables: string[];
  hiddenVariables: string[];
  inheritedVariables: JsonObject;
}

type Unchanged =
  | 'id'
  | 'model'
  | 'phone'
  | 'fingerprint'
  | 'forkedFrom'
  | 'parent'
  | 'nestedIn'
  | 'openingTurnId'
  | 'createdAt'
  | 'lastEventId'
  | 'historyEpoch'
  | 'ended'
  | 'deletion';

export interface StateV1 extends CheckpointV1, Pick<Current.ConversationState, Unchanged> {
  tenantId: string;
  limits: TenantLimits;
  terms?: BillingContext;
  tools?: ConversationTool[];
  chatOrigin?: { agent: string; brought?: { start: number; end: number } };
  holdsRun?: boolean;
  holdsDraft?: boolean;
  greeting?: string;
  turn?: ActiveTurnV1;
  queue: TurnV1[];
  calls: OpenCallV1[];
  generations: (Omit<Current.Generation, 'speech'> & { speech?: { callId: string; instruction: string } })[];
  inbox: { message: MessageV1; call?: { toolName: string; arguments: JsonObject; blocksCalls: boolean } }[];
  followUp?: Omit<Current.FollowUp, 'actions'> & { consequences: ActionV1[] };
}

export interface TurnV1 extends Pick<
  Current.QueuedTurn,
  'id' | 'interrupt' | 'depth' | 'traceparent' | 'parentTraceparent' | 'createdAt'
> {
  input?: string;
  chat?: { tools: OfferedTool[]; oneCallAtATime?: boolean };
  brought?: MessageV1[];
  variables?: JsonObject;
  toolChoice?: ToolChoice;
  /** Its `tools` were only those that had yet to run. */
  opening?: Current.Opening;
  hangsUp?: boolean;
  run?: RunV1;
  setupDigest?: string;
}

type UnchangedProgress =
  'steps' | 'maxSteps' | 'usage' | 'generationId' | 'lostAttempts' | 'stopping' | 'heardLength';

export interface ActiveTurnV1 extends TurnV1, Pick<Current.ActiveTurn, UnchangedProgress> {
  output: string;
  calls: Call[];
  handedBack?: Turn['tool_calls'];
  step?: {
    callId: string;
    toolName: string;
    result?: { content: string; isError?: boolean; handedBackAs?: string; consequence: ActionV1 };
  }[];
}

export type ActionV1 =
  | Exclude<Current.ResultAction, { type: 'direct' }>
  | { type: 'direct'; utterance: { text: string; historyText: string } };

export interface OpenCallV1 extends Pick<
  Current.OpenCall,
  'revision' | 'speaksOnApproval' | 'withdrawn' | 'detached'
> {
  awaitsApproval?: boolean;
  order: Omit<CallOrder, 'context' | 'scope'> &
    VariableScope & { tenant_id: string; limits: TenantLimits; terms?: BillingContext };
  depth: number;
  traceparent: string;
}

export interface RunV1 extends Current.AgentSettings, Pick<Current.Run, 'keySeed' | 'failure' | 'ending'> {
  workflow: Current.RunPlan['workflow'];
  tools: EffectiveTool[];
  input: JsonObject;
  visibleInput?: Json;
  nodes: (NodeProgress & { definition: WorkflowNode; needs: string[]; visibleOutput?: Json })[];
  insertedBytes?: number;
}
