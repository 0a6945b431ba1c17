import { Bus } from '#bus';
import { hasCallEnded } from '#contracts';
import { type Client, type EndpointAnswer, type FakeEndpoint, fakeEndpoint, until } from '#testing';
import { startToolbus, type TestToolbus } from '#testing';

const endpoints: FakeEndpoint[] = [];

afterEach(() => Promise.all(endpoints.splice(0).map((each) => each.stop())));

/** For a test that takes the orchestrator's place, on the bus that the services in this process use. */
export async function startWithoutOrchestrator(): Promise<{ toolbus: TestToolbus; bus: Bus }> {
  const toolbus = await startToolbus({
    services: ['gateway', 'registry', 'executor', 'synthesizer', 'billing'],
  });
  const requests = jest.spyOn(Bus.prototype, 'request');
  await toolbus.tenant();
  const bus = requests.mock.contexts[0] as Bus;
  requests.mockRestore();
  return { toolbus, bus };
}

/** An endpoint that is stopped after the test. */
export async function endpoint(answer?: EndpointAnswer): Promise<FakeEndpoint> {
  const started = await fakeEndpoint(answer);
  endpoints.push(started);
  return started;
}

/** Saves a webhook tool with an endpoint of its own. `target.path` follows the endpoint's address. */
export async function webhookTool(api: Client, name: string, answer?: EndpointAnswer, fields: any = {}) {
  const hook = await endpoint(answer);
  const { path = '/', ...target } = fields.target ?? {};
  await api.put(`/v1/tools/${name}`, {
    description: 'A tool under test',
    retry: { max_attempts: 3, backoff_ms: 5 },
    ...fields,
    target: { type: 'webhook', url: hook.url + path, ...target },
  });
  return hook;
}

export function call(api: Client, tool: string, args: unknown = {}, fields = {}) {
  return api.post('/v1/calls', { tool, arguments: args, ...fields });
}

export function startCall(api: Client, tool: string, args: unknown = {}) {
  return call(api, tool, args, { wait: false });
}

/** A client with a new key of the tenant, which has every scope but `define`. */
export async function withKey(t: { toolbus: TestToolbus; api: Client }, fields: object): Promise<Client> {
  const { api_key } = await t.api.post('/v1/keys', { scopes: ['run', 'read', 'approve'], ...fields });
  return t.toolbus.client(api_key);
}

export function reaching(api: Client, { id }: { id: string }, fields: Record<string, unknown>) {
  return until(`call ${id} to have ${JSON.stringify(fields)}`, async () => {
    const found = await api.get(`/v1/calls/${id}`);
    return Object.entries(fields).every(([name, value]) => found[name] === value) && found;
  });
}

export function ended(api: Client, { id }: { id: string }) {
  return until(`call ${id} to end`, async () => {
    const { status, body } = await api.send('GET', `/v1/calls/${id}`);
    return status === 200 && hasCallEnded(body.status) && body;
  });
}

export function times<T>(count: number, work: (index: number) => Promise<T>): Promise<T[]> {
  return Promise.all(Array.from({ length: count }, (_, index) => work(index)));
}

export function parameters(properties: object, required: string[] = []) {
  return { type: 'object', properties, required };
}
