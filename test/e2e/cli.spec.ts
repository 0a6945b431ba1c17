import { fakeEndpoint, gate } from '#testing';
import { calling, object, string } from './agents/stage';
import { AS_TERMINAL, RAW_CONTROL, STEERING, useTerminal } from './cli-terminal';

const terminal = useTerminal({ ownPublicUrl: true });

const TOOL = 'kind: tool\nname: find\nmode: mock\nmock:\n  output:\n    id: 12345678901234567890\n';
const AGENT = `models:
  - { name: main, provider: scripted, model: fixed, options: { replies: [{ text: Hi }] } }
agents:
  - name: desk
    model: main
    tools:
      - find
`;

test('apply saves a folder as Windows writes it, shows changes, and reads back an export', async () => {
  const { run, file, api } = await terminal();
  file('defs/agent.yml', AGENT);
  file('defs/tools/find.yaml', `\ufeff${TOOL.replaceAll('\n', '\r\n')}`);
  file('defs/notes.txt', 'not: [yaml');
  expect(await run('apply defs')).toMatchObject({
    code: 0,
    out: '+ model main, version 1\n+ tool find, version 1\n+ agent desk, version 1\n3 created, 0 updated, 0 unchanged.\n',
  });

  expect((await run('apply --dry-run -', TOOL.replace('890\n', '891\n'))).out).toBe(
    '~ tool find, version 2\n    mock.output.id: 12345678901234567890 -> 12345678901234567891\n' +
      '0 created, 1 updated, 0 unchanged. This was a dry run: nothing was saved.\n',
  );
  expect((await api.send('GET', '/v1/tools/find')).text).toContain('12345678901234567890');

  file('all.yaml', (await run('export --yaml')).out);
  file('all.json', `\ufeff${(await run('export')).out}`);
  for (const name of ['all.yaml', 'all.json']) {
    expect((await run(`apply ${name}`)).out).toBe('0 created, 0 updated, 3 unchanged.\n');
  }
});

test('a fault that the server finds names its file, line and field, and nothing is saved', async () => {
  const { run, file, api } = await terminal();
  file('a.yaml', `${TOOL}---\n${AGENT}      - lost\n`);
  expect(await run('apply a.yaml')).toEqual({
    code: 2,
    out: '',
    err: 'a.yaml:15: agents[0].tools[1] names the tool "lost", which does not exist\n',
  });
  file('b.json', '{"tools": [\r\n  {"name": "x", "mode": "mock",\r\n   "timeout_ms": "5"}]}');
  expect(JSON.parse((await run('apply b.json --json')).out)).toMatchObject({
    code: 'invalid_request',
    errors: [{ file: 'b.json', line: 3, field: 'tools[0].timeout_ms' }],
  });
  file('c.yaml', Buffer.from(`\ufeff${TOOL}`, 'utf16le'));
  file('d.yaml', 'a: [');
  expect((await run('apply c.yaml d.yaml')).err).toMatch(/^c.yaml: is not UTF-8.*\nd.yaml:1: Invalid YAML/);
  expect((await api.get('/v1/tools')).data).toEqual([]);
});

test('a secret comes from standard input, and a call sends exact arguments with it', async () => {
  const { run, tool, api } = await terminal();
  expect(await run('secrets set SHOP', 'hunter2\r\n')).toEqual({
    code: 0,
    out: '',
    err: 'Saved the secret SHOP.\n',
  });
  const shop = await tool('pay', {}, { body: { note: STEERING } });
  const target = { type: 'webhook', url: `${shop.url}/{vars.region}`, api_key: '{secrets.SHOP}' };
  await api.put('/v1/tools/pay', { target, parameters: object({ id: { type: 'integer' } }) });

  const command = 'call pay - --var region=eu --idempotency-key once';
  const first = await run(command, '{"id": 12345678901234567890}');
  expect([first.code, JSON.parse(first.out)]).toEqual([0, { note: STEERING }]);
  expect(first.out).not.toMatch(RAW_CONTROL);
  expect(await run(command, '{"id": 12345678901234567890}')).toEqual(first);
  expect(shop.requests).toMatchObject([
    { path: '/eu', text: '{"id":12345678901234567890}', headers: { authorization: 'Bearer hunter2' } },
  ]);
  expect(await run('call pay {"id":"x"}')).toMatchObject({ code: 2, err: expect.stringContaining('id') });
});

