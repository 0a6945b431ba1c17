import { Client, type StandardSchemaV1, type VersionNegotiationOptions } from '@modelcontextprotocol/client';
import type { WorkerCall } from '#contracts';
import type { Json, JsonObject } from '#json';
import { callMcpTool } from '#mcp';
import { CommandError } from '../client/command-error';
import { ChildTransport } from './child-transport';
import type { ServerCommand } from './server-command';

/** `npx` or `uvx` may first have to download the server. */
const START_MS = 120_000;
/** An older server may never answer the question of which versions it speaks. */
const PROBE_MS = 10_000;
const MAX_PAGES = 200;
/** A call ends by its own signal. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The SDK's own checks would refuse a whole list for one bad tool, and Toolbus checks outputs itself. */
const UNCHECKED: StandardSchemaV1<unknown, JsonObject> = {
  '~standard': { version: 1, vendor: 'toolbus', validate: (value) => ({ value: value as JsonObject }) },
};

/** One process of an MCP server, in whichever version of the protocol it speaks. */
export class McpSession {
  private constructor(
    private readonly client: Client,
    private readonly transport: ChildTransport,
  ) {}

  static async open(
    command: ServerCommand,
    onToolsChanged: () => void,
    signal: AbortSignal,
  ): Promise<McpSession> {
    const connect = async (
      transport: ChildTransport,
      versionNegotiation: VersionNegotiationOptions,
    ): Promise<McpSession> => {
      const listChanged = { tools: { autoRefresh: false, onChanged: onToolsChanged } };
      const client = new Client(
        { name: 'Toolbus', version: '1' },
        { versionNegotiation, listChanged, inputRequired: { autoFulfill: false }, logger: {} },
      );
      const stop = (): void => void transport.close();
      signal.throwIfAborted();
      signal.addEventListener('abort', stop);
      try {
        await client.connect(transport, { timeout: START_MS, signal });
        return new McpSession(client, transport);
      } catch (error) {
        const { ending } = transport;
        await transport.close();
        throw error instanceof CommandError ? error : new FailedStart(error as Error, ending);
      } finally {
        signal.removeEventListener('abort', stop);
      }
    };
    try {
      return await connect(new ChildTransport(command), { mode: 'auto', probe: { timeoutMs: PROBE_MS } });
    } catch (error) {
      if (!(error instanceof FailedStart)) throw error;
      // Some older servers exit at that question, and a new one that was slow to start was taken for an older one.
      return connect(new ChildTransport(command), { mode: error.ending ? 'legacy' : 'auto' });
    }
  }

  get serverName(): string | undefined {
    return this.client.getServerVersion()?.name;
  }

  get isOpen(): boolean {
    return this.transport.ending === undefined;
  }

  /** Resolves with how its process ended. */
  async ended(): Promise<string> {
    await this.transport.closed;
    return this.transport.ending as string;
  }

  async listTools(): Promise<Json[]> {
    if (!this.client.getServerCapabilities()?.tools) return [];
    const pages: Json[] = [];
    for (let params: JsonObject = {}; pages.length < MAX_PAGES;) {
      const { tools = [], nextCursor } = await this.client.request(
        { method: 'tools/list', params },
        UNCHECKED,
      );
      pages.push(tools);
      if (!nextCursor) return pages.flat();
      params = { cursor: nextCursor };
    }
    throw new Error(`it has more than ${MAX_PAGES} pages`);
  }

  callTool(
    name: string,
    { arguments: args, traceparent }: WorkerCall,
    signal: AbortSignal,
  ): Promise<JsonObject> {
    const options = { signal, timeout: LONGEST_TIMER_MS, allowInputRequired: true };
    // `parameters` only chooses HTTP headers.
    const call = { name, arguments: args, parameters: {}, traceparent };
    return callMcpTool((method, params) => this.client.request({ method, params }, UNCHECKED, options), call);
  }

  close(): Promise<void> {
    return this.transport.close();
  }
}

class FailedStart extends CommandError {
  constructor(
    cause: Error,
    readonly ending?: string,
  ) {
    const what = ending
      ? `ended (${ending}) before it had answered`
      : `did not answer as one: ${cause.message}`;
    super('internal', `The MCP server ${what}. It must speak MCP on its standard input and output.`);
  }
}
