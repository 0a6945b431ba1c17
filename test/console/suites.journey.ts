import type { Locator, Page } from 'playwright-core';
import { handoffToolName, LIMITS } from '#contracts';
import { fakeModel, gate, until } from '#testing';
import { setUpConsole } from './harness';
import {
  choose,
  columnShows,
  fill,
  follow,
  press,
  say,
  showTab,
  submit,
  turnsEnded,
} from './harness/controls';
import { ASK, GREETING_CASE, HARMFUL_PROMPT, REFUND_CASE, refundDesk } from './harness/refund-desk';
import { using } from './harness/using';

const app = setUpConsole();
const MARKUP = '<img src=x onerror="alert(1)">';
const group = (within: Page | Locator, name: string) => within.getByRole('group', { name, exact: true });
const outcome = (page: Page, name: string) => page.getByRole('listitem', { name, exact: true });
const headingShows = (page: Page, text: string) => page.locator('.page-heading').getByText(text).waitFor();
const select = (within: Page | Locator, label: string, option: string) =>
  within.getByLabel(label, { exact: true }).selectOption(option);
const type = (within: Locator, name: string, text: string) =>
  within.getByRole('textbox', { name, exact: true }).fill(text);

test('a chat is saved as a test, whose run reaches no webhook and leaves a conversation that is only read', async () => {
  const { tenant, webhook } = await refundDesk(app.toolbus);
  const visit = await app.open(tenant, '/playground?agent=desk');
  const { page } = visit;
  await say(visit, ASK);
  await turnsEnded(visit, 1);
  await press(page, 'Save as test');
  await fill(page, 'Name of the suite', 'refunds');
  await fill(page, 'Name of the case', MARKUP);
  await visit.inspectWithPhone('save-as-test');
  await press(page, 'Save test');
  await visit.sees('The suite refunds now has the case');
  await submit(page, 'Done');

  await follow(page, 'Timeline');
  // The chat has this button too, and stays until the timeline's code has loaded.
  await page.getByRole('region', { name: 'Turn 1' }).waitFor();
  await press(page, 'Save as test');
  await fill(page, 'Name of the case', 'Again & again');
  await press(page, 'Save test');
  await follow(page, 'Open the case');
  await page
    .getByRole('button', { name: 'Again & again' })
    .and(page.locator('[aria-current=true]'))
    .waitFor();
  expect(await page.getByLabel('The user says').inputValue()).toBe(ASK);
  expect(await group(page, 'Expected call 1').getByRole('textbox', { name: 'amount' }).innerText()).toBe(
    '20',
  );
  await visit.inspectWithPhone('suite-recorded');

  await press(page, 'Run');
  await press(page.getByRole('dialog'), 'Run');
  await headingShows(page, 'Passed');
  await follow(outcome(page, MARKUP), 'Open the conversation');
  await visit.sees('This is a test.');
  await visit.inspectWithPhone('trial-conversation');
  expect(await page.getByRole('button', { name: 'Save as test' }).count()).toBe(0);
  await page.goto(page.url().replace('activity/conversations', 'playground'));
  await visit.sees('It is refunded.');
  expect(await page.getByRole('button', { name: /Fork|Send|Save as test/ }).count()).toBe(0);
  await follow(page, 'Open its run');
  await headingShows(page, 'Passed');
  expect(webhook.requests).toHaveLength(1);
});

test('after a hand-off, the suites on offer are those of the first agent', async () => {
  const { tenant } = await refundDesk(app.toolbus);
  const replies = [{ calls: [{ name: handoffToolName('desk'), arguments: {} }] }];
  await tenant.put('/v1/models/router', { provider: 'scripted', model: 'demo', options: { replies } });
  await tenant.put('/v1/agents/front', { model: 'router', handoffs: ['desk'] });
  await tenant.put('/v1/suites/at-desk', { agent: 'desk', cases: [] });
  await tenant.put('/v1/suites/at-front', { agent: 'front', cases: [GREETING_CASE] });
  const { conversation_id } = await tenant.post('/v1/turns', { agent: 'front', input: 'Hello' });
  expect((await tenant.get(`/v1/conversations/${conversation_id}`)).agent).toBe('desk');
  const visit = await app.open(tenant, `/activity/conversations/${conversation_id}`);
  const { page } = visit;
  visit.allowErrors(400);
  await press(page, 'Save as test');
  await fill(page, 'Name of the case', GREETING_CASE.name);
  expect(await page.getByRole('option').allTextContents()).toEqual(['at-front', 'A new suite…']);
  await press(page, 'Save test');
  await page.getByLabel('Name of the case').and(page.locator('[aria-invalid]')).waitFor();
  await fill(page, 'Name of the case', '');
  await press(page, 'Save test');
  await visit.sees('The suite at-front now has the case');
  expect((await tenant.get('/v1/suites/at-front')).cases).toHaveLength(2);
});

