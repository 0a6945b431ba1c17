import { LIMITS } from '#contracts';
import { useToolbus } from '../agents/stage';

const stage = useToolbus();
const PATH = '/v1/suites/suite';
const greeting = { name: 'greeting', turns: [{ input: 'Hello', expect: { output_contains: 'Hi' } }] };
const simulate = { model: 'fake', goal: 'Get a refund', max_turns: 3 };
const judge = { model: 'fake', criteria: 'It is polite' };
const file = { type: 'file', media_type: 'image/png', data: 'AAAA' };

async function staged() {
  const scene = await stage();
  await scene.agent({}, () => ({ text: 'Hi' }));
  return { ...scene, save: (...cases: object[]) => scene.api.put(PATH, { agent: 'agent', cases }) };
}

describe('a suite', () => {
  it('has versions, which are audited and can be restored', async () => {
    const { api, save } = await staged();
    expect(await save()).toMatchObject({ name: 'suite', version: 1, cases: [] });
    const second = await save(greeting);
    expect(await api.put(PATH, second)).toEqual(second);
    expect(await api.post(`${PATH}/versions/1/restore`, {})).toMatchObject({ version: 3, cases: [] });
    expect((await api.get('/v1/suites')).data).toMatchObject([{ name: 'suite', version: 3 }]);
    await api.delete(PATH);
    const { data } = await api.get('/v1/audit?target=suite');
    expect(data.map(({ action }: any) => action)).toEqual([
      'suites.delete',
      'suites.restore_version',
      'suites.save',
      'suites.save',
    ]);
  });

  it('keeps a list as parts, and allows tools and states that no agent has yet', async () => {
    const { save } = await staged();
    const expectation = { calls: [{ tool: 'planned' }], state: 'planned', judge };
    const turn = { input: [file], messages: [{ role: 'user', content: [file] }], expect: expectation };
    const { cases } = await save({ name: 'a', turns: [turn] }, { name: 'b', simulate, expect: {} });
    expect(cases[0].turns).toEqual([
      { parts: [file], messages: [{ role: 'user', parts: [file] }], expect: expectation },
    ]);
  });

  it('is refused by the field of its fault', async () => {
    const { api } = await staged();
    const turn = (fields: object) => ({ turns: [fields] });
    const deep = JSON.parse(`${'['.repeat(LIMITS.jsonDepth - 7)}${']'.repeat(LIMITS.jsonDepth - 7)}`);
    const faults: [field: string, fields: object][] = [
      ['.name', { name: greeting.name }],
      ['.simulate', { simulate }],
      ['.turns', { turns: undefined }],
      ['.expect', { expect: {} }],
      ['.expect', { turns: undefined, simulate }],
      ['.simulate.model', { turns: undefined, simulate: { ...simulate, model: 'none' }, expect: {} }],
      ['.expect.judge.model', { turns: undefined, simulate, expect: { judge: { ...judge, model: 'none' } } }],
      ['.turns[0].expect.judge.model', turn({ expect: { judge: { ...judge, model: 'none' } } })],
      ['.turns[0].expect.never[0]', turn({ expect: { calls: [{ tool: 'a' }], never: ['a'] } })],
      ['.turns[0].expect.call', turn({ expect: { call: [] } })],
      ['.turns[0].parts', turn({ input: 'Hi', parts: [file] })],
      ['.turns[0].input[0].data', turn({ input: [{ ...file, data: '?' }] })],
      ['.turns[0].parts[0].file_id', turn({ parts: [{ type: 'file', file_id: api.id }] })],
      ['.turns[0].messages[0].content', turn({ messages: [{ role: 'user' }] })],
      ['.turns[0].messages[0].role', turn({ messages: [{ role: 'system', parts: [file] }] })],
      ['.variables', { variables: { text: 'x'.repeat(LIMITS.variablesBytes) } }],
      ['.now', { now: '2027-02-30T00:00:00Z' }],
      ['.now', { now: '2027-01-01T00:00:00' }],
      ['.results[0].error', { results: [{ tool: 'a', output: null, error: 'No' }] }],
      ['.results[0].output', { results: [{ tool: 'a' }] }],
      ['.approvals', { approvals: { 'no name': true } }],
      ['', { results: [{ tool: 'a', output: deep }] }],
    ];
    for (const [field, fields] of faults) {
      const cases = [greeting, { ...greeting, name: 'faulty', ...fields }];
      const { body } = await api.send('PUT', PATH, { agent: 'agent', cases });
      expect(body).toMatchObject({ status: 400, errors: [{ field: `cases[1]${field}` }] });
    }
    expect((await api.send('PUT', PATH, { agent: 'none', cases: [] })).body.errors).toMatchObject([
      { field: 'agent' },
    ]);
  });

  it('is no larger than can be sent back', async () => {
    const { api, save } = await staged();
    const sized = (spare: number) => ({
      name: 'a',
      turns: [{ input: 'x'.repeat(LIMITS.requestBytes - spare) }],
    });
    expect((await api.put(PATH, await save(sized(5000)))).version).toBe(1);
    const { body } = await api.send('PUT', PATH, { agent: 'agent', cases: [sized(100)] });
    expect(body).toMatchObject({ status: 413, errors: [{ field: 'cases' }] });
  });

  it('keeps its agent and its models from being deleted', async () => {
    const { api, save } = await staged();
    await api.put('/v1/models/user', {
      provider: 'scripted',
      model: 's',
      options: { replies: [{ text: 'Hi' }] },
    });
    await save({ name: 'a', simulate: { ...simulate, model: 'user' }, expect: {} });
    for (const path of ['/v1/agents/agent', '/v1/models/user'])
      expect((await api.send('DELETE', path)).body).toMatchObject({
        status: 409,
        detail: expect.stringContaining('suite "suite"'),
      });
  });

  it('travels in a bundle, with texts that look like placeholders', async () => {
    const [{ api, save }, other] = [await staged(), await stage()];
    expect(await api.get('/v1/export')).not.toHaveProperty('suites');
    const input = `{secrets.KEY} {secrets._0123456789abcdef0123456789abcdef} {connections.mail} [redacted] {vars.`;
    const { cases } = await save({ name: 'a', turns: [{ input: input + '{a}'.repeat(30_000) }] });
    const bundle = await api.get('/v1/export');
    expect(await other.api.post('/v1/import', { bundle })).toMatchObject({ missing_secrets: [] });
    expect((await other.api.get(PATH)).cases).toEqual(cases);
    expect((await api.post('/v1/import', { bundle })).changes.at(-1)).toMatchObject({
      kind: 'suite',
      action: 'unchanged',
    });
    bundle.suites[0].cases[0].now = 'today';
    expect((await api.send('POST', '/v1/import', { bundle })).body.errors).toMatchObject([
      { field: 'bundle.suites[0].cases[0].now' },
    ]);
  });
});
