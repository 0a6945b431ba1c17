import { type Metadata, ServerInterceptingCall, type ServerInterceptor, status } from '@grpc/grpc-js';
import type { ServerInterceptingCallInterface, StatusObject } from '@grpc/grpc-js';
import { LIMITS, ToolbusError } from '#contracts';
import type { Reservation } from '../../memory/budget';
import {
  type MemoryBudgets,
  RECEIVE_WAIT_MS,
  type RequestBody,
  SMALL_MESSAGE_BYTES,
} from '../../memory/memory-budgets';
import type { Authenticator } from '../../requests/authenticator';
import { bearerKeyIn } from '../http/read-request';
import { SERVICE_NAME } from './loaded-proto';

/** So many requests may be arriving at once without a reservation, which spares most calls a second key check. */
const UNRESERVED_UPLOADS = 8;

/**
 * Counts gRPC requests against the memory budget. grpc-js gathers a whole message before it tells its size, so
 * under load a call reserves the largest size before its message is read.
 */
export class GrpcUploads {
  private unreserved = 0;

  constructor(
    private readonly authenticator: Authenticator,
    private readonly budgets: MemoryBudgets,
    private readonly statusOf: (refusal: ToolbusError) => StatusObject,
  ) {}

  readonly intercept: ServerInterceptor = ({ path, requestStream }, call) => {
    if (!path.startsWith(`/${SERVICE_NAME}/`)) return new ServerInterceptingCall(call);
    return requestStream ? withoutReadingAhead(this.limit(call)) : this.limit(call);
  };

  private limit(call: ServerInterceptingCallInterface): ServerInterceptingCall {
    let key: string | undefined;
    let holder: string | undefined;
    let upload: Pick<Reservation, 'release'> | undefined;
    // grpc-js keeps the chunks of a message until the call ends, so they are counted until then.
    let received: Reservation | undefined;
    let closing: AbortController | undefined;
    const refuse = (error: unknown): void =>
      call.sendStatus(
        error instanceof ToolbusError ? this.statusOf(error) : { code: status.INTERNAL, details: '' },
      );

    const reserve = async ({ signal }: AbortController): Promise<void> => {
      holder = await this.authenticator.budgetHolderOf(key, signal);
      const reservation = await this.budgets.received.reserve(holder, LIMITS.requestBytes, {
        waitMs: RECEIVE_WAIT_MS,
        signal,
      });
      reservation.onStall(() => refuse(new ToolbusError('unavailable', 'The request arrived too slowly.')));
      upload = reservation;
      if (signal.aborted) reservation.release();
    };
    const onReceiveMetadata = (metadata: Metadata, next: (metadata: Metadata) => void): void => {
      key = bearerKeyIn(metadata.get('authorization')[0]?.toString());
      upload = this.takeUnreserved();
      if (upload) next(metadata);
      else reserve((closing = new AbortController())).then(() => next(metadata), refuse);
    };
    const onReceiveMessage = (body: RequestBody, next: (body: RequestBody) => void): void => {
      received?.release();
      const isLarge = body.size > SMALL_MESSAGE_BYTES;
      if (isLarge && holder) received = this.budgets.received.add(holder, body.size);
      const pass = (): void => {
        upload?.release();
        next(body);
      };
      if (!isLarge || holder) return pass();
      const { signal } = (closing = new AbortController());
      this.authenticator
        .budgetHolderOf(key, signal)
        .then((found) => {
          holder = found;
          return this.budgets.received.reserve(found, body.size, { waitMs: RECEIVE_WAIT_MS, signal });
        })
        .then((reservation) => {
          received = reservation;
          if (signal.aborted) reservation.release();
          pass();
        }, refuse);
    };
    // grpc-js calls this at the end of every call.
    const onCancel = (): void => {
      closing?.abort();
      upload?.release();
      received?.release();
    };
    return new ServerInterceptingCall(call, {
      start: (next) => next({ onReceiveMetadata, onReceiveMessage, onCancel }),
    });
  }

  private takeUnreserved(): Pick<Reservation, 'release'> | undefined {
    if (this.unreserved >= UNRESERVED_UPLOADS) return undefined;
    this.unreserved++;
    let isReleased = false;
    return {
      release: () => {
        if (!isReleased) this.unreserved--;
        isReleased = true;
      },
    };
  }
}

/** grpc-js would gather sixteen messages of a stream. This passes one on only when the one before has been taken. */
function withoutReadingAhead(call: ServerInterceptingCallInterface): ServerInterceptingCall {
  let taken = Promise.resolve();
  const onReceiveMessage = (body: RequestBody, next: (body: RequestBody) => void): void => {
    void taken.then(() => next(body));
    taken = new Promise((release) => (body.reservation = { release }));
  };
  return new ServerInterceptingCall(call, { start: (next) => next({ onReceiveMessage }) });
}