test('a suite is written without JSON, and a refusal lands on its field', async () => {
  const { tenant } = await refundDesk(app.toolbus);
  const visit = await app.open(tenant, '/suites');
  const { page } = visit;
  visit.allowErrors(400);
  await visit.sees('No suites yet');
  await page.getByRole('button', { name: 'New suite' }).first().click();
  await fill(page, 'Name', 'refunds');
  await press(page, 'Continue');

  await press(page, 'Add case');
  await fill(page, 'Name', 'Refund');
  await fill(page, 'The user says', ASK);
  await choose(page, 'Add check', 'Makes a call');
  await select(group(page, 'Expected call 1'), 'Tool', 'refund');
  await type(group(page, 'Expected call 1'), 'order', '1042');
  await type(group(page, 'Expected call 1'), 'amount', '20');
  await choose(page, 'Add check', 'The reply contains');
  await fill(page, 'The reply contains', 'refunded');
  await choose(page, 'Add check', 'A model judges');
  await press(page, 'Add result');
  await select(group(page, 'Result 1'), 'Tool', 'refund');
  await group(page, 'Result 1').getByRole('radio', { name: 'Fails' }).click();
  await fill(page, 'Error message', 'The bank is closed');
  await press(page, 'Add result');
  await select(group(page, 'Result 2'), 'Tool', 'refund');
  await type(group(page, 'Result 2'), 'Output', 'true');
  await group(page, 'Result 2').getByRole('combobox', { name: 'Type of Output' }).selectOption('boolean');
  await press(page, 'Move result 2 up');
  await press(page, 'Add decision');
  await submit(page, 'refund');

  await press(page, 'Add case');
  await fill(page, 'Name', 'Impatient');
  await page.getByRole('radio', { name: 'Simulated user' }).click();
  await fill(page, "The user's goal", 'Get money for nothing');
  await choose(page, 'Add check', 'Never calls');
  await select(page, 'Never calls', 'refund');
  await visit.inspectWithPhone('suite-simulation');

  await press(page, 'Save');
  await page.getByLabel('Criteria').and(page.locator('[aria-invalid]')).waitFor();
  await visit.sees('In the case "Refund", turn 1, judge.criteria must not be empty.');
  await visit.inspectWithPhone('suite-refused');
  await fill(page, 'Criteria', 'It is polite');
  await press(page, 'Save');
  await headingShows(page, 'Version 1');
  const calls = [{ tool: 'refund', arguments: { order: '1042', amount: 20 } }];
  const judge = { model: 'main', criteria: 'It is polite' };
  expect((await tenant.get('/v1/suites/refunds')).cases).toEqual([
    {
      name: 'Refund',
      turns: [{ input: ASK, expect: { calls, output_contains: 'refunded', judge } }],
      results: [
        { tool: 'refund', output: true },
        { tool: 'refund', error: 'The bank is closed' },
      ],
      approvals: { refund: false },
    },
    {
      name: 'Impatient',
      simulate: { model: 'main', goal: 'Get money for nothing', max_turns: 6 },
      expect: { never: ['refund'] },
    },
  ]);

  await press(page, 'Remove case');
  await press(page, 'Save');
  await headingShows(page, 'Version 2');
  await choose(page, 'More actions', 'Versions');
  await submit(page, 'Roll back to 1');
  await page.getByRole('button', { name: 'Refund', exact: true }).waitFor();
  await choose(page, 'More actions', 'Delete');
  await press(page, 'Delete suite');
  await visit.sees('No suites yet');
});

