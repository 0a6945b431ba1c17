import { type Static, Type } from '@sinclair/typebox';
import { defineOperation } from '../operation';
import {
  AnyJson,
  AnyObject,
  ById,
  Choice,
  Closed,
  Id,
  MapOf,
  Name,
  Page,
  pageQuery,
  Timestamp,
  UserId,
} from '../shapes';
import { Call, Failure, pendingApprovalsOf, pendingConnectionsOf } from './calls';
import { Turn, type TurnStatus } from './turns';
import { NodeId, NodeProgress, NodeStatus, runDetails } from './workflows';

export const RUN_STATUSES = [
  'running',
  'awaiting_approval',
  'awaiting_connection',
  'succeeded',
  'failed',
  'unknown',
  'cancelled',
] as const;
export const RunStatus = Choice(RUN_STATUSES);
export type RunStatus = Static<typeof RunStatus>;

export const WorkflowRun = Type.Object(
  {
    id: Id,
    /** Its events are this conversation's, and deleting that erases it. */
    conversation_id: Id,
    user: Type.Optional(UserId),
    suite_run_id: Type.Optional(Id),
    workflow: Name,
    workflow_version: Type.Integer(),
    status: RunStatus,
    input: AnyObject,
    output: AnyJson,
    nodes: MapOf(NodeProgress),
    calls: Type.Array(Call),
    error: Type.Optional(Failure),
    trace_id: Type.String(),
    created_at: Timestamp,
    finished_at: Type.Optional(Timestamp),
    ...runDetails,
  },
  { title: 'WorkflowRun' },
);
export type WorkflowRun = Static<typeof WorkflowRun>;

const STATUS_OF_TURN: Record<TurnStatus, RunStatus> = {
  queued: 'running',
  running: 'running',
  waiting: 'awaiting_approval',
  completed: 'succeeded',
  failed: 'failed',
  cancelled: 'cancelled',
};

/** Work that did not succeed is in doubt as a whole where one of its calls is. */
export function runStatusOf({ status, calls }: Turn): RunStatus {
  if (status === 'waiting' && awaitsOnlyConnections(calls)) return 'awaiting_connection';
  const hasStopped = status === 'failed' || status === 'cancelled';
  return hasStopped && calls.some((call) => call.status === 'unknown') ? 'unknown' : STATUS_OF_TURN[status];
}

function awaitsOnlyConnections(calls: Call[]): boolean {
  return calls.flatMap(pendingApprovalsOf).length === 0 && calls.flatMap(pendingConnectionsOf).length > 0;
}

/** A run is a turn, shown in other words. */
export function runOfTurn(turn: Turn): WorkflowRun | undefined {
  if (!turn.workflow) return undefined;
  const { id, conversation_id, user, suite_run_id, calls, error, trace_id, created_at, finished_at } = turn;
  const { name: workflow, version: workflow_version, ...progress } = turn.workflow;
  const status = runStatusOf(turn);
  return {
    id,
    conversation_id,
    user,
    suite_run_id,
    workflow,
    workflow_version,
    status,
    ...progress,
    calls,
    error,
    trace_id,
    created_at,
    finished_at,
  };
}

const starting = {
  method: 'POST',
  owner: 'orchestrator',
  access: ['run'],
  repeatable: true,
  statuses: [200, 202],
  response: WorkflowRun,
  ownerReply: Turn,
} as const;

const runFields = {
  user: Type.Optional(UserId),
  input: Type.Optional(AnyObject),
  variables: Type.Optional(AnyObject),
  wait: Type.Optional(Type.Boolean({ default: true })),
};

export const CreateWorkflowRun = defineOperation({
  ...starting,
  id: 'workflow_runs.create',
  summary: 'Run a workflow',
  path: '/v1/workflow-runs',
  body: Closed({ workflow: Name, ...runFields }),
});

export const TestWorkflowNode = defineOperation({
  ...starting,
  id: 'workflows.test_node',
  summary: 'Really run one node, on the input and the outputs of other nodes that are given',
  path: '/v1/workflows/{name}/nodes/{node}/test',
  params: Closed({ name: Name, node: NodeId }),
  body: Closed({ ...runFields, nodes: Type.Optional(AnyObject) }),
});

export const GetWorkflowRun = defineOperation({
  id: 'workflow_runs.get',
  summary: 'Read a run',
  method: 'GET',
  path: '/v1/workflow-runs/{id}',
  owner: 'orchestrator',
  access: ['read'],
  params: ById,
  response: WorkflowRun,
});

export const ListWorkflowRuns = defineOperation({
  id: 'workflow_runs.list',
  summary: 'List runs, newest first',
  method: 'GET',
  path: '/v1/workflow-runs',
  owner: 'orchestrator',
  access: ['read'],
  query: Closed({ ...pageQuery, user: Type.Optional(UserId), workflow: Type.Optional(Name) }),
  response: Page(WorkflowRun),
});

export const CancelWorkflowRun = defineOperation({
  id: 'workflow_runs.cancel',
  summary: 'Start no further node. The run ends once the calls that were sent have their outcomes',
  method: 'POST',
  path: '/v1/workflow-runs/{id}/cancel',
  owner: 'orchestrator',
  access: ['run'],
  params: ById,
  response: WorkflowRun,
});

export const ResumeWorkflowRun = defineOperation({
  ...starting,
  id: 'workflow_runs.resume',
  summary:
    'Make a new run from a failed or unknown one, without what has succeeded. A repeat gives that same run',
  path: '/v1/workflow-runs/{id}/resume',
  params: ById,
  body: Closed({ wait: runFields.wait }),
});

export const LoopItem = Type.Object(
  {
    index: Type.Integer(),
    item: AnyJson,
    status: NodeStatus,
    output: AnyJson,
    call_id: Type.Optional(Id),
    error: Type.Optional(Failure),
    reused: NodeProgress.properties.reused,
    output_omitted: NodeProgress.properties.output_omitted,
  },
  { title: 'LoopItem' },
);
export type LoopItem = Static<typeof LoopItem>;

export const ListLoopItems = defineOperation({
  id: 'workflow_runs.list_items',
  summary: "List the items of a run's loop, in order",
  method: 'GET',
  path: '/v1/workflow-runs/{id}/nodes/{node}/items',
  owner: 'orchestrator',
  access: ['read'],
  params: Closed({ id: Id, node: NodeId }),
  query: Closed({ ...pageQuery, status: Type.Optional(NodeStatus) }),
  response: Page(LoopItem),
});
