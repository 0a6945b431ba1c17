import type { EffectiveTool, Target } from '#contracts';
import type { Egress, EgressRequest } from '#egress';
import type { JsonObject } from '#json';
import type { InsertBudget } from '#placeholders';
import type { AttemptResult, CLOSED_ELSEWHERE } from '../calls/attempt-result';
import type { ArgumentFiles } from '../files/argument-files';
import type { StoreFile } from '../files/result-files';
import type { HttpOutcome } from './http-reply';

/** What a target is told of a call. It holds secrets; the caller redacts them from whatever comes back. */
export interface CallContext {
  tool: EffectiveTool;
  /** The final arguments. */
  input: JsonObject;
  /** Set if they name files. The call may read each. */
  files?: ArgumentFiles;
  /** For placeholders: `vars`, `system`, `secrets` and `input`. */
  scope: JsonObject;
  /** To be passed to every filling of placeholders. */
  budget: InsertBudget;
  /** The same for every attempt, and for a manual retry. */
  idempotencyKey: string;
  /** It is a manual retry of a call that may have taken effect. */
  followsUnknown?: boolean;
  /** The agent's time zone. */
  timeZone?: string;
  /** Set in a test whose case fixes the time. */
  now?: string;
  signingSecret: string;
  /** Set if the target has `callback`. */
  callbackUrl?: string;
}

export interface WorkerOrder {
  group?: string;
  function: string;
  arguments: JsonObject;
}

export type SendOutcome = AttemptResult | typeof CLOSED_ELSEWHERE;

export interface AttemptContext {
  /**
   * Sends a request, and reads its reply within the size limit and this replica's memory. A success that is not text
   * goes to `storeFile`, and is left out without it.
   */
  sendHttp: (
    request: Omit<EgressRequest, 'maxBytes' | 'onBodyProgress'>,
    storeFile?: StoreFile,
  ) => Promise<HttpOutcome>;
  storeFile: StoreFile;
  /** For a protocol that reads its own replies. It must await `onBodyProgress` as it does. */
  egress: Egress;
  onBodyProgress: (bytesSoFar: number) => Promise<void> | undefined;
  runOnWorker: (order: WorkerOrder) => Promise<SendOutcome>;
  traceparent: string;
  /** For the whole attempt, however many requests it makes. */
  timeoutMs: number;
  signal: AbortSignal;
}

export interface PreparedRequest {
  /** Values made from secrets, such as a Basic token. They are redacted too. */
  derivedSecrets?: string[];
  send(attempt: AttemptContext): Promise<SendOutcome>;
  /**
   * Finds out, without causing it, whether an earlier attempt with an unknown outcome took effect, perhaps in
   * another process. Any result but success leaves the outcome unknown, and it is asked again a few times.
   */
  lookUp?(attempt: AttemptContext): Promise<AttemptResult>;
}

export interface TargetSender<T extends Target = Target> {
  /** Whether its prepared requests have a `lookUp`. */
  canLookUp?(target: T): boolean;
  /** Runs before each attempt is recorded, and sends nothing. Throws `UnsendableCall`, `MissingVariable` or `too_large`. */
  prepare(target: T, call: CallContext): PreparedRequest;
}