test('calls are listed, approved, rejected and retried, and the exit code tells how they ended', async () => {
  const { run, tool } = await terminal();
  const statuses = [504, 400];
  await tool('pay', { approval: true }, { body: 'paid' });
  await tool('flaky', {}, () => ({ status: statuses.shift() ?? 200, body: 'answer' }));
  const idOf = async (command: string, code: number) => {
    const ended = await run(`${command} --json`);
    expect(ended.code).toBe(code);
    return JSON.parse(ended.out).id;
  };
  const [first, second] = [await idOf('call pay', 6), await idOf('call pay', 6)];
  const unknown = await idOf('call flaky', 7);

  const listed = (await run('calls list --status awaiting_approval')).out.trim().split('\n');
  expect(listed.map((line) => line.split(' ')[0])).toEqual(['ID', second, first]);
  expect(await run(`calls approve ${first}`)).toMatchObject({ code: 0, out: 'paid\n' });
  expect((await run(`calls reject ${second} --reason Fraud`)).code).toBe(0);
  expect((await run(`calls show ${second}`)).out).toMatch(/Status +rejected\nError .*Fraud/);
  expect((await run(`calls approve ${second}`)).code).toBe(2);
  await idOf(`calls retry ${await idOf(`calls retry ${unknown}`, 1)}`, 0);
});

test('a call of a workflow that awaits approval ends the command, and names the call to approve', async () => {
  const { run, tool, api } = await terminal();
  await tool('pay', { approval: true }, { body: 'paid' });
  await api.put('/v1/workflows/flow', { nodes: [{ id: 'a', tool: 'pay' }] });
  await api.put('/v1/tools/run_flow', { target: { type: 'workflow', name: 'flow' } });
  const { code, err } = await run('call run_flow');
  expect(code).toBe(6);
  expect(await run(/calls approve \S+/.exec(err)![0])).toMatchObject({ code: 0, out: 'paid\n' });
});

test('chat shows a call while it runs, keeps the conversation, and lets nothing steer the terminal', async () => {
  const { start, tool, agent } = await terminal();
  const held = gate();
  await tool('find', { parameters: object({ city: string }) }, async () => {
    await held.wait();
    return { body: `sun\n${STEERING}` };
  });
  const model = await agent({ tools: ['find'], greeting: 'Welcome' }, [
    calling('find', { city: 'Oslo' }),
    { text: `Sunny${STEERING}` },
    { text: 'Bye' },
  ]);
  const { child, shows, ended } = start(['chat', 'agent']);
  child.stdin.end('Weather?\r\n\r\nThanks\r\n');
  await shows('-> find {"city":"Oslo"}');
  held.open();
  const { code, out, err } = await ended;
  expect([code, out]).toEqual([0, 'Welcome\nSunny\\u001b]0;title\\u0007\\u009b2J\\u202e\nBye\n']);
  expect(err).toContain('<- find succeeded sun \\u001b');
  expect(err).not.toMatch(RAW_CONTROL);
  const said = model.requests.at(-1).messages.filter(({ role }) => role === 'user');
  expect(said.slice(-2).map(({ content }) => content)).toEqual(['Weather?', 'Thanks']);
});

test('chat asks a person for approval, and leaves it pending for a script', async () => {
  const { start, run, tool, agent, server } = await terminal();
  const bank = await tool('pay', { approval: true });
  await agent({ tools: ['pay'] }, [calling('pay'), calling('pay'), 'Paid']);
  const scripted = await run('chat agent Pay --json');
  expect(scripted).toMatchObject({ code: 6, err: expect.stringContaining('toolbus calls approve') });
  expect(JSON.parse(scripted.out.trim().split('\n').at(-1)).name).toBe('call.awaiting_approval');

  const person = start(['chat', 'agent', 'Pay'], { ...server, NODE_OPTIONS: `--import=${AS_TERMINAL}` });
  await person.shows('Approve pay? [y/N]');
  expect(bank.requests).toEqual([]);
  person.child.stdin.write('y\n');
  expect(await person.ended).toMatchObject({ code: 0, out: 'Paid\n' });
  expect(bank.requests).toHaveLength(1);
});

