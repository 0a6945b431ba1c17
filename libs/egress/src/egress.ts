import { addAbortListener } from 'node:events';
import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { Agent, type buildConnector } from 'undici';
import { LIMITS } from '#contracts';
import { AddressPolicy } from './address-policy';
import { EgressError, type FailureReason, toEgressError } from './egress-error';
import { Exchange, type StreamedReply } from './exchange';
import { confidentialConnector, guardedConnector, type Resolver } from './guarded-connector';
import { type GuardedFetch, guardedFetch } from './guarded-fetch';
import { firstRequest, type RequestBody } from './request';
import { readBytes, readText } from './reply-body';

export interface EgressRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  body?: RequestBody;
  /** Covers the whole exchange: look-up, connection, every redirect and the reply's body. */
  timeoutMs: number;
  /** Counted after decompression. */
  maxBytes: number;
  signal?: AbortSignal;
  /** With false, a redirect is the reply. */
  followRedirects?: boolean;
  /** Allows `http` only to a private address. */
  confidential?: boolean;
  /**
   * Called after each chunk of the reply's body, counted after decompression. If it gives a promise, reading
   * waits for it. That wait does not count against `timeoutMs`, but `signal` ends it.
   */
  onBodyProgress?: (bytesSoFar: number) => Promise<void> | undefined;
}

/** `Content` is what the reply's body was read into. */
export type EgressOutcome<Content = { text: string; truncated: boolean }> =
  | ({
      type: 'reply';
      status: number;
      /** Names are in lower case. */
      headers: Record<string, string>;
      redirected: boolean;
    } & Content)
  | {
      type: 'failure';
      reason: FailureReason;
      /** False only when no byte of the request or a redirect can have reached an endpoint. */
      sent: boolean;
      redirected: boolean;
      message: string;
    };

interface EgressOptions {
  /** Host names, addresses and CIDRs that may be reached although they are not public. */
  allow: readonly string[];
  resolve?: Resolver;
}

function unlessAborted(wait: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason as Error));
    void wait.then(resolve, reject).finally(() => listener[Symbol.dispose]());
  });
}

/** A timer that can be paused. */
export class Deadline {
  private timer?: NodeJS.Timeout;
  private resumedAt = 0;

  constructor(
    private readonly onExpiry: () => void,
    private remainingMs: number,
  ) {
    this.resume();
  }

  resume(): void {
    if (this.timer) return;
    this.resumedAt = performance.now();
    this.timer = setTimeout(this.onExpiry, Math.max(0, this.remainingMs));
  }

  async pauseDuring(wait: Promise<void>): Promise<void> {
    this.clear();
    await wait;
    this.resume();
  }

  /** Stops it, and keeps the time that is left. */
  clear(): void {
    if (this.timer) this.remainingMs -= performance.now() - this.resumedAt;
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}

function agentWith(connect: buildConnector.connector): Agent {
  return new Agent({
    connect,
    // Callers set the deadline.
    headersTimeout: 0,
    bodyTimeout: 0,
    // A request written just as the server closes an idle connection has an unknown outcome. So close first:
    // before the shortest common default (2 s), or well before the time that the server announces.
    keepAliveTimeout: 1500,
    keepAliveTimeoutThreshold: 2000,
    keepAliveMaxTimeout: 30_000,
  });
}

/** HTTP to addresses that tenants choose. */
export class Egress {
  readonly fetch: GuardedFetch;
  private readonly policy: AddressPolicy;
  private readonly resolve: Resolver;
  private readonly agent: Agent;
  private readonly confidentialAgent: Agent;

  constructor({ allow, resolve = (host) => lookup(host, { all: true }) }: EgressOptions) {
    this.policy = new AddressPolicy(allow);
    this.resolve = resolve;
    this.agent = agentWith(guardedConnector(this.policy, resolve));
    this.confidentialAgent = agentWith(confidentialConnector(this.policy, resolve));
    this.fetch = guardedFetch(this.agent);
  }

