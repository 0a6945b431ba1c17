import {
  AgentOperations,
  AppendMessage,
  ApproveCall,
  assertMayUse,
  assertMayUseThroughAgent,
  type Caller,
  CancelCall,
  CancelTurn,
  CancelWorkflowRun,
  ConfirmConnection,
  CreateBrowserToken,
  CreateCall,
  CreateCompletionTurn,
  CreateConnectionLink,
  CreateConversation,
  CreateFile,
  CreateModelCall,
  CreateTurn,
  CreateWorkflowRun,
  DeleteConnection,
  DeleteConversation,
  DeleteFile,
  FollowConversation,
  ForkConversation,
  GetAccount,
  GetCall,
  GetConversation,
  GetFile,
  GetFileContent,
  GetFileUsage,
  GetTurn,
  GetUsage,
  GetUsageBreakdown,
  GetUser,
  GetVisibleAgent,
  GetVisibleCall,
  GetWorkflowRun,
  hasLists,
  InterruptConversation,
  ListAgentTools,
  ListAllTurns,
  ListCalls,
  ListConnections,
  ListConversations,
  ListFiles,
  ListLoopItems,
  ListMessages,
  ListTurns,
  ListVisibleAgents,
  ListVisibleTools,
  ListWorkflowRuns,
  notListed,
  type Operation,
  RejectCall,
  ResolveCall,
  RetryCall,
  SaveConnection,
  SearchTools,
  SearchAgentTools,
  SubmitCallResult,
  TakeWorkerCalls,
  ResumeWorkflowRun,
  TestWorkflowNode,
  ToolbusError,
  ToolOperations,
  WorkflowOperations,
} from '#contracts';
import type { CheckedInput } from './check-input';
import { assertOwnUser } from './user-and-actor';

/** The terms on which keys with lists or a fixed user may use some operations. */
interface Opening {
  operations: Operation[];
  needs?: 'no lists' | 'fixed user';
  /** Refuses what the request itself shows to be out of bounds. Its owner checks stored work, and filters lists. */
  check?(caller: Caller, input: CheckedInput): void;
}

/** An operation that is not here is closed to limited keys, as each new one is. */
const OPENINGS: Opening[] = [
  {
    operations: [GetAccount, ToolOperations.list, AgentOperations.list, ListVisibleTools, ListVisibleAgents],
  },
  {
    operations: readsByName(ToolOperations),
    check: (caller, { params }) => assertMayUse(caller, 'tools', params.name as string),
  },
  {
    operations: [...readsByName(AgentOperations), GetVisibleAgent],
    check: (caller, { params }) => assertMayUse(caller, 'agents', params.name as string),
  },
  {
    operations: [CreateCall, CreateModelCall],
    check: (caller, { body: { tool, agent } }) =>
      agent === undefined
        ? assertMayUse(caller, 'tools', tool as string)
        : assertMayUseThroughAgent(caller, agent as string, tool as string),
  },
  {
    operations: [ListAgentTools, SearchAgentTools],
    check: (caller, { body }) => assertMayUse(caller, 'agents', body.agent as string),
  },
  { operations: [GetCall, GetVisibleCall, ListCalls, RetryCall, CancelCall] },
  { operations: [ApproveCall, RejectCall, ResolveCall] },
  { operations: [CreateTurn, CreateCompletionTurn, CreateConversation], check: assertOnlyListedAgent },
  { operations: [GetTurn, ListTurns, ListAllTurns, CancelTurn, ListMessages, AppendMessage] },
  { operations: [GetConversation, ListConversations, DeleteConversation, ForkConversation] },
  { operations: [InterruptConversation, FollowConversation, CreateBrowserToken] },
  {
    operations: [
      CreateWorkflowRun,
      ResumeWorkflowRun,
      TestWorkflowNode,
      GetWorkflowRun,
      ListWorkflowRuns,
      CancelWorkflowRun,
    ],
    needs: 'no lists',
  },
  { operations: [ListLoopItems], needs: 'no lists' },
  { operations: [...readsByName(WorkflowOperations), WorkflowOperations.list], needs: 'no lists' },
  // Without "define", a worker runs only a conversation's own tools.
  { operations: [TakeWorkerCalls, SubmitCallResult], needs: 'no lists' },
  { operations: [CreateFile, GetFile, GetFileContent] },
  // A file belongs to no tool or agent, so lists alone cannot keep a key from those of other agents' conversations.
  { operations: [ListFiles, GetFileUsage, DeleteFile], needs: 'fixed user' },
  { operations: [SearchTools], check: assertOnlyListedAgent },
  { operations: [GetUsage, GetUsageBreakdown], needs: 'fixed user' },
  {
    operations: [
      GetUser,
      ListConnections,
      SaveConnection,
      CreateConnectionLink,
      ConfirmConnection,
      DeleteConnection,
    ],
    needs: 'fixed user',
    check: (caller, { params }) => assertOwnUser(caller, params.id),
  },
];

const OPENING_OF = new Map(
  OPENINGS.flatMap((opening) => opening.operations.map((operation) => [operation, opening] as const)),
);

function readsByName(kind: Record<'get' | 'getVersion' | 'listVersions', Operation>): Operation[] {
  return [kind.get, kind.getVersion, kind.listVersions];
}

function assertOnlyListedAgent(caller: Caller, { body: { agent, model, tools } }: CheckedInput): void {
  if (!hasLists(caller)) return;
  if (model !== undefined) throw notListed('a model without an agent');
  if (Array.isArray(tools) && tools.length > 0) throw notListed("a conversation's own tools");
  if (agent !== undefined) assertMayUse(caller, 'agents', agent as string);
}

function hasFixedUser({ restrictions }: Caller): boolean {
  return restrictions?.user !== undefined;
}

export function isLimited(caller: Caller): boolean {
  return hasLists(caller) || hasFixedUser(caller);
}

/** Why a key's limits close the whole operation to it, if they do. */
export function reasonToClose(operation: Operation, caller: Caller): string | undefined {
  if (!isLimited(caller)) return undefined;
  const opening = OPENING_OF.get(operation);
  if (!opening && hasFixedUser(caller))
    return `This key acts only for one user, and cannot use ${operation.id}.`;
  const isOpen =
    opening &&
    !(opening.needs === 'no lists' && hasLists(caller)) &&
    !(opening.needs === 'fixed user' && !hasFixedUser(caller));
  return isOpen ? undefined : notListed(operation.id).message;
}

export function assertWithinLimits(
  operation: Operation,
  caller: Caller | undefined,
  input: CheckedInput,
): void {
  if (!caller || !isLimited(caller)) return;
  // Suites and their runs are closed to such a key, and so is the work that they do.
  if (input.query.include_tests === true)
    throw new ToolbusError('forbidden', 'A key with lists or a fixed user cannot set include_tests.');
  OPENING_OF.get(operation)?.check?.(caller, input);
}
