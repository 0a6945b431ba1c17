import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DOMParser, onWarningStopParsing } from '@xmldom/xmldom';
import { gate, until } from '#testing';
import { calling, object, string } from '../agents/stage';
import { AS_TERMINAL, RAW_CONTROL, STEERING, useTerminal } from '../cli-terminal';

const terminal = useTerminal();

const SUITE = `kind: suite
name: smoke
agent: agent
cases:
  - name: Refunds
    turns:
      - input: [{ type: text, text: Refund A-1 }]
        expect:
          calls: [{ tool: refund, arguments: { order: A-1 } }]
    results: [{ tool: refund, output: { id: 12345678901234567890 } }]
`;
const saying = (name: string, input: string, expect: object = {}) => ({ name, turns: [{ input, expect }] });

/** Its model refunds A-1, or Z-9 under a careless prompt. It echoes what starts with "Say", and is down for "Fail". */
async function shop(beforeReply?: (said: string) => Promise<unknown> | undefined) {
  const setting = await terminal();
  const endpoint = await setting.tool('refund', { parameters: object({ order: string }) });
  const model = await setting.agent({ prompt: 'Be careful.', tools: ['refund'] }, async ({ messages }) => {
    const { role, content } = messages.at(-1);
    const said = typeof content === 'string' ? content : content[0].text;
    await beforeReply?.(said);
    if (role === 'tool') return 'Done.';
    if (said === 'Fail') return { error: { status: 401, message: 'No such key' } };
    if (said.startsWith('Say')) return said;
    return calling('refund', { order: messages[0].content.includes('careless') ? 'Z-9' : 'A-1' });
  });
  const report = (path = 'junit.xml') => {
    const text = readFileSync(join(setting.cwd, path), 'utf8');
    const root = new DOMParser({ onError: onWarningStopParsing }).parseFromString(text, 'text/xml');
    const all = (tag: string) => [...root.getElementsByTagName(tag)];
    const marks = all('testcase').map((each) => [each.getAttribute('name'), each.children[0]?.tagName]);
    return { text, all, marks };
  };
  const draft = (prompt: string) =>
    setting.api.put('/v1/agents/agent?draft=true', { model: 'fake', prompt, tools: ['refund'] });
  const suite = (name: string, ...cases: object[]) =>
    setting.api.put(`/v1/suites/${name}`, { agent: 'agent', cases });
  return { ...setting, endpoint, model, report, draft, suite };
}

test('a file runs as written until it is saved, and then as the saved suite, however it is spelt', async () => {
  const { run, file, api, endpoint } = await shop();
  file('suites/smoke.yaml', `\ufeff${SUITE.replaceAll('\n', '\r\n')}`);
  const unsaved = await run('test suites');
  expect(unsaved).toMatchObject({ code: 0, err: expect.stringContaining('does not count for publishing') });
  expect(unsaved.out).toMatch(
    /^Suite smoke \(not saved\) on agent \(version 1\)\n {2}passed +Refunds\n1 passed, 0 failed/,
  );
  expect((await api.get('/v1/suites')).data).toEqual([]);

  expect((await run('apply suites')).out).toContain('+ suite smoke, version 1');
  const { text, body } = await api.send('GET', '/v1/suites/smoke');
  file('read.json', text);
  file('bare/smoke.json', `{"agent": "agent", "cases": ${/"cases":(\[.*])/.exec(text)![1]}}`);
  file('all.yaml', (await run('export --yaml')).out);
  for (const source of ['suites/smoke.yaml', 'read.json', 'bare', 'all.yaml', 'smoke', '-']) {
    const { code, out, err } = await run(`test ${source}`, SUITE);
    expect([source, code, out.split(' on ')[0]]).toEqual([source, 0, 'Suite smoke (version 1)']);
    expect(err).not.toContain('publishing');
  }

  file('suites/smoke.yaml', SUITE.replace('890', '891'));
  const { runs } = JSON.parse((await run('test suites --json')).out);
  expect(runs).toMatchObject([{ status: 'passed', suite_version: null }]);
  expect([(await api.get('/v1/suites/smoke')).version, endpoint.requests]).toEqual([body.version, []]);
});

