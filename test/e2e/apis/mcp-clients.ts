import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as OldClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as OldTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

export const VERSIONS = ['2026-07-28', '2025-11-25'] as const;
export type Version = (typeof VERSIONS)[number];

/** The official clients: 2.x for the newest version, and 1.x for the one before. Each ends with the test. */
export function useMcpClients() {
  const clients: { close(): Promise<void> }[] = [];
  afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));
  return async function connect(
    version: Version,
    api: { url: string; apiKey?: string },
    headers: object = {},
    query = '',
  ): Promise<any> {
    const info = { name: 'test', version: '1' };
    const url = new URL(`${api.url}/mcp${query}`);
    const options = { requestInit: { headers: { authorization: `Bearer ${api.apiKey}`, ...headers } } };
    const isOld = version !== '2026-07-28';
    const client: any = isOld
      ? new OldClient(info)
      : new Client(info, { versionNegotiation: { mode: { pin: version } } });
    clients.push(client);
    await client.connect(new (isOld ? OldTransport : StreamableHTTPClientTransport)(url, options));
    return client;
  };
}
