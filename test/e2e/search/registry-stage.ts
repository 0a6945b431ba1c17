import { connectBus } from '#bus';
import { FindAgentTools, ResolveSetup } from '#contracts';
import { createLog, Tracing } from '#telemetry';
import { startToolbus, type TestToolbus, type ToolbusOptions } from '#testing';

export const namesOf = (tools: { name: string }[]) => tools.map(({ name }) => name);
export const taking = (...names: string[]) => ({
  parameters: {
    type: 'object',
    properties: Object.fromEntries(names.map((name) => [name, { type: 'string' }])),
  },
});

/** A gateway and two registries for the file. Each `stage` is a new tenant, which also asks as the orchestrator does. */
export function useRegistry(options: ToolbusOptions = {}) {
  let toolbus: TestToolbus;
  let connection: Awaited<ReturnType<typeof connectBus>>;
  beforeAll(async () => {
    toolbus = await startToolbus({ services: ['gateway', 'registry', 'registry'], ...options });
    connection = await connectBus({
      natsUrl: toolbus.natsUrl,
      service: 'orchestrator',
      log: createLog('silent'),
      tracing: new Tracing(),
      config: { natsReplicas: 1 },
    });
  }, 300_000);
  afterAll(async () => {
    await connection?.close();
    await toolbus?.stop();
  });

  return async function stage() {
    const api = await toolbus.tenant();
    await api.put('/v1/models/main', { provider: 'scripted', model: 'demo' });
    const ofAgent = { tenant_id: api.id, agent: 'agent' };
    const draft = (fields: object) => ('target' in fields ? fields : { mode: 'dry_run', ...fields });
    return {
      toolbus,
      api,
      /** Saves them in one request. One without a target is a dry run. */
      tools: (byName: Record<string, object>) =>
        api.post('/v1/import', {
          bundle: {
            format: 1,
            tools: Object.entries(byName).map(([name, fields]) => ({ name, ...draft(fields) })),
          },
        }),
      saveTool: (name: string, fields: object = {}) => api.send('PUT', `/v1/tools/${name}`, draft(fields)),
      agent: (fields: object, name = 'agent') => api.put(`/v1/agents/${name}`, { model: 'main', ...fields }),
      saveAgent: (fields: object) => api.send('PUT', '/v1/agents/agent', { model: 'main', ...fields }),
      setup: async (fields: object = {}): Promise<any> =>
        (await connection.bus.request(ResolveSetup, { ...ofAgent, ...fields })).setup,
      find: (fields: object): Promise<any> =>
        connection.bus.request(FindAgentTools, { ...ofAgent, ...fields }),
      search: async (query: string, fields: object = {}, client: Pick<typeof api, 'post'> = api) =>
        namesOf((await client.post('/v1/tool-search', { query, ...fields })).data),
    };
  };
}