test('a key that may only run and read tests a file that is saved', async () => {
  const { run, file, api, server, suite } = await shop();
  file('plain.json', JSON.stringify(await suite('plain', saying('Greets', 'Say hi'))));
  const { api_key } = await api.post('/v1/keys', { scopes: ['run', 'read'] });
  expect((await run('test plain.json', '', { ...server, TOOLBUS_API_KEY: api_key })).code).toBe(0);
});

test('a draft that fails is shown side by side and not published, and one that passes is', async () => {
  const { run, file, api, draft, endpoint } = await shop();
  file('smoke.yaml', SUITE);
  await run('apply smoke.yaml');
  expect((await run('test --draft')).out).toContain('on agent (version 1)');

  await draft('Be careless.');
  const failed = await run('test smoke.yaml --draft');
  expect(failed.code).toBe(1);
  expect(failed.out).toMatch(/failed +Refunds\n {4}- turn 1, calls, step 1: .*\n +expected +\| actual\n/);
  expect(failed.out).toMatch(/"order": "A-1" +\| +"order": "Z-9"/);
  const refused = await run('publish agent --suite smoke');
  expect(refused).toMatchObject({
    code: 2,
    out: '~ agent agent, version 1 -> 2\n    prompt: "Be careful." -> "Be careless."\n',
    err: expect.stringContaining('smoke'),
  });

  await draft('Be kind.');
  expect((await run('test smoke --agent-version 3 --repeats 2')).out).toContain('Refunds (2 of 2 passed)');
  expect((await run('publish agent --suite smoke')).out).toContain('Published: agent serves version 3.');
  expect(await run('publish agent --suite smoke')).toMatchObject({
    code: 0,
    out: 'Nothing to publish: agent serves version 3.\n',
  });
  expect(JSON.parse((await run('publish agent --version 1 --json')).out).version).toBe(1);
  expect((await run('publish agent --version 1')).out).toContain('Nothing to publish');
  expect([(await api.get('/v1/agents/agent')).prompt, endpoint.requests]).toEqual(['Be careful.', []]);
  // Version 1 serves, but has not passed a suite of that name.
  const unpassed = ['agent --suite smoek', 'agent --version 1 --suite smoek'];
  for (const args of ['nobody', 'agent --version 9', 'agent --version x', ...unpassed])
    expect([args, (await run(`publish ${args}`)).code]).toEqual([args, 2]);
});

test('chat tries a draft or a version, and --model stands in for the own', async () => {
  const { run, api, draft, suite, endpoint } = await shop();
  await draft('Be careless.');
  for (const option of ['--draft', '--agent-version 2', '--agent-version 1'])
    expect((await run(`chat agent Refund ${option}`)).code).toBe(0);
  expect(endpoint.requests.map(({ body }) => body.order)).toEqual(['Z-9', 'Z-9', 'A-1']);

  await api.put('/v1/models/lab%2Fone', {
    provider: 'scripted',
    model: 's',
    options: { replies: [{ text: 'Hei' }] },
  });
  await suite('norsk', saying('Greets', 'Say hi', { output_contains: 'Hei' }));
  expect((await run('test norsk')).code).toBe(1);
  expect(await run('test norsk --model lab/one')).toMatchObject({
    code: 0,
    out: expect.stringContaining('with lab/one'),
  });
});

