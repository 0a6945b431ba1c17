import { namesOf, taking, useRegistry } from './registry-stage';

const stage = useRegistry();

const webhook = (target = {}) => ({
  target: { type: 'webhook', url: 'https://example.com/hook', ...target },
});
const byName = (tools: any[]) => Object.fromEntries(tools.map((tool) => [tool.name, tool]));
const many = (prefix: string, count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${prefix}${n}`, {}]));

describe('which tools a pattern reaches', () => {
  it('matches names and tags, and takes in tools that are saved later', async () => {
    const { api, tools, saveTool, agent, setup } = await stage();
    await tools({ gh_a: {}, ghxb: {}, crm: { tags: ['sales 100%'] }, erp: { tags: ['sales 1000'] }, z: {} });
    await agent({ tools: [{ match: 'gh_*' }, { match: 'tag:sales 100%' }, 'z', { match: 'nothing*' }] });
    expect(namesOf((await setup()).tools)).toEqual(['z', 'crm', 'gh_a']);

    await saveTool('gh_b');
    await saveTool('crm');
    await api.delete('/v1/tools/gh_a');
    expect(namesOf((await setup()).tools)).toEqual(['z', 'gh_b']);
  });

  it('keeps searchable tools out of the setup, and offered ones out of a search', async () => {
    const { tools, agent, setup, find, search } = await stage();
    const about = { description: 'Orders' };
    await tools({ o_get: about, o_list: about, o_delete: about, o_top: about, other: about });
    await agent({
      tools: [
        { match: 'o_*', search: true },
        { match: 'o_del*', approval: true },
        { match: 'o_t*' },
        'o_get',
      ],
    });
    expect(await setup()).toMatchObject({ searches: true, tools: [{ name: 'o_get' }, { name: 'o_top' }] });
    const found = await find({
      names: ['o_list', 'other', 'o_get', 'o_delete'],
      search: { query: 'order', limit: 9 },
    });
    expect(namesOf(found.named)).toEqual(['o_list', 'o_delete']);
    expect(found.ranked.map(({ tool }) => [tool.name, tool.approval])).toEqual([
      ['o_delete', true],
      ['o_list', undefined],
    ]);
    expect(await search('order', { agent: 'agent' })).toEqual(['o_delete', 'o_get', 'o_list', 'o_top']);
  });

  it("adds a state's patterns to the general ones", async () => {
    const { tools, agent, setup, find } = await stage();
    await tools({ a_one: {}, b_one: {}, b_two: {}, c_one: {}, named: {} });
    await agent({
      tools: [{ match: 'a_*' }, { match: 'b_*', search: true }, 'named'],
      starting_state: 'calm',
      states: [
        { name: 'calm' },
        { name: 'strict', tools: [{ match: '*', search: true, approval: true }, 'b_two'] },
      ],
    });
    const { tools: general, states } = await setup();
    expect(general.map((tool) => tool.approval)).toEqual([undefined, undefined]);
    expect(states[0]).toEqual({ name: 'calm', tools: [], searches: true });
    expect(states[1].tools.map((tool) => [tool.name, tool.approval])).toEqual([
      ['named', true],
      ['b_two', true],
      ['a_one', true],
    ]);
    const names = ['a_one', 'b_one', 'b_two', 'c_one'];
    expect(namesOf((await find({ names, state: 'calm' })).named)).toEqual(['b_one', 'b_two']);
    expect((await find({ names, state: 'strict' })).named).toMatchObject([
      { name: 'b_one', approval: true },
      { name: 'c_one', approval: true },
    ]);
  });

  it('searches by the version of the agent that a turn began with, or else the newest', async () => {
    const { api, tools, agent, find } = await stage();
    await tools({ a: {}, b: {} });
    await agent({ tools: [{ match: 'a', search: true }] });
    await agent({ tools: [{ match: 'b', search: true }] });
    const names = ['a', 'b'];
    expect(namesOf((await find({ names, agent_version: 1 })).named)).toEqual(['a']);
    expect(namesOf((await find({ names, agent_version: 7 })).named)).toEqual(['b']);
    await api.delete('/v1/agents/agent');
    await expect(find({ names })).rejects.toMatchObject({ code: 'not_found' });
  });

  it('takes the name search_tools only from an agent that searches', async () => {
    const { tools, agent, saveAgent, setup, find } = await stage();
    await tools({ search_tools: {}, handoff_to_desk: {} });
    await agent({ tools: [{ match: '*' }], handoffs: ['desk'] });
    expect(namesOf((await setup()).tools)).toEqual(['search_tools']);

    const searching = { match: '*', search: true };
    const refused = await saveAgent({ tools: ['search_tools', searching] });
    expect(refused.body.detail).toContain('tools[0] offers "search_tools", as tools[1].search already does');
    await agent({ tools: [searching] });
    expect((await find({ names: ['search_tools'] })).named).toEqual([]);
    await expect(setup({ tools: ['search_tools'] })).rejects.toThrow('offers "search_tools"');
  });

  it('is refused in on_start and in a conversation', async () => {
    const { api, saveAgent } = await stage();
    const refusals = [
      await saveAgent({ on_start: [{ match: 'a*' }] }),
      await api.send('POST', '/v1/conversations', { model: 'main', tools: [{ match: 'a*' }] }),
    ];
    for (const { status, body } of refusals) {
      expect(status).toBe(400);
      expect(body.detail).toMatch(/\[0\]\.match/);
    }
  });
});

describe("a pattern's overrides", () => {
  it('apply in order, and a named entry last', async () => {
    const { tools, agent, setup } = await stage();
    await tools({ a: taking('x', 'y'), b: taking('x', 'y') });
    await agent({
      tools: [
        { name: 'a', description: 'Named', approval: false, inputs: { y: { default: 'named' } } },
        { match: '*', description: 'First', approval: true, inputs: { x: { visible: false } } },
        { match: '*', description: 'Second', inputs: { x: { default: '1' }, y: { default: '2' } } },
      ],
    });
    const x = { visible: false, default: '1' };
    expect((await setup()).tools).toMatchObject([
      { name: 'a', description: 'Named', approval: false, inputs: { x, y: { default: 'named' } } },
      { name: 'b', description: 'Second', approval: true, inputs: { x, y: { default: '2' } } },
    ]);
  });

  it('never remove or narrow an approval', async () => {
    const { tools, agent, setup } = await stage();
    const [large, foreign] = [{ required: ['large'] }, { required: ['foreign'] }];
    const referring = { $defs: { it: large }, $ref: '#/$defs/it' };
    await tools({
      always: { approval: true },
      never: {},
      referring: { approval: { when: referring } },
      sometimes: { approval: { when: large, timeout_ms: 5000 } },
    });
    await agent({
      tools: [
        { match: '*', approval: { when: foreign } },
        { match: '*', approval: false },
      ],
    });
    expect((await setup()).tools.map((tool) => tool.approval)).toEqual([
      true,
      { when: foreign },
      true,
      { when: { anyOf: [large, foreign] }, timeout_ms: 5000 },
    ]);
  });

  it('are fitted to each tool', async () => {
    const { tools, agent, setup } = await stage();
    await tools({
      draft: {},
      hook: { ...webhook(), ...taking('owner', 'page') },
      mocked: {
        ...webhook(),
        mock: { output: 1 },
        parameters: { properties: { page: { type: 'integer' } } },
      },
      clock: { target: { type: 'builtin', name: 'end_call' } },
    });
    await agent({
      tools: [
        {
          match: '*',
          mode: 'mock',
          headers: { 'X-Team': 'a' },
          config: { time_zone: 'UTC' },
          once: { key: '{input.owner}', per: 'user' },
          inputs: { owner: { visible: false, default: 'acme' }, page: { default: 'first' } },
        },
      ],
    });
    const { draft, hook, mocked, clock } = byName((await setup()).tools);
    expect(hook).toMatchObject({
      mode: 'dry_run',
      target: { headers: { 'X-Team': 'a' } },
      added_once: { key: '{input.owner}' },
      inputs: { owner: { visible: false, default: 'acme' }, page: { default: 'first' } },
    });
    expect(mocked.mode).toBe('mock');
    for (const tool of [draft, mocked, clock]) {
      expect(tool.inputs).toEqual({ owner: { visible: false } });
      expect(tool.added_once).toEqual({ per: 'user' });
    }
  });

  it.each([false, true])(
    'leave out a tool that cannot work with what they hide (search: %s)',
    async (search) => {
      const { tools, agent, setup, find, search: rank } = await stage();
      const needing = (name, type) => ({
        parameters: { properties: { [name]: { type } }, required: [name] },
      });
      await tools({
        repo_by_number: needing('owner', 'integer'),
        repo_by_team: needing('team', 'string'),
        repo_fit: needing('owner', 'string'),
      });
      const inputs = { owner: { visible: false, default: 'acme' }, team: { visible: false } };
      await agent({ tools: [{ match: '*', search, inputs }] });
      const { named } = await find({ names: ['repo_by_number', 'repo_by_team', 'repo_fit'] });
      expect(namesOf([...(await setup()).tools, ...named])).toEqual(['repo_fit']);
      expect(await rank('repo number team', { agent: 'agent', limit: 1 })).toEqual(['repo_fit']);
    },
  );

  it("hold for a conversation's entry, which cannot undo them", async () => {
    const { tools, agent, setup } = await stage();
    await tools({ pay: taking('account') });
    const inputs = { account: { visible: false, default: 'ours' } };
    await agent({ tools: [{ match: '*', search: true, approval: true, inputs }] });
    expect((await setup({ tools: ['pay'] })).tools).toMatchObject([{ approval: true, inputs }]);
    await expect(setup({ tools: [{ name: 'pay', inputs: { account: { visible: true } } }] })).rejects.toThrow(
      'only an agent can override it',
    );
  });

  it("keep their once when a conversation's entry has another", async () => {
    const { tools, agent, setup } = await stage();
    await tools({ pay: taking('note'), other: taking('note') });
    await agent({ tools: [{ match: 'pay', search: true, once: true }] });
    const once = { key: '{input.note}' };
    await expect(setup({ tools: [{ name: 'pay', once }] })).rejects.toThrow('tools[0].once is set by');
    expect((await setup({ tools: [{ name: 'other', once }] })).tools).toMatchObject([{ added_once: once }]);
  });

  it('hold for a pinned version from before the tool had their tag', async () => {
    const { saveTool, agent, setup, search } = await stage();
    await saveTool('pay', taking('account'));
    await saveTool('pay', { ...taking('account'), tags: ['money'] });
    const guard = { approval: true, inputs: { account: { visible: false } } };
    const pattern = { match: 'tag:money', search: true, ...guard };
    const pin = { name: 'pay', version: 1 };
    await agent({ tools: [pattern] });
    expect((await setup({ tools: [pin] })).tools).toMatchObject([{ version: 1, ...guard }]);
    await agent({ tools: [pattern, pin] });
    expect((await setup()).tools).toMatchObject([{ version: 1, ...guard }]);
    expect(await search('account', { agent: 'agent' })).toEqual([]);
  });

  it('refuse a new tag that would bring them to a pinned version which they do not fit', async () => {
    const { saveTool, agent } = await stage();
    await saveTool('pay', { parameters: { ...taking('account').parameters, required: ['account'] } });
    const inputs = { account: { visible: false } };
    await agent({
      tools: [
        { match: 'tag:money', inputs },
        { name: 'pay', version: 1 },
      ],
    });
    const { status, body } = await saveTool('pay', { tags: ['money'] });
    expect([status, body.detail]).toEqual([409, expect.stringContaining('both required and hidden')]);
  });

  it('keep a hidden parameter from being renamed', async () => {
    const { tools, saveTool, agent } = await stage();
    await tools({ repo: taking('owner') });
    const hidden = { visible: false, default: 'acme' };
    await agent({ tools: [{ match: '*', inputs: { owner: hidden } }] });
    const refused = await saveTool('repo', taking('org'));
    expect([refused.status, refused.body.detail]).toEqual([
      409,
      expect.stringContaining('hides the parameter "owner"'),
    ]);
    await agent({ tools: [{ match: '*', inputs: { owner: hidden, org: hidden } }] });
    expect((await saveTool('repo', taking('org'))).status).toBe(200);
  });

  it('have their credentials sealed, and keep their secrets from deletion', async () => {
    const { toolbus, api, tools, agent, setup } = await stage();
    await tools({ a: webhook() });
    await api.put('/v1/secrets/TEAM', { value: 'team-value' });
    const saved = await agent({
      tools: [
        { match: 'a*', headers: { Authorization: 'Bearer first-literal', 'X-Team': '{secrets.TEAM}' } },
        { match: 'a*', headers: { Authorization: 'Bearer second-literal' } },
      ],
    });
    expect(saved.tools.map((entry) => entry.headers.Authorization)).toEqual(['[redacted]', '[redacted]']);
    expect((await agent(saved)).version).toBe(1);
    const stored = await toolbus.sql('SELECT body FROM registry.versions WHERE tenant_id = $1', [api.id]);
    expect(JSON.stringify([stored, await setup()])).not.toMatch(/(first|second)-literal/);
    expect((await api.send('DELETE', '/v1/secrets/TEAM')).status).toBe(409);
  });

  it('are checked as far as that needs no tool', async () => {
    const { saveAgent } = await stage();
    for (const [field, overrides] of Object.entries({
      'headers.Host': { headers: { Host: 'a' } },
      'inputs.a.default': { inputs: { a: { default: '{secrets.KEY}' } } },
      'once.key': { once: { key: '{system.now}' } },
      'outputs.hidden[0]': { outputs: { hidden: [''] } },
    })) {
      const { body } = await saveAgent({ tools: [{ match: '*', ...overrides }] });
      expect(body.errors).toMatchObject([{ field: `tools[0].${field}` }]);
    }
  });

  it('hold for a pinned version, also after refresh-tools', async () => {
    const { api, saveTool, agent, setup } = await stage();
    await saveTool('a', { description: 'One' });
    await saveTool('a', { description: 'Two' });
    await agent({
      tools: [
        { match: '*', approval: true },
        { name: 'a', version: 1 },
      ],
    });
    expect((await setup()).tools).toMatchObject([{ description: 'One', approval: true }]);
    await api.post('/v1/agents/agent/refresh-tools');
    expect((await setup()).tools).toMatchObject([{ description: 'Two', approval: true }]);
  });
});

describe('variables', () => {
  it('are marked for searchable tools, for their workflows, and for those of a hand-off', async () => {
    const { api, tools, saveTool, agent, setup, find } = await stage();
    await tools({
      s_hook: { ...webhook({ api_key: '{vars.token}' }), ...taking('card') },
      inner: { ...taking('pin'), inputs: { pin: { visible: false, default: '{vars.pin}' } } },
    });
    await api.put('/v1/workflows/flow', { nodes: [{ id: 'a', tool: 'inner' }] });
    await saveTool('s_flow', { target: { type: 'workflow', name: 'flow' } });
    const inputs = { card: { visible: false, default: '{vars.card}' } };
    await agent({ tools: [{ match: 's_*', search: true, inputs }] });
    await agent({ handoffs: ['agent'] }, 'front');

    for (const name of ['agent', 'front']) {
      const { marks } = await setup({ agent: name });
      expect(marks).toEqual({ credentials: ['vars.token'], hidden_inputs: ['vars.card', 'vars.pin'] });
    }
    expect((await find({ names: ['s_flow'] })).named[0].nested_uses.hidden_inputs).toEqual(['vars.pin']);
  });

  it('are found where a searchable workflow leads back to its agent', async () => {
    const { api, saveTool, agent, setup } = await stage();
    await agent({ prompt: '{vars.a}', tools: [{ match: '*', search: true }] });
    await api.put('/v1/workflows/again', { nodes: [{ id: 'a', agent: 'agent', prompt: 'Go' }] });
    await saveTool('again', { target: { type: 'workflow', name: 'again' } });
    expect((await setup({ tools: ['again'] })).tools[0].nested_uses).toEqual({ read: ['vars.a'] });
  });
});

describe('limits', () => {
  it('refuses more than 128 offered, on saving the agent and on saving a tool', async () => {
    const { tools, saveTool, agent, saveAgent, setup } = await stage();
    await tools(many('t', 128));
    const refused = await saveAgent({ tools: [{ match: 't*' }, { match: 'u*', search: true }] });
    expect(refused.body.detail).toMatch(/^tools would offer 129 tools.*"search": true/);

    await agent({ tools: [{ match: 't*' }] });
    const late = await saveTool('t_late');
    expect([late.status, late.body.detail]).toEqual([409, expect.stringMatching(/agent "agent".*129 tools/)]);
    await expect(tools({ t_late: {} })).rejects.toThrow('129 tools');
    expect((await saveTool('t1', { description: 'Changed' })).status).toBe(200);
    expect((await setup()).tools).toHaveLength(128);
  });

  it('refuses more than 10,000 searchable', async () => {
    const { toolbus, api, saveTool, agent, saveAgent, search } = await stage();
    await saveTool('seed');
    for (const [table, columns] of [
      ['definitions', 'custom_tool'],
      ['versions', 'body, created_at'],
    ]) {
      await toolbus.sql(
        `INSERT INTO registry.${table} (tenant_id, kind, name, version, ${columns})
         SELECT tenant_id, kind, 't' || n, version, ${columns} FROM registry.${table}, generate_series(1, 10000) n
         WHERE tenant_id = $1 AND name = 'seed'`,
        [api.id],
      );
    }
    expect((await saveAgent({ tools: [{ match: '*', search: true }] })).body.detail).toContain('10001 tools');
    await agent({ tools: [{ match: '*', search: true }, 'seed'] });
    expect(await search('t9876', { agent: 'agent', limit: 1 })).toEqual(['t9876']);
    const late = await saveTool('late');
    expect([late.status, late.body.detail]).toEqual([409, expect.stringContaining('10001 tools')]);
  });
});
