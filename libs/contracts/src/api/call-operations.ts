import { Type } from '@sinclair/typebox';
import { CallRecord } from '../internal/call-messages';
import { defineOperation } from '../operation';
import { AnyObject, ById, Closed, Id, Name, Page, pageQuery, UserId } from '../shapes';
import { Call, CallStatus, ResolvedOutcome } from './calls';
import { Mode } from './tools';
import { endedQuery, workFilters } from './work-filters';

const wait = Type.Optional(Type.Boolean({ default: true }));
const oneCall = { owner: 'executor', response: Call, ownerReply: CallRecord } as const;

export const CreateCall = defineOperation({
  ...oneCall,
  id: 'calls.create',
  summary: 'Run one tool with no model',
  method: 'POST',
  path: '/v1/calls',
  access: ['run'],
  repeatable: true,
  body: Closed({
    tool: Name,
    arguments: Type.Optional(AnyObject),
    variables: Type.Optional(AnyObject),
    user: Type.Optional(UserId),
    mode: Type.Optional(Mode),
    wait,
  }),
  statuses: [200, 202],
});

export const GetCall = defineOperation({
  ...oneCall,
  id: 'calls.get',
  summary: 'Read a call',
  method: 'GET',
  path: '/v1/calls/{id}',
  access: ['read'],
  params: ById,
});

export const ListCalls = defineOperation({
  id: 'calls.list',
  summary: 'List calls, newest first',
  method: 'GET',
  path: '/v1/calls',
  owner: 'executor',
  access: ['read'],
  query: Closed({
    ...pageQuery,
    status: Type.Optional(CallStatus),
    tool: Type.Optional(Name),
    conversation_id: Type.Optional(Id),
    user: Type.Optional(UserId),
    ...workFilters,
    ...endedQuery,
    refused_parameter: Type.Optional(Type.String({ minLength: 1, maxLength: 256 })),
    needs_attention: Type.Optional(
      Type.Boolean({
        description: 'Only failed and unknown calls that are not resolved, retried or repeats',
      }),
    ),
  }),
  response: Page(Call),
  ownerReply: Page(CallRecord),
});

export const RetryCall = defineOperation({
  ...oneCall,
  id: 'calls.retry',
  summary: 'Make a new call from a failed or unknown one. A repeat gives that same new call',
  method: 'POST',
  path: '/v1/calls/{id}/retry',
  access: ['run'],
  repeatable: true,
  params: ById,
  body: Closed({
    wait,
    newest_version: Type.Optional(
      Type.Boolean({ default: false, description: "Use the tool's newest version, not the one that failed" }),
    ),
  }),
  statuses: [200, 202],
});

export const CancelCall = defineOperation({
  ...oneCall,
  id: 'calls.cancel',
  summary: 'Cancel a call. An attempt that was sent still ends with its true outcome',
  method: 'POST',
  path: '/v1/calls/{id}/cancel',
  access: ['run'],
  params: ById,
});

export const ApproveCall = defineOperation({
  ...oneCall,
  id: 'calls.approve',
  summary: 'Let a call that awaits approval run',
  method: 'POST',
  path: '/v1/calls/{id}/approve',
  access: ['approve'],
  repeatable: true,
  params: ById,
});

export const RejectCall = defineOperation({
  ...oneCall,
  id: 'calls.reject',
  summary: 'Refuse a call that awaits approval. The model is told the reason',
  method: 'POST',
  path: '/v1/calls/{id}/reject',
  access: ['approve'],
  repeatable: true,
  params: ById,
  body: Closed({ reason: Type.Optional(Type.String({ maxLength: 10_000 })) }),
});

export const ResolveCall = defineOperation({
  ...oneCall,
  id: 'calls.resolve',
  summary: 'Record what became of an unknown call, or close a failed one',
  method: 'POST',
  path: '/v1/calls/{id}/resolve',
  access: ['approve'],
  repeatable: true,
  params: ById,
  body: Closed({ outcome: ResolvedOutcome, note: Type.Optional(Type.String({ maxLength: 10_000 })) }),
});
