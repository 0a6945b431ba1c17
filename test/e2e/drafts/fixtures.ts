import type { TestTenant } from '#testing';

export const MOCK = { mode: 'mock', mock: { output: 1 } };
export const scripted = (text: string) => ({
  provider: 'scripted',
  model: 'demo',
  options: { replies: [{ text }] },
});

/** Requests about the agent `desk`, which has the model `main` unless its fields name a workflow. */
export async function deskOf(api: TestTenant) {
  await api.put('/v1/models/main', scripted('Hi'));
  const path = '/v1/agents/desk';
  const bodyOf = (fields: any) => (fields.workflow ? fields : { model: 'main', ...fields });
  return {
    path,
    save: (fields: object = {}, headers?) => api.send('PUT', path, bodyOf(fields), headers),
    draft: (fields: object = {}, headers?) => api.send('PUT', `${path}?draft=true`, bodyOf(fields), headers),
    publish: (version: number, fields: object = {}, headers?) =>
      api.send('POST', `${path}/publish`, { version, ...fields }, headers),
    /** Asks the agent's MCP server. */
    mcp: (method: string, params: object = {}) =>
      api.send(
        'POST',
        '/mcp?agent=desk',
        { jsonrpc: '2.0', id: 1, method, params },
        { accept: 'application/json, text/event-stream' },
      ),
    serving: async () => (await api.send('GET', path)).body.version,
    pending: async () => (await api.get(`${path}?include_drafts=true`)).version,
    /** Oldest first, with a `d` after each draft. */
    history: async () =>
      (await api.get(`${path}/versions?limit=200`)).data
        .map(({ version, draft }) => `${version}${draft ? 'd' : ''}`)
        .reverse()
        .join(' '),
  };
}

export const refused = (status: number, detail: string) => ({
  status,
  body: { detail: expect.stringContaining(detail) },
});