test("a case's turn gets a file, a tool that must be called and an answer's schema, and runs with them", async () => {
  const tenant = await app.toolbus.tenant();
  const model = await using(fakeModel([{ calls: [{ name: 'look' }] }, '{"seen":true}']));
  await tenant.put('/v1/models/main', { ...model.definition, accepts: ['image/*'] });
  for (const name of ['book', 'look'])
    await tenant.put(`/v1/tools/${name}`, { mode: 'mock', mock: { output: {} } });
  await tenant.put('/v1/agents/desk', { model: 'main', tools: ['book', 'look'] });
  const allowed_tools = { mode: 'required', tools: [{ type: 'function', function: { name: 'book' } }] };
  const recorded = { input: '', tool_choice: { type: 'allowed_tools', allowed_tools } };
  await tenant.put('/v1/suites/photos', { agent: 'desk', cases: [{ name: 'Photo', turns: [recorded] }] });
  const visit = await app.open(tenant, '/suites/photos');
  const { page } = visit;
  const addFile = (name: string, buffer: Buffer) =>
    page.locator('input[type=file]').setInputFiles({ name, mimeType: 'image/png', buffer });
  const savedTurn = async (version: number) => {
    await press(page, 'Save');
    await headingShows(page, `Version ${version}`);
    return (await tenant.get('/v1/suites/photos')).cases[0].turns[0];
  };
  const bytes = Buffer.from('\x89PNG,\xff', 'latin1');
  const file = { type: 'file', name: 'größe.png', media_type: 'image/png', data: bytes.toString('base64') };

  await page
    .getByRole('option', { name: 'Must call one of book', selected: true })
    .waitFor({ state: 'attached' });
  await addFile('huge.png', Buffer.alloc(LIMITS.requestBytes));
  await visit.sees('huge.png is too large');
  await addFile(file.name, bytes);
  await visit.sees('größe.png · image/png');
  expect(await savedTurn(2)).toEqual({ parts: [file], tool_choice: recorded.tool_choice });

  const output_schema = { type: 'object', properties: { seen: { type: 'boolean' } } };
  await fill(page, 'The user says', 'What is this?');
  await select(page, 'The model', 'Must call this tool');
  await select(page, 'Tool to call', 'look');
  await press(page, 'Edit: Answer schema');
  await type(page.getByRole('dialog'), 'JSON', JSON.stringify(output_schema));
  await submit(page, 'Apply');
  await visit.inspectWithPhone('suite-turn');
  const tool_choice = { type: 'function', function: { name: 'look' } };
  const parts = [file, { type: 'text', text: 'What is this?' }];
  expect(await savedTurn(3)).toEqual({ parts, tool_choice, output_schema });
  expect(await tenant.post('/v1/suite-runs', { suite: 'photos' })).toMatchObject({ status: 'passed' });
  expect(JSON.stringify(model.requests[0].messages)).toContain(file.data);
  expect(model.requests[0]).toMatchObject({
    tool_choice: 'required',
    tools: [{ function: { name: 'look' } }],
  });

  await press(page, 'Remove file 1');
  await select(page, 'The model', 'May call a tool');
  expect(await savedTurn(4)).toEqual({ input: 'What is this?', output_schema });
});

test('a failed run shows expected beside actual and the verdict of a model, and is compared with the one before', async () => {
  const { tenant, agent } = await refundDesk(app.toolbus);
  const judge = await using(fakeModel(() => JSON.stringify({ passed: true, reason: `It greets ${MARKUP}` })));
  await tenant.put('/v1/models/judge', judge.definition);
  const judged = {
    name: 'Greeting',
    turns: [{ input: 'Hello', expect: { judge: { model: 'judge', criteria: 'It is polite' } } }],
  };
  await tenant.put('/v1/suites/refunds', { agent: 'desk', cases: [judged, REFUND_CASE] });
  await tenant.post('/v1/suite-runs', { suite: 'refunds' });
  await tenant.put('/v1/agents/desk?draft=true', { ...agent, prompt: HARMFUL_PROMPT });
  const visit = await app.open(tenant, '/suites/refunds');
  const { page } = visit;
  visit.allowErrors(400);

  await press(page, 'Run');
  await select(page, 'Version of desk', 'Version 2 (draft)');
  await fill(page, 'Repeats', '1000');
  await press(page.getByRole('dialog'), 'Run');
  await page.getByLabel('Repeats').and(page.locator('[aria-invalid]')).waitFor();
  await fill(page, 'Repeats', '2');
  await visit.inspectWithPhone('suite-run-dialog');
  await press(page.getByRole('dialog'), 'Run');
  await headingShows(page, 'Failed');
  const step = group(outcome(page, 'Refund'), 'Turn 1, expected call 1');
  expect(await group(step, 'Expected').innerText()).toMatch(/"amount": 20\b/);
  expect(await group(step, 'Actual').innerText()).toMatch(/"amount": 200\b/);
  expect(await outcome(page, 'Refund').innerText()).toMatch(/Pass rate 0%.*Trial 2: Failed/s);
  expect(await outcome(page, 'Greeting').innerText()).toContain("A model's verdict on turn 1, by judge");
  await visit.sees(`It greets ${MARKUP}`);
  await visit.inspectWithPhone('suite-run');

  await follow(page, 'Compare');
  await outcome(page, 'Refund').getByText('Now fails').waitFor();
  await outcome(page, 'Greeting').getByText('No change').waitFor();
  await visit.sees(HARMFUL_PROMPT);
  await visit.inspectWithPhone('suite-comparison');
  await page.getByLabel('Run after').selectOption({ index: 1 });
  await outcome(page, 'Refund').getByText('No change').waitFor();

  await follow(page, 'Tests');
  await visit.sees('1 passed, 1 failed');
  await visit.inspectWithPhone('suites');
  await follow(page, 'refunds');
  await showTab(page, 'Runs');
  await columnShows(page, 2, ['Failed', 'Passed']);
  await visit.inspectWithPhone('suite-runs');
});

