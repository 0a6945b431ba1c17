import { addAbortListener } from 'node:events';
import { Deadline, type Egress, type EgressRequest, type FailureReason } from '#egress';
import { isJsonObject } from '#json';
import { type Dialect, STATELESS_VERSION } from './dialect';
import { Session } from './session';
import { type McpFailure, SessionHttp, statusOf } from './session-http';

const UNSUPPORTED_VERSION = -32022;
/** A header that differs from the body, and a missing capability. Only a stateless server gives these. */
const STATELESS_ERRORS: unknown[] = [-32020, -32021];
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
  private isProbeRefused = false;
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

  /**
   * Whether a request failed unread, because the server has stopped being stateless. One that speaks both dialects
   * may have read it, so a probe that merely fails does not count.
   */
  async hasLeftStateless(failure: McpFailure): Promise<boolean> {
    return isUnread(failure) && (await this.discover()) instanceof Session && this.isProbeRefused;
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
    this.isProbeRefused = isMisunderstanding(probed);

    const initialized = await this.attempt('streamable');
    if (initialized instanceof Session || !isMisunderstanding(initialized)) return initialized;

    const streamed = await this.attempt('sse');
    if (streamed instanceof Session || this.current?.http.hasStream) return streamed;
    if (meetsEveryDialect(streamed) || needsKey(streamed)) return streamed;
    return isPassing(probed) || needsKey(probed) || versionsIn(probed).length > 0 ? probed : initialized;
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
function isTurnedAway(failure: McpFailure): boolean {
  return [400, 404, 405].includes(statusOf(failure) ?? 0);
}

export function isMisunderstanding(failure: McpFailure): boolean {
  return failure.type === 'error' || isTurnedAway(failure);
}

/** A server may act on a request and then redirect it. */
function isUnread(failure: McpFailure): boolean {
  const mayBeRead =
    failure.type === 'http' ? failure.exchange.redirected : STATELESS_ERRORS.includes(failure.error.code);
  return isTurnedAway(failure) && !mayBeRead;
}

function meetsEveryDialect(failure: McpFailure): boolean {
  if (failure.type === 'http' && failure.exchange.type === 'failure') return !failure.exchange.sent;
  return statusOf(failure) === 429;
}

/** This does not end the search: some older servers give 401 for a method that they do not know, or with no session. */
function needsKey(failure: McpFailure): boolean {
  return statusOf(failure) === 401;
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