  /** Whether the URL has `https`, or else a private address that may be reached. It dials nothing. */
  async isConfidential({ protocol, hostname }: URL): Promise<boolean> {
    if (protocol !== 'http:') return protocol === 'https:';
    const host = hostname.replace(/^\[|\]$/g, '');
    const found = isIP(host) ? [{ address: host }] : await this.resolve(host).catch(() => []);
    return found.some(({ address }) => this.policy.permitsAsPrivate(host, address));
  }

  /** Follows redirects, reads the reply as text in its declared charset, and never throws. */
  send(request: EgressRequest): Promise<EgressOutcome> {
    return this.sendAndRead(request, ({ headers, body }) =>
      readText(body, request.maxBytes, headers['content-type']),
    );
  }

  sendForBytes(request: EgressRequest): Promise<EgressOutcome<{ bytes: Buffer; truncated: boolean }>> {
    return this.sendAndRead(request, ({ body }) => readBytes(body, request.maxBytes));
  }

  /** As `send`, with the body left to `read`. Its own work, between chunks, does not count against `timeoutMs`. */
  async sendAndRead<Content extends object>(
    request: Omit<EgressRequest, 'maxBytes'>,
    read: (reply: StreamedReply) => Promise<Content>,
  ): Promise<EgressOutcome<Content>> {
    const { url, method, body, timeoutMs, signal } = request;
    const stop = new AbortController();
    const agent = request.confidential ? this.confidentialAgent : this.agent;
    const exchange = new Exchange(agent, stop.signal, request.followRedirects);
    const stopWith = (reasonIfSent: FailureReason, message: string): void =>
      stop.abort(new EgressError(exchange.sent ? reasonIfSent : 'no_connection', message));
    const deadline = new Deadline(
      () =>
        stopWith('timeout', `No ${exchange.sent ? 'complete reply' : 'connection'} within ${timeoutMs} ms`),
      timeoutMs,
    );
    const onAbort = (): void => stopWith('connection_lost', 'The request was stopped');
    if (signal?.aborted) onAbort();
    signal?.addEventListener('abort', onAbort);
    try {
      const reply = await exchange.open(firstRequest(url, method, Object.entries(request.headers), body));
      const { status, headers } = reply;
      let size = 0;
      const readChunk = async (): Promise<Buffer | undefined> => {
        deadline.resume();
        const chunk = await reply.body.read().finally(() => deadline.clear());
        const wait = chunk && request.onBodyProgress?.((size += chunk.length));
        if (wait) await unlessAborted(wait, stop.signal);
        return chunk;
      };
      const cancel = (): void => reply.body.cancel();
      const content = await read({ status, headers, body: { read: readChunk, cancel } }).finally(cancel);
      return { type: 'reply', status, headers, ...content, redirected: exchange.redirected };
    } catch (error) {
      const { sent, redirected } = exchange;
      const { reason, message } = toEgressError(stop.signal.aborted ? stop.signal.reason : error, sent);
      return { type: 'failure', reason, sent, redirected, message };
    } finally {
      deadline.clear();
      signal?.removeEventListener('abort', onAbort);
    }
  }

  /**
   * Follows redirects, and gives the reply as soon as its headers have come. It rejects, as does reading the body,
   * with an EgressError or the signal's reason. Models are asked this way, since a turn takes 12% more CPU with
   * the web stream that `fetch` makes.
   */
  async stream(
    request: Pick<EgressRequest, 'url' | 'method' | 'headers' | 'body' | 'signal'>,
  ): Promise<StreamedReply> {
    const { url, method, headers, body, signal } = request;
    const first = firstRequest(url, method, Object.entries(headers), body);
    return new Exchange(this.agent, signal).openBounded(first, LIMITS.modelReplyBytes);
  }

  /** Ends every connection, including those in use. */
  async close(): Promise<void> {
    await Promise.all([this.agent.destroy(), this.confidentialAgent.destroy()]);
  }
}
