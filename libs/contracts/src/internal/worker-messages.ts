import { type Static, Type } from '@sinclair/typebox';
import { WorkerAbort, WorkerCall } from '../api/workers';
import { defineBroadcast } from '../messaging';
import { Id, Name, Tagged } from '../shapes';

// An executor asks who can run a call, sends it to one stream, once, and then asks whether that worker is still there.
// Any of these may be lost: that can delay a call or leave it unknown, but never runs it twice.

/** The key of a tenant's group, worker or stream. Without an id, that of its saved tools. */
export function workerKey(tenantId: string, id = 'saved'): string {
  return `${tenantId}_${id}`;
}

/** Keyed by group. Each stream that can run the tool answers `free`. */
export const WorkerWanted = defineBroadcast(
  'worker_wanted',
  Type.Object({ token: Id, tool: Name, user: Type.Optional(Type.String()) }),
);

/** Keyed by stream. One that has closed answers `undelivered`. */
export const WorkerCalled = defineBroadcast('worker_called', WorkerCall);

/** Keyed by worker, so it reaches whichever stream that worker has now. */
export const WorkerSignal = defineBroadcast(
  'worker_notice',
  Tagged([
    Type.Object({ type: Type.Literal('probe'), token: Id }),
    Type.Object({ type: Type.Literal('abort'), abort: WorkerAbort }),
    Type.Object({ type: Type.Literal('replaced'), by_stream: Id }),
  ]),
);

const AttemptUpdate = Tagged([
  Type.Object({ type: Type.Literal('free'), worker: Id, stream: Id }),
  Type.Object({ type: Type.Literal('undelivered'), stream: Id }),
  Type.Object({ type: Type.Literal('present') }),
  /** The call's row has changed. */
  Type.Object({ type: Type.Literal('changed') }),
]);
export type WorkerAttemptUpdate = Static<typeof AttemptUpdate>;

/** Keyed by the attempt's token, for the executor that waits on it. */
export const WorkerAttemptUpdate = defineBroadcast('worker_attempt', AttemptUpdate);
