import { addAbortListener } from 'node:events';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { Deadline, type Egress, type EgressRequest } from '#egress';
import type { JsonObject } from '#json';
import { type McpFailure, SessionHttp } from './session-http';

interface McpServer extends Pick<EgressRequest, 'onBodyProgress'> {
  egress: Egress;
  url: string;
  headers: Record<string, string>;
  /** For the whole session. */
  timeoutMs: number;
  signal: AbortSignal;
}

/** `asked` is false if the session failed to open, so that the server got no request to act on. */
export type McpOutcome = { type: 'result'; result: JsonObject } | (McpFailure & { asked: boolean });

/** The session's own deadline ends a request, so the SDK gets the longest time-out that a timer can have. */
const SDK_OPTIONS = { timeout: 2 ** 31 - 1 };

/** One request at a time. */
export type Ask = (method: string, params: JsonObject) => Promise<JsonObject>;

/** Opens a session over streamable HTTP, does the work in it and ends it. Never throws. */
export async function askMcpServer(
  server: McpServer,
  work: (ask: Ask) => Promise<JsonObject>,
): Promise<McpOutcome> {
  const { url, headers, timeoutMs, signal } = server;
  const http: SessionHttp = new SessionHttp(server.egress, (bytes) => {
    const wait = server.onBodyProgress?.(bytes);
    return wait && deadline.pauseDuring(Promise.race([wait, http.stopped]));
  });
  if (!URL.canParse(url)) return { ...http.stop('invalid_request', 'The URL is not valid'), asked: false };

  const transport = new StreamableHTTPClientTransport(new URL(url), {
    fetch: (input, init) => http.fetch(input, init, headers),
  });
  const client = new Client({ name: 'Toolbus', version: '1' });
  const deadline = new Deadline(
    () => http.stop('timeout', `No complete reply within ${timeoutMs} ms`),
    timeoutMs,
  );
  const abortListener = addAbortListener(signal, () =>
    http.stop('connection_lost', 'The request was stopped'),
  );

  let asked = false;
  const ask: Ask = async (method, params) => {
    asked = true;
    http.setNextParams(params);
    await client.request({ method }, ResultSchema, SDK_OPTIONS);
    return http.result();
  };
  try {
    const session = client.connect(transport, SDK_OPTIONS).then(() => work(ask));
    return { type: 'result', result: await Promise.race([session, http.stopped]) };
  } catch {
    // The SDK's messages quote the reply, which may hold what is hidden.
    return { ...http.stop('bad_reply', 'The reply is not that of a supported MCP server'), asked };
  } finally {
    deadline.clear();
    abortListener[Symbol.dispose]();
    http.stop('connection_lost', 'The session has ended');
    // The outcome does not wait for this, and a server ends a forgotten session by itself.
    void transport
      .terminateSession()
      .finally(() => client.close())
      .catch(() => undefined);
  }
}
