import { addAbortListener } from 'node:events';
import { Deadline, type Egress, type EgressRequest, type FailureReason } from '#egress';
import { isJsonObject } from '#json';
import { type Dialect, Session, STATELESS_VERSION } from './session';
import { type McpFailure, SessionHttp, statusOf } from './session-http';

const UNSUPPORTED_VERSION = -32022;
/** Some older servers never answer a method that they do not know. */
const MAX_PROBE_MS = 10_000;

export interface McpServer extends Pick<EgressRequest, 'onBodyProgress'> {
  egress: Egress;
  url: string;
  headers: Record<string, string>;
  /** For all requests together. */
  timeoutMs: number;
  signal: AbortSignal;
}

/** Opens sessions with one server, one after another, under one deadline. */
export class SessionOpener {
  private current?: Session;
  private halt?: [FailureReason, string];
  private readonly deadline: Deadline;
  private readonly abortListener: Disposable;

  constructor(private readonly server: McpServer) {
    const { timeoutMs, signal } = server;
    this.deadline = new Deadline(
      () => this.stop('timeout', `No complete reply within ${timeoutMs} ms`),
      timeoutMs,
    );
    const onAbort = (): void => this.stop('connection_lost', 'The request was stopped');
    if (signal.aborted) onAbort();
    this.abortListener = addAbortListener(signal, onAbort);
  }

  /** Tries the dialect that the server is known to speak, and finds another if it no longer does. */
  async open(known?: Dialect): Promise<Session | McpFailure> {
    if (known === undefined) return this.discover();
    const opened = await this.attempt(known, true);
    return opened instanceof Session || !isMisunderstanding(opened) ? opened : this.discover();
  }

  close(): void {
    this.deadline.clear();
    this.abortListener[Symbol.dispose]();
    this.current?.end();
  }

  /** From the newest dialect to the oldest, by `server/discover`, `initialize` and a GET. None of them runs a tool. */
  private async discover(): Promise<Session | McpFailure> {
    let probed = await this.probe();
    // A server that is being upgraded may refuse a version and list it.
    if (!(probed instanceof Session) && versionsIn(probed).includes(STATELESS_VERSION))
      probed = await this.probe();
    if (probed instanceof Session || this.halt || meetsEveryDialect(probed)) return probed;

    const initialized = await this.attempt('streamable');
    if (initialized instanceof Session || !isMisunderstanding(initialized)) return initialized;

    const streamed = await this.attempt('sse');
    if (streamed instanceof Session || this.current?.http.hasStream || meetsEveryDialect(streamed))
      return streamed;
    return isPassing(probed) || versionsIn(probed).length > 0 ? probed : initialized;
  }

  private async probe(): Promise<Session | McpFailure> {
    const ms = Math.min(this.server.timeoutMs / 2, MAX_PROBE_MS);
    const opening = this.attempt('stateless');
    const timer = setTimeout(() => {
      // A slow connection would be as slow for the next dialect.
      if (this.current?.http.hasSent) this.current.http.stop('timeout', `No reply within ${ms} ms`);
    }, ms);
    return opening.finally(() => clearTimeout(timer));
  }

  private async attempt(dialect: Dialect, isKnown = false): Promise<Session | McpFailure> {
    const { egress, url, headers, onBodyProgress } = this.server;
    this.current?.end();
    const http: SessionHttp = new SessionHttp(dialect, egress, headers, (bytes) => {
      const wait = onBodyProgress?.(bytes);
      return wait && this.deadline.pauseDuring(Promise.race([wait, http.stopped]));
    });
    if (!URL.canParse(url)) return http.stop('invalid_request', 'The URL is not valid');
    if (this.halt) return http.stop(...this.halt);
    const session = (this.current = new Session(dialect, http));
    return (await session.open(new URL(url), isKnown)) ?? session;
  }

  private stop(reason: FailureReason, message: string): void {
    this.halt ??= [reason, message];
    this.current?.http.stop(reason, message);
  }
}

/** The statuses with which a server turns away a dialect that it does not speak. */
export function isTurnedAway(failure: McpFailure): boolean {
  return [400, 404, 405].includes(statusOf(failure) ?? 0);
}

function isMisunderstanding(failure: McpFailure): boolean {
  return failure.type === 'error' || isTurnedAway(failure);
}

function meetsEveryDialect(failure: McpFailure): boolean {
  if (failure.type === 'http' && failure.exchange.type === 'failure') return !failure.exchange.sent;
  return [401, 429].includes(statusOf(failure) ?? 0);
}

/** It says nothing of the server's dialect, and may be gone at the next attempt. */
function isPassing(failure: McpFailure): boolean {
  if (failure.type === 'http' && failure.exchange.type === 'failure')
    return failure.exchange.reason !== 'bad_reply';
  return (statusOf(failure) ?? 0) >= 500;
}

/** The versions that a server lists as it refuses ours. */
function versionsIn(failure: McpFailure): unknown[] {
  if (failure.type !== 'error' || failure.error.code !== UNSUPPORTED_VERSION) return [];
  const { data } = failure.error;
  return isJsonObject(data) && Array.isArray(data.supported) ? data.supported : [];
}