test("the report tells failures from errors, and no model's text can break it or steer the terminal", async () => {
  const { run, api, suite, report } = await shop();
  const odd = `${STEERING}<a b="&amp;">]]>\uffff\n::error::forged`;
  const verdict = { text: JSON.stringify({ passed: false, reason: `Rude ${odd}` }) };
  await api.put('/v1/models/judge', { provider: 'scripted', model: 's', options: { replies: [verdict] } });
  await suite(
    'mixed',
    saying('<Fine> & "well"', 'Say hi'),
    saying('Odd', `Say ${odd}`, { output_contains: 'absent' }),
    saying('Judged', 'Say hi', { judge: { model: 'judge', criteria: 'Is polite' } }),
    saying('Down', 'Fail'),
  );
  const { code, out, err } = await run('test --junit reports/junit.xml');
  expect(code).toBe(1);
  expect(out).toContain("A model's verdict (judge) on turn 1: failed. Rude \\u001b");
  expect(out).toContain('1 passed, 2 failed, 1 with an error.');
  expect(out + err).not.toMatch(RAW_CONTROL);
  expect(out).not.toMatch(/^\s*::error/m);

  const { text, all, marks } = report('reports/junit.xml');
  expect(marks).toEqual([
    ['<Fine> & "well"', undefined],
    ['Odd', 'failure'],
    ['Judged', 'failure'],
    ['Down', 'error'],
  ]);
  expect(text).toContain('<testsuite name="mixed" tests="4" failures="2" errors="1" skipped="0"');
  expect(text).not.toMatch(/(?!\n)[\p{Cc}\uffff]/u);
  expect(all('failure')[1].textContent).toContain('<a b="&amp;">]]>');
});

test('nothing to run is a failure, and leaves no earlier report', async () => {
  const { run, file, suite, report } = await shop();
  file('junit.xml', '<testsuites><testcase name="old"/></testsuites>');
  file('tool.yaml', 'kind: tool\nname: other\nmode: mock\n');
  const nothing = { code: 1, out: '', err: expect.stringContaining('There is no case to run.') };
  expect(await run('test --junit junit.xml')).toEqual(nothing);
  expect(report().marks).toEqual([]);
  await suite('empty');
  for (const source of ['empty', 'tool.yaml']) expect(await run(`test ${source}`)).toEqual(nothing);
});

test('bad input is refused by its place before any model is asked', async () => {
  const { run, file, model, cwd } = await shop();
  file('good.yaml', SUITE);
  file('same.yaml', SUITE);
  file('bad.yaml', SUITE.replace('smoke', 'bad').replace('calls:', 'call:'));
  for (const [args, message] of [
    ['good.yaml bad.yaml', /^bad.yaml:9: cases\[0].turns\[0].expect.call /],
    ['good.yaml same.yaml', /^same.yaml:2: name is "smoke"/],
    ['lost.yaml', /^lost.yaml: no such file/],
    ['good.yaml lost', /suite "lost"/],
    ['good.yaml --repeats 0', /whole number/],
    ['good.yaml --draft --agent-version 1', /cannot be used with/],
    ['good.yaml --junit good.yaml/out.xml', /^good.yaml\/out.xml: /],
    ['--junit good.yaml', /would overwrite good.yaml/],
  ] as const) {
    expect([args, await run(`test ${args}`)]).toEqual([
      args,
      { code: 2, out: '', err: expect.stringMatching(message) },
    ]);
  }
  expect([model.requests, readFileSync(join(cwd, 'good.yaml'), 'utf8')]).toEqual([[], SUITE]);
});

test('a suite that cannot start is an error in the report, and the next one still runs', async () => {
  const { run, api, suite, report } = await shop();
  await api.put('/v1/agents/unborn?draft=true', { model: 'fake' });
  await api.put('/v1/suites/a', { agent: 'unborn', cases: [saying('Early', 'Say hi')] });
  await suite('b', saying('Greets', 'Say hi'));
  expect(await run('test --junit junit.xml')).toMatchObject({
    code: 2,
    out: expect.stringContaining('1 of 2 suites passed.'),
  });
  expect(report().marks).toEqual([
    ['Early', 'error'],
    ['Greets', undefined],
  ]);
  expect((await run('test --draft')).code).toBe(0);
  expect((await run('test --agent-version 1')).err).toContain('fits one agent');
  expect((await run('publish unborn --suite a')).out).toMatch(/^\+ agent unborn, version 1\n.*Published/s);
});