test("a connector is applied and exported, and a user's call and chat show its link", async () => {
  const { start, run, agent, api, server, using } = await terminal();
  const mail = await using(fakeEndpoint({ body: 'No mail' }));
  const definitions = `kind: connector
name: mail
type: oauth2
authorization_url: ${mail.url}/auth
token_url: ${mail.url}/token
client_id: client
---
kind: tool
name: inbox
target: { type: webhook, url: '${mail.url}', headers: { x-token: '{connections.mail}' } }
`;
  expect((await run('apply - --actor Åse', definitions)).out).toContain('+ connector mail, version 1');
  expect((await api.get('/v1/connectors/mail')).created_by.actor).toBe('Åse');
  expect((await run('apply -', (await run('export --yaml')).out)).out).toContain('2 unchanged');

  const link = expect.stringMatching(/once the user connects mail: http/);
  const { code, err } = await run('call inbox --user bob');
  expect([code, err]).toEqual([8, link]);
  expect((await run(`calls show ${err.split(' ')[1]}`)).out).toEqual(link);
  await agent({ tools: ['inbox'] }, [calling('inbox'), calling('inbox'), 'Done']);
  expect(await run('chat agent Mail? --user cy')).toMatchObject({ code: 8, err: link });
  expect(JSON.parse((await run('calls list --user bob --json')).out).data).toMatchObject([{ user: 'bob' }]);

  const env = { ...server, NODE_OPTIONS: `--import=${AS_TERMINAL}` };
  const person = start(['chat', 'agent', 'Mail?', '--user', 'ann'], env);
  await person.shows('connects mail: http');
  await api.put('/v1/users/ann/connections/mail', { access_token: 'hunter-22' });
  expect(await person.ended).toMatchObject({ code: 0, out: 'Done\n' });
});

test('chat streams text, and Ctrl-C cancels the turn', async () => {
  const { start, agent, api } = await terminal();
  const held = gate();
  await agent({}, [{ text: 'Once upon a time', hold: held }]);
  const { child, shows, ended } = start(['chat', 'agent', 'A story']);
  await shows('Once');
  child.kill('SIGINT');
  expect((await ended).code).toBe(130);
  held.open();
  const [{ id }] = (await api.get('/v1/conversations')).data;
  expect((await api.get(`/v1/conversations/${id}/turns`)).data).toMatchObject([{ status: 'cancelled' }]);
});

test("a local up's key is found, and is sent to no other server", async () => {
  const { run, file, server } = await terminal();
  expect(await run('calls list', '', {})).toMatchObject({ code: 2, err: expect.stringContaining('--url') });
  file('.toolbus/url', `${server.TOOLBUS_URL}\n`);
  file('.toolbus/keys/demo', `${server.TOOLBUS_API_KEY}\n`);
  expect((await run('calls list', '', {})).code).toBe(0);
  expect((await run('calls list --key wrong', '', server)).code).toBe(3);

  const other = await fakeEndpoint({ body: '<html>' });
  expect((await run(`calls list --url ${other.url}`, '', {})).code).toBe(3);
  expect(other.requests).toEqual([]);
  expect((await run(`calls list --url ${other.url} --key own`, '', {})).code).toBe(4);
  await other.stop();
  expect((await run('calls list --status late')).code).toBe(2);
});

test('commands that use a server load nothing of the server', async () => {
  const { run, server, file } = await terminal();
  file('loaded.js', "process.on('exit', () => console.error(Object.keys(require.cache).join('\\n')))");
  const { code, err } = await run('export', '', { ...server, NODE_OPTIONS: '--require ./loaded.js' });
  const packages = new Set([...err.matchAll(/node_modules\/((?:@[^/]+\/)?[^/]+)/g)].map((match) => match[1]));
  expect([code, packages.has('commander')]).toEqual([0, true]);
  expect([...packages].filter((name) => /nest|typeorm|^pg|nats|ajv|pino|opentelemetry/.test(name))).toEqual(
    [],
  );
});