test("a judge's no is shown as a model's, and a judge that cannot answer as an error", async () => {
  const { tenant } = await refundDesk(app.toolbus);
  const scripts = {
    strict: () => JSON.stringify({ passed: false, reason: 'It is curt' }),
    locked: () => ({ error: { status: 401 } }),
  };
  for (const [name, script] of Object.entries(scripts))
    await tenant.put(`/v1/models/${name}`, (await using(fakeModel(script))).definition);
  const cases = Object.keys(scripts).map((model) => ({
    name: model,
    turns: [{ input: 'Hello', expect: { judge: { model, criteria: 'It is warm' } } }],
  }));
  await tenant.put('/v1/suites/tone', { agent: 'desk', cases });
  const run = await tenant.post('/v1/suite-runs', { suite: 'tone' });
  const visit = await app.open(tenant, `/suites/runs/${run.id}`);
  const { page } = visit;
  await visit.sees("A model's verdict, by strict");
  expect(await group(page, 'Criteria').innerText()).toBe('It is warm');
  expect(await group(page, "The model's reason").innerText()).toBe('It is curt');
  await outcome(page, 'locked').getByText('Error', { exact: true }).waitFor();
  await visit.sees(run.cases[1].reasons[0]);
  await visit.inspect('suite-run-judged');
});

test('an open run shows its progress and is cancelled', async () => {
  const thinking = gate();
  const { tenant } = await refundDesk(
    app.toolbus,
    ({ messages }) => messages.at(-1).content === ASK && thinking.wait(),
  );
  await tenant.put('/v1/suites/refunds', { agent: 'desk', cases: [GREETING_CASE, REFUND_CASE] });
  const { id } = await tenant.post('/v1/suite-runs', { suite: 'refunds', wait: false });
  const visit = await app.open(tenant, `/suites/runs/${id}`);
  const { page } = visit;
  await visit.sees('1 of 2 trials done');
  await visit.inspectWithPhone('suite-run-open');

  await press(page, 'Cancel run');
  await headingShows(page, 'Cancelled');
  thinking.open();
  expect((await tenant.get(`/v1/suite-runs/${id}`)).status).toBe('cancelled');
  await press(page, 'Run again');
  await page.getByRole('option', { name: 'Version 1', exact: true }).waitFor({ state: 'attached' });
});

test('a large case shows its first results, and an edit keeps all the rest', async () => {
  const { tenant } = await refundDesk(app.toolbus);
  const results = Array.from({ length: 1000 }, (_, amount) => ({
    tool: 'refund',
    arguments: { amount },
    output: null,
  }));
  const others = Array.from({ length: 499 }, (_, index) => ({ ...REFUND_CASE, name: `Case ${index}` }));
  const { cases } = await tenant.put('/v1/suites/refunds', {
    agent: 'desk',
    cases: [...others, { ...REFUND_CASE, results }],
  });
  const visit = await app.open(tenant, '/suites/refunds');
  const { page } = visit;
  await fill(page, 'Find a case', 'refund');
  await press(page, 'Refund');
  await page.getByText('Show more (20 of 1,000)').click();
  expect(await group(page, 'Result 40').getByRole('textbox', { name: 'Output' }).innerText()).toBe('null');
  await fill(page, 'Name', 'Large');
  await press(page, 'Save');
  await headingShows(page, 'Version 2');
  expect((await tenant.get('/v1/suites/refunds')).cases).toEqual([
    ...others,
    { ...cases[499], name: 'Large' },
  ]);
});

