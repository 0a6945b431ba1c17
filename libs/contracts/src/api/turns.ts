import { type Static, Type } from '@sinclair/typebox';
import { defineOperation } from '../operation';
import {
  AnyJson,
  AnyObject,
  ById,
  Choice,
  Closed,
  Count,
  Id,
  Name,
  Nullable,
  Page,
  PageQuery,
  pageQuery,
  Timestamp,
  UserId,
} from '../shapes';
import { Call, Failure } from './calls';
import { Version } from './definition-operations';
import { Content, InputParts } from './files';
import { OutputSchema } from './output-schema';
import { endedQuery, workFilters } from './work-filters';
import { WorkflowProgress } from './workflows';

export const TurnStatus = Choice(['queued', 'running', 'waiting', 'completed', 'failed', 'cancelled']);
export type TurnStatus = Static<typeof TurnStatus>;

export function hasTurnEnded(status: TurnStatus): boolean {
  return status === 'completed' || status === 'failed' || status === 'cancelled';
}

export const StopReason = Choice([
  'answer',
  'direct',
  'dry_run',
  'silent',
  'end_call',
  'transfer_call',
  'max_steps',
  'interrupted',
  'tool_calls',
  'length',
  'refusal',
]);
export type StopReason = Static<typeof StopReason>;

export const Transfer = Type.Object({ number: Type.String() });
export type Transfer = Static<typeof Transfer>;

export const TurnUsage = Type.Object({
  model_calls: Count,
  input_tokens: Count,
  output_tokens: Count,
  model_cost_micros: Count,
  /** These two are parts of `input_tokens`, and are left out where they are 0. */
  cache_read_tokens: Type.Optional(Count),
  cache_write_tokens: Type.Optional(Count),
});
export type TurnUsage = Static<typeof TurnUsage>;

export const SkippedModel = Type.Object(
  { model: Type.String(), error: Failure },
  { title: 'SkippedModel', description: 'A model in whose place a fallback was asked, and why' },
);
export type SkippedModel = Static<typeof SkippedModel>;

export const Turn = Type.Object(
  {
    id: Id,
    conversation_id: Id,
    user: Type.Optional(UserId),
    suite_run_id: Type.Optional(Id),
    status: TurnStatus,
    stop_reason: Nullable(StopReason),
    output: Type.String({ description: 'The text said to the user, speech during calls aside' }),
    /** The answer, parsed, where an `output_schema` applies. */
    data: Type.Optional(AnyJson),
    calls: Type.Array(Call),
    tool_calls: Type.Optional(
      Type.Array(Type.Object({ id: Type.String(), name: Type.String(), arguments: AnyObject }), {
        description: 'Calls that were handed back to an OpenAI-compatible client, for its own tools',
      }),
    ),
    agent: Nullable(Type.String()),
    state: Nullable(Type.String()),
    model: Type.Optional(Type.String({ description: 'The model that gave its latest reply' })),
    skipped_models: Type.Optional(Type.Array(SkippedModel)),
    usage: TurnUsage,
    workflow: Type.Optional(WorkflowProgress),
    transfer: Type.Optional(Transfer),
    error: Type.Optional(Failure),
    effects: Type.Optional(
      Type.Array(Type.Object({ call_id: Id, tool: Type.String() }, { title: 'TurnEffect' }), {
        description:
          'If an OpenAI-compatible request did not complete: its calls that took effect, or still may',
      }),
    ),
    trace_id: Type.String(),
    created_at: Timestamp,
    finished_at: Type.Optional(Timestamp),
  },
  { title: 'Turn' },
);
export type Turn = Static<typeof Turn>;

const FunctionName = Closed({ name: Type.String({ maxLength: 256 }) });

export const ToolChoice = Type.Union([
  Choice(['auto', 'none', 'required']),
  Closed({
    type: Choice(['function', 'allowed_tools']),
    function: Type.Optional(FunctionName),
    allowed_tools: Type.Optional(
      Closed({
        mode: Choice(['auto', 'required']),
        tools: Type.Array(Closed({ type: Type.Literal('function'), function: FunctionName }), {
          minItems: 1,
        }),
      }),
    ),
  }),
]);
export type ToolChoice = Static<typeof ToolChoice>;

export const TurnInput = Closed(
  {
    agent: Type.Optional(Name),
    /** Needs `define`. The conversation keeps to it. */
    agent_version: Type.Optional(Version),
    conversation_id: Type.Optional(Id),
    user: Type.Optional(UserId),
    input: Type.Optional(Content),
    parts: Type.Optional(InputParts),
    variables: Type.Optional(AnyObject),
    tool_choice: Type.Optional(ToolChoice),
    output_schema: Type.Optional(OutputSchema),
    stream: Type.Optional(Type.Boolean({ default: false })),
    wait: Type.Optional(Type.Boolean({ default: true })),
    interrupt: Type.Optional(Type.Boolean({ default: false })),
  },
  { title: 'TurnInput', description: 'Give either `agent` or `conversation_id`' },
);
export type TurnInput = Static<typeof TurnInput>;

const oneTurn = { owner: 'orchestrator', browser: true, response: Turn } as const;

export const CreateTurn = defineOperation({
  ...oneTurn,
  id: 'turns.create',
  summary: 'Run the model and its tools to an answer',
  method: 'POST',
  path: '/v1/turns',
  access: ['run'],
  repeatable: true,
  body: TurnInput,
  statuses: [200, 202],
  ownerReply: Type.Object({
    turn: Turn,
    /** Every event of the turn has a higher id than this. */
    events_after: Count,
  }),
});

export const GetTurn = defineOperation({
  ...oneTurn,
  id: 'turns.get',
  summary: 'Read a turn',
  method: 'GET',
  path: '/v1/turns/{id}',
  access: ['read'],
  params: ById,
});

export const CancelTurn = defineOperation({
  ...oneTurn,
  id: 'turns.cancel',
  summary: 'Cancel a turn and its unsent calls. A turn that has ended stays as it is',
  method: 'POST',
  path: '/v1/turns/{id}/cancel',
  access: ['run'],
  params: ById,
});

export const ListTurns = defineOperation({
  id: 'turns.list',
  summary: "List a conversation's turns, oldest first",
  method: 'GET',
  path: '/v1/conversations/{id}/turns',
  owner: 'orchestrator',
  access: ['read'],
  params: ById,
  query: PageQuery,
  response: Page(Turn),
});

export const ListAllTurns = defineOperation({
  id: 'turns.list_all',
  summary: 'List turns across conversations, newest first',
  method: 'GET',
  path: '/v1/turns',
  owner: 'orchestrator',
  access: ['read'],
  query: Closed({
    ...pageQuery,
    status: Type.Optional(TurnStatus),
    user: Type.Optional(UserId),
    ...workFilters,
    ...endedQuery,
  }),
  response: Page(Turn),
});
