import {
  type ChangeEvent,
  type ConversationEvent,
  type Operation,
  type PayloadOf,
  ToolbusError,
  type WorkerEvent,
} from '#contracts';
import type { Log } from '#telemetry';
import type { RequestBody } from '../memory/memory-budgets';

/** A request as an API has read it. Nothing in it is checked yet. */
export interface ApiRequest {
  key: string | undefined;
  idempotencyKey?: string;
  /** `Toolbus-Actor`, as it was written. */
  actor?: string;
  /** Takes the name in lower case. Absent in an API that has no conditional operations. */
  header?(name: string): string | undefined;
  /** Absent where the API has parsed the body itself. */
  body?: RequestBody;
  /** What follows the body's `data`. */
  upload?: Upload;
  /** Called with the body's bytes once the key is accepted, so that an unauthenticated body is never parsed. */
  readInput(bytes: Uint8Array | undefined): RawInput | Promise<RawInput>;
  /** Names the holder against whose memory budget the API must count a large reply. */
  onAuthenticated?(holder: string): void;
  /** The input is no longer needed, although the answer may take long. */
  onInputUsed?(): void;
  /** Aborts when the client goes away. That ends the waiting, never the work. */
  signal: AbortSignal;
}

/** A file's bytes as they arrive. None is read before the first is asked for. */
export interface Upload {
  /** If the client has announced it. */
  size?: number;
  bytes: AsyncIterable<Uint8Array>;
}

/** A file's bytes. It holds a slot until `pipeTo` has ended, so an API must call that. */
export interface Download {
  /** Where in the file they begin, and how many they are. */
  offset: number;
  size: number;
  /** Rejects if not all were written. `write` resolves once the client can take more. */
  pipeTo(write: (bytes: Uint8Array) => Promise<void> | void): Promise<void>;
}

export interface RawInput {
  params?: Record<string, unknown>;
  query?: Record<string, unknown>;
  body?: unknown;
}

export interface Reply<Body = unknown> {
  status: number;
  body: Body;
  etag?: string;
  /** In place of the body's `data`. */
  download?: Download;
}

/** Returns a promise if the client cannot take more yet. It resolves once the client can, or has gone. */
export type EventSink<Event = ConversationEvent> = (event: Event) => Promise<void> | undefined;

export interface EventStream<Event = ConversationEvent> {
  /** Resolves after the last event, or rejects with the reason why the stream was cut short. */
  pipeTo(sink: EventSink<Event>): Promise<void>;
}

export type Answer = Reply | EventStream;

export function isEventStream(answer: Answer): answer is EventStream {
  return 'pipeTo' in answer;
}

export interface Client {
  /** Absent where the API has its own proof of who is calling. */
  keySha256?: string;
  signal: AbortSignal;
  upload?: Upload;
  /** Frees the admission slot and the request body, once the work has been accepted or refused. */
  onSubmitted?: () => void;
}

export type Handler<O extends Operation = Operation, A = Answer> = (
  request: PayloadOf<O>,
  client: Client,
) => Promise<A>;

/** For an operation that needs more than forwarding. APIs send every stream's events like a conversation's. */
export function handle<O extends Operation>(
  operation: O,
  handler: Handler<O, Answer | EventStream<WorkerEvent> | EventStream<ChangeEvent>>,
): [Operation, Handler] {
  return [operation, handler as Handler];
}

/** Anything but a `ToolbusError` is a bug: it goes to the log, and the client learns nothing of it. */
export function publicErrorOf(error: unknown, log: Log): ToolbusError {
  if (error instanceof ToolbusError) return error;
  log.error({ err: error }, 'A request failed');
  return new ToolbusError('internal', "Toolbus failed to handle the request. The operator's log says why.");
}
