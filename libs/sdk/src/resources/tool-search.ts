import type { ToolMatch, ToolSearchSettings } from '#contracts';
import type { RequestOptions, Transport } from '../http/transport';

const PATH = '/v1/tool-search';

export class ToolSearch {
  constructor(private readonly transport: Transport) {}

  /** The tools that fit a text, the best first. With `agent`, of those that it may use. */
  async run(
    query: string,
    { signal, ...fields }: { agent?: string; limit?: number } & Pick<RequestOptions, 'signal'> = {},
  ): Promise<ToolMatch[]> {
    const request = { path: PATH, body: { query, ...fields }, signal };
    return (await this.transport.json<{ data: ToolMatch[] }>({ ...request, method: 'POST' })).data;
  }

  getSettings(): Promise<ToolSearchSettings> {
    return this.transport.json({ method: 'GET', path: `${PATH}/settings` });
  }

  /** `null` ranks by words alone. */
  saveSettings(body: Pick<ToolSearchSettings, 'embedding_model'>): Promise<ToolSearchSettings> {
    return this.transport.json({ method: 'PUT', path: `${PATH}/settings`, body });
  }
}