test.each([
  ['in a pipe', {}, /^(a: [01] of 2 done\n)+$/],
  [
    'at a terminal',
    { NODE_OPTIONS: `--import=${AS_TERMINAL}`, TERM: 'xterm' },
    /^(\r.\[2Ka: [01] of 2 done)+\r.\[2K$/,
  ],
])('progress is shown %s, and Ctrl-C cancels the run and skips the rest', async (_where, env, progress) => {
  const held = gate();
  const { start, server, api, suite, report } = await shop((said) =>
    said === 'Say later' ? held.wait() : undefined,
  );
  await suite('a', saying('Quick', 'Say hi'), saying('Slow', 'Say later'));
  await suite('b', saying('Next', 'Say hi'));
  const { child, shows, ended } = start(['test', '--junit', 'junit.xml'], { ...server, ...env });
  await shows('a: 1 of 2 done');
  child.kill('SIGINT');
  const { code, out, err } = await ended;
  held.open();
  expect([code, err]).toEqual([130, expect.stringMatching(progress)]);
  expect(out).toContain('1 passed, 0 failed, 1 cancelled.');
  expect(report().marks).toEqual([
    ['Quick', undefined],
    ['Slow', 'skipped'],
    ['Next', 'skipped'],
  ]);
  await until(
    'the cancellation',
    async () => (await api.get('/v1/suite-runs')).data[0].status === 'cancelled',
  );
  expect((await api.get('/v1/suite-runs')).data).toHaveLength(1);
});

test('apply names the cases that were added on the server, and that the file lacks', async () => {
  const { run, file, api, suite } = await shop();
  file('smoke.yaml', SUITE);
  await run('apply smoke.yaml');
  await suite('smoke', ...(await api.get('/v1/suites/smoke')).cases, saying('Added "later"', 'Say hi'));
  const note = String.raw`"smoke" loses cases that the bundle lacks: "Added \"later\"". Its version 2 keeps them.`;
  expect((await run('apply smoke.yaml --dry-run')).out).toContain(note);
  expect((await run('apply smoke.yaml --draft')).out).toContain(note);
  file('smoke.yaml', SUITE.replace('890', '891'));
  expect((await run('apply smoke.yaml')).out).not.toContain('loses');
});

test('suites that fill several parts are saved after their agent, though it is only a draft', async () => {
  const { run, file, api } = await shop();
  const results = [{ tool: 'refund', output: 'x'.repeat(100_000) }];
  const cases = Array.from({ length: 25 }, (_, at) => ({ ...saying(`Case ${at}`, 'Say hi'), results }));
  for (const name of ['a', 'b']) file(`all/${name}.json`, JSON.stringify({ agent: 'late', cases }));
  file('all/z.yaml', 'kind: agent\nname: late\nmodel: fake\ntools: [refund]\n');
  expect(await run('apply all --draft')).toMatchObject({
    code: 2,
    err: expect.stringContaining('--in-parts'),
  });
  expect(await run('apply all --draft --in-parts')).toMatchObject({
    code: 0,
    out: expect.stringContaining('3 created'),
  });
  expect((await api.get('/v1/suites/b')).cases).toHaveLength(25);
  expect((await api.send('GET', '/v1/agents/late')).status).toBe(404);
});

test("calls are listed by agent, error code and time, and a run's only when asked for", async () => {
  const { run, file } = await shop();
  file('smoke.yaml', SUITE.replace(/ +results:.*\n/, ''));
  await run('test smoke.yaml');
  await run('chat agent Refund');
  const listed = async (flags: string) => JSON.parse((await run(`calls list --json ${flags}`)).out).data;
  const [real, tested] = await listed('--include-tests');
  for (const [flags, calls] of [
    ['--agent agent', [real]],
    ['--agent other', []],
    ['--include-tests --error-code no_test_result', [tested]],
    [`--include-tests --from ${real.created_at}`, [real]],
    [`--include-tests --to ${real.created_at}`, [tested]],
  ] as const)
    expect([flags, await listed(flags)]).toEqual([flags, calls]);
  expect(await run('calls list --from yesterday')).toMatchObject({
    code: 2,
    err: expect.stringContaining('from'),
  });
});
