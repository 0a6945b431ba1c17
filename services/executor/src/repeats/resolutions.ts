import { Injectable } from '@nestjs/common';
import {
  authorOf,
  idempotencyMismatch,
  isUnsuccessful,
  type PayloadOf,
  type ResolveCall,
  ToolbusError,
} from '#contracts';
import { CallChanges } from '../calls/call-changes';
import { mayAccess } from '../calls/key-access';
import { isErased, type StoredCall } from '../calls/stored-call';
import { isResolvable, resolve } from '../calls/transitions';
import { CallReader } from '../storage/call-reader';
import { OnceKeys } from '../storage/once-keys';
import { requireNoTest } from '../suites/require-no-test';

type Request = PayloadOf<typeof ResolveCall>;

/** Records what people have found out about unknown and failed calls. */
@Injectable()
export class Resolutions {
  constructor(
    private readonly reader: CallReader,
    private readonly changes: CallChanges,
    private readonly keys: OnceKeys,
  ) {}

  /** Resolving a repeat resolves the first call, and gives that. */
  async record(request: Request): Promise<StoredCall> {
    const named = await this.reader.get(request.caller, request.params.id);
    requireNoTest(named, 'resolved');
    const first = await this.reader.firstOf(named);
    if (!isErased(first)) {
      if (!mayAccess(request.caller, first)) throw firstOutOfReach();
      return this.resolveStored(first, request);
    }

    // The repeat is all that is left by which to free the key, and so it shows the resolution too.
    const { outcome } = request.body;
    if (!isUnsuccessful(first.status) && first.status !== 'cancelled') throw notResolvable(first.status);
    if (!isResolvable(named)) throw notResolvable(named.status);
    if (!(await this.keys.resolveErased(named, first.id, outcome))) throw resolvedBefore();
    return this.resolveStored(named, request);
  }

  private async resolveStored(seen: StoredCall, request: Request): Promise<StoredCall> {
    const { request_id: requestId, fingerprint, caller, body } = request;
    const given = {
      outcome: body.outcome,
      note: body.note,
      at: new Date().toISOString(),
      requestId,
      fingerprint,
      author: authorOf(caller),
    };
    const { call } = await this.changes.apply(seen, (current) => resolve(current, given));
    const { resolution } = call.progress;
    if (!resolution) throw notResolvable(call.status);
    if (resolution.requestId !== requestId) throw resolvedBefore();
    if (resolution.fingerprint !== fingerprint) throw idempotencyMismatch();
    return call;
  }
}

function notResolvable(status: string): ToolbusError {
  return new ToolbusError(
    'conflict',
    `Only a failed or unknown call can be resolved; this one is ${status}.`,
  );
}

function firstOutOfReach(): ToolbusError {
  const detail = 'This call repeats one that this key cannot act on. Resolve it with a key that can.';
  return new ToolbusError('forbidden', detail);
}

function resolvedBefore(): ToolbusError {
  return new ToolbusError('conflict', 'The call has already been resolved. Read it to see how.');
}
