import type { Client, Transport } from '@modelcontextprotocol/client';
import type { JsonObject } from '#json';
import { mcpClientSdk } from './client-sdk';
import { type Dialect, STATELESS_VERSION } from './dialect';
import type { McpFailure, SessionHttp } from './session-http';

/** One request at a time. `headers` are sent only in the `stateless` dialect. */
export type Ask = (
  method: 'tools/list' | 'tools/call',
  params: JsonObject,
  headers?: Record<string, string>,
) => Promise<JsonObject>;

/** The caller's own deadline ends a request, so the SDK gets the longest time-out that a timer can have. */
const SDK_OPTIONS = { timeout: 2 ** 31 - 1 };
const KNOWN_STATELESS = {
  kind: 'modern' as const,
  discover: { supportedVersions: [STATELESS_VERSION], capabilities: { tools: {} } },
};

/** An SDK client that speaks one dialect, until its first failure. */
export class Session {
  private readonly client: Client;
  private transport?: Transport & { terminateSession?(): Promise<void> };

  constructor(
    readonly dialect: Dialect,
    readonly http: SessionHttp,
  ) {
    const mode = dialect === 'stateless' ? { pin: STATELESS_VERSION } : 'legacy';
    this.client = new (mcpClientSdk().Client)(
      { name: 'Toolbus', version: '1' },
      { versionNegotiation: { mode }, inputRequired: { autoFulfill: false } },
    );
  }

  /** Sends nothing that has an effect, and nothing at all to a server that is known to be stateless. */
  async open(url: URL, isKnown: boolean): Promise<McpFailure | undefined> {
    const sdk = mcpClientSdk();
    const options = { fetch: (input: string | URL, init?: RequestInit) => this.http.fetch(input, init) };
    const transport = new (
      this.dialect === 'sse' ? sdk.SSEClientTransport : sdk.StreamableHTTPClientTransport
    )(url, options);
    this.transport = transport;
    const prior = isKnown && this.dialect === 'stateless' ? KNOWN_STATELESS : undefined;
    try {
      await Promise.race([this.client.connect(transport, { ...SDK_OPTIONS, prior }), this.http.stopped]);
      return undefined;
    } catch {
      return this.failure();
    }
  }

  readonly ask: Ask = (method, params, headers) => {
    const answer = this.http.nextRequest(params);
    // The SDK needs only the name, for a header. The exact parameters and result pass it by.
    const sent = this.client.request(
      { method, params: { name: params.name } },
      { ...SDK_OPTIONS, ...(this.dialect === 'stateless' && { headers }) },
    );
    return Promise.race([answer, sent.then(() => answer), this.http.stopped]);
  };

  /** The first failure. The SDK's own errors are not used: they quote the reply, which may hold what is hidden. */
  failure(): McpFailure {
    return this.http.stop('bad_reply', 'The reply is not that of a supported MCP server');
  }

  /** Does not wait, since a server ends a forgotten session by itself. */
  end(): void {
    this.http.stop('connection_lost', 'The session has ended');
    void this.takeLeave()
      // During a probe the client does not hold the transport yet, and would leave its timer running.
      .finally(() => this.transport?.close())
      .catch(() => undefined);
  }

  /** Without a session, the closed connection is what cancels a request. */
  private async takeLeave(): Promise<void> {
    if (this.transport?.sessionId === undefined) return;
    const requestId = this.http.unansweredId();
    if (requestId !== undefined) {
      const cancelled = { method: 'notifications/cancelled', params: { requestId } };
      await this.client.notification(cancelled).catch(() => undefined);
    }
    await this.transport.terminateSession?.();
  }
}