test('an editor that was open during an erasure does not save the erased case back', async () => {
  const { tenant } = await refundDesk(app.toolbus);
  await tenant.put('/v1/suites/refunds', {
    agent: 'desk',
    cases: [GREETING_CASE, { ...REFUND_CASE, user: 'ann' }],
  });
  const visit = await app.open(tenant, '/suites/refunds');
  const { page } = visit;
  visit.allowErrors(412);
  await fill(page, 'Name', 'Hello');
  await tenant.delete('/v1/users/ann');
  await until('the erasure', async () => (await tenant.get('/v1/suites/refunds')).cases.length === 1);
  await press(page, 'Save');
  await submit(page, 'Save both');
  await headingShows(page, 'Version 2');
  expect((await tenant.get('/v1/suites/refunds')).cases).toEqual([{ ...GREETING_CASE, name: 'Hello' }]);
});

test('a key that only reads sees suites and runs, and is offered no change', async () => {
  const { tenant } = await refundDesk(app.toolbus);
  await tenant.put('/v1/suites/refunds', { agent: 'desk', cases: [GREETING_CASE, REFUND_CASE] });
  const run = await tenant.post('/v1/suite-runs', { suite: 'refunds' });
  const turn = await tenant.post('/v1/turns', { agent: 'desk', input: 'Hello' });
  const { api_key } = await tenant.post('/v1/keys', { scopes: ['read'] });
  const visit = await app.open(api_key, '/suites/refunds');
  const { page } = visit;
  const changes = page.getByRole('button', { name: /^(Save|Run|Add|Remove|Duplicate)/, disabled: false });
  await press(page, 'Refund');
  expect(await page.getByLabel('The user says').inputValue()).toBe(ASK);
  expect(await changes.count()).toBe(0);
  await page.goto(`/suites/runs/${run.id}`);
  await headingShows(page, 'Passed');
  expect(await changes.count()).toBe(0);
  await page.goto(`/activity/conversations/${turn.conversation_id}`);
  await visit.sees('How can I help?');
  expect(await changes.count()).toBe(0);
});

test("switching back keeps a result's output, and never brings in a removed case's turns", async () => {
  const { tenant } = await refundDesk(app.toolbus);
  const simulated = {
    name: 'Simulated',
    simulate: { model: 'main', goal: 'Get a refund', max_turns: 2 },
    expect: { calls: [] },
    results: REFUND_CASE.results,
  };
  await tenant.put('/v1/suites/refunds', { agent: 'desk', cases: [REFUND_CASE, simulated] });
  const { page } = await app.open(tenant, '/suites/refunds');
  const pick = (name: string) => page.getByRole('radio', { name }).click();
  await pick('Simulated user');
  await press(page, 'Remove case');
  await pick('Written turns');
  expect(await page.getByLabel('The user says').inputValue()).toBe('');
  await pick('Simulated user');
  await pick('Fails');
  await pick('Succeeds');
  await press(page, 'Save');
  await headingShows(page, 'Version 2');
  expect((await tenant.get('/v1/suites/refunds')).cases).toEqual([simulated]);
});

test('only the open suite is read whole, and checks on a tool or state that is gone are marked', async () => {
  const { tenant } = await refundDesk(app.toolbus);
  const turns = [{ input: 'Hello', expect: { never: ['close_account'], state: 'closing' } }];
  await tenant.put('/v1/suites/stale', { agent: 'desk', cases: [{ name: 'Stale', turns }] });
  await tenant.put('/v1/suites/other', { agent: 'desk', cases: [REFUND_CASE, GREETING_CASE] });
  const visit = await app.open(tenant);
  const { page } = visit;
  const asked = new Set<string>();
  page.on('request', (request) => asked.add(new URL(request.url()).pathname));
  await follow(page, 'Tests');
  await page.getByRole('row', { name: 'other desk 2' }).waitFor();
  await follow(page, 'stale');
  await visit.sees('No tool is named close_account.');
  await visit.sees('The agent has no state closing.');
  expect([...asked].filter((address) => address.startsWith('/v1/suites'))).toEqual(['/v1/suites/stale']);
});
