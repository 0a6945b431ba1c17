import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../limits';
import { defineOperation } from '../operation';
import { AnyJson, AnyObject, ById, Choice, Closed, Id, Name, UserId } from '../shapes';

export const WorkerCall = Type.Object(
  {
    id: Id,
    /** Fences the result: it is good for this attempt only. */
    token: Id,
    attempt: Type.Integer(),
    tool: Name,
    function: Name,
    /** Hidden inputs included, with their secrets. */
    arguments: AnyObject,
    conversation_id: Type.Optional(Id),
    user: Type.Optional(UserId),
    idempotency_key: Type.String(),
    timeout_ms: Type.Integer(),
    traceparent: Type.String(),
  },
  { title: 'WorkerCall' },
);
export type WorkerCall = Static<typeof WorkerCall>;

export const WorkerAbort = Type.Object({
  id: Id,
  token: Id,
  reason: Choice(['cancelled', 'timeout', 'abandoned']),
});
export type WorkerAbort = Static<typeof WorkerAbort>;

export type WorkerEvent =
  | { name: 'ready'; data: { worker_id: string } }
  | { name: 'call'; data: WorkerCall }
  | { name: 'abort'; data: WorkerAbort };

export const TakeWorkerCalls = defineOperation({
  id: 'worker.calls',
  summary: 'Server-sent events: `ready`, then each `call` for this worker to run or to `abort`',
  method: 'GET',
  path: '/v1/worker/calls',
  owner: 'gateway',
  access: ['define', 'run'],
  query: Closed({
    tools: Type.Optional(
      Type.String({
        pattern: '^[A-Za-z0-9_.-]+(,[A-Za-z0-9_.-]+)*$',
        maxLength: 12_000,
        description: 'names of saved tools, with commas between them',
      }),
    ),
    group: Type.Optional(Id),
    worker_id: Type.Optional(Id),
  }),
});

export const WorkerResult = Closed(
  {
    token: Id,
    output: Type.Optional(AnyJson),
    files: Type.Optional(
      Type.Array(Id, {
        maxItems: LIMITS.filesPerCall,
        description: 'The files that the call gives. Default: those that stand in `output`',
      }),
    ),
    error: Type.Optional(
      Closed({
        message: Type.String({ maxLength: 10_000 }),
        kind: Type.Optional(Choice(['refused', 'crashed', 'busy', 'unknown'], { default: 'refused' })),
      }),
    ),
  },
  { title: 'WorkerResult' },
);
export type WorkerResult = Static<typeof WorkerResult>;

export const SubmitCallResult = defineOperation({
  id: 'calls.result',
  summary: "Give a worker's result. It is 409 once the attempt has ended",
  method: 'POST',
  path: '/v1/calls/{id}/result',
  owner: 'executor',
  access: ['define', 'run'],
  repeatable: true,
  params: ById,
  body: WorkerResult,
  statuses: [204],
});
