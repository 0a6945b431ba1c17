import { join } from 'node:path';
import { handoffToolName } from '#contracts';
import { fakeEndpoint, fakeModel, gate, type ModelScript, PROJECT_ROOT, until } from '#testing';
import { setUpConsole, type Visit } from './harness';
import { press, say, submit, turnsEnded } from './harness/controls';
import { cuttableLine } from './harness/cuttable-line';

const app = setUpConsole();
const servers: { stop(): unknown }[] = [];
afterAll(() => Promise.all(servers.map((server) => server.stop())));

async function started<Server extends { stop(): unknown }>(server: Promise<Server>) {
  servers.push(await server);
  return server;
}

async function tenantWith(script: ModelScript) {
  const tenant = await app.toolbus.tenant({ name: 'Elm Street Clinic' });
  const model = await started(fakeModel(script));
  await tenant.put('/v1/models/main', model.definition);
  return { tenant, model };
}

const logOf = ({ page }: Visit) => page.getByRole('log').innerText();
/** The order of a turn's steps is final only once its messages have been read, which follows its last event. */
const logShows = (visit: Visit, pattern: RegExp) =>
  until(`a log that matches ${pattern}`, async () => pattern.test(await logOf(visit)));

async function addVariable({ page }: Visit, name: string, value: string) {
  await press(page, 'Add variable');
  await page.getByRole('dialog').getByRole('textbox').fill(name);
  await submit(page, 'Add');
  await page.getByRole('textbox', { name, exact: true }).fill(value);
}

test('a chat shows text, speech, calls and states as they happen, with variables, approval and a fork', async () => {
  const [thinking, searching] = [gate(), gate()];
  const booking = { patient: 'P-2041', slot: '2027-03-09T09:30' };
  const { tenant, model } = await tenantWith([
    { text: 'Let me look.', calls: [{ name: 'find_slots', arguments: { day: 'Tuesday' } }], hold: thinking },
    { calls: [{ name: 'transition_to_booking' }] },
    'On Tuesday, **9:30** and **14:00** are free. Which suits you?',
    { calls: [{ name: 'book_appointment', arguments: booking }] },
    'You are booked.',
    'The afternoon it is.',
  ]);
  const clinic = await started(
    fakeEndpoint(async ({ path }) => {
      await searching.wait();
      return { body: path === '/slots' ? { free: ['09:30', '14:00'] } : { booked: true } };
    }),
  );
  const hook = (path: string) => ({ type: 'webhook', url: clinic.url + path });
  const speech = { during: { text: 'One moment while I check the diary.' } };
  await tenant.put('/v1/tools/find_slots', { target: hook('/slots'), speech, timeout_ms: 200_000 });
  const parameters = {
    type: 'object',
    properties: { patient: { type: 'string' }, slot: { type: 'string' } },
  };
  await tenant.put('/v1/tools/book_appointment', { target: hook('/book'), parameters, approval: true });
  await tenant.put('/v1/agents/receptionist', {
    model: 'main',
    prompt: 'The patient is {vars.patient}.',
    starting_state: 'welcome',
    states: [
      { name: 'welcome', tools: ['find_slots'], edges: [{ to: 'booking' }] },
      { name: 'booking', tools: ['book_appointment'] },
    ],
  });

  const visit = await app.open(tenant, '/playground?agent=receptionist');
  const { page } = visit;
  await addVariable(visit, 'patient', 'P-2041');
  await addVariable(visit, 'fee', '19.90');
  await visit.inspect('playground-start');
  await say(visit, 'Is there a free appointment on Tuesday?');

  await visit.sees('Let me look.');
  expect(model.requests[0].messages[0].content).toContain('The patient is P-2041.');
  thinking.open();
  await visit.sees('One moment while I check the diary.');
  await page.getByRole('group', { name: 'Call to find_slots' }).getByText('Running').waitFor();
  searching.open();
  await turnsEnded(visit, 1);
  const inOrder = /Tuesday\?.*Let me look.*find_slots.*Succeeded.*the diary.*state booking.*Which suits/s;
  await logShows(visit, inOrder);
  expect(await page.locator('.markdown strong').allInnerTexts()).toEqual(['9:30', '14:00']);

  await addVariable(visit, 'insured', 'true');
  await page.getByRole('combobox', { name: 'Type of insured' }).selectOption('boolean');
  await say(visit, 'Book 9:30, please.');
  await visit.sees('Awaiting approval');
  await page.getByRole('group', { name: 'Current variables' }).getByText('insured').waitFor();
  await visit.inspect('playground');
  if (process.env.UPDATE_SCREENSHOT) await page.screenshot({ path: join(PROJECT_ROOT, 'docs/console.png') });

  await page.reload();
  await visit.sees('Awaiting approval');
  await logShows(visit, inOrder);
  expect(clinic.requests).toHaveLength(1);
  await page.getByRole('button', { name: 'Approve', exact: true }).click();
  await turnsEnded(visit, 2);
  expect(clinic.requests[1].body).toEqual(booking);
  const original = page.url().split('/').at(-1);
  const { variables } = await tenant.get(`/v1/conversations/${original}`);
  expect(variables).toEqual({ patient: 'P-2041', fee: '19.90', insured: true });

  await page.getByRole('button', { name: 'Fork from here' }).first().click();
  await visit.sees('Fork of');
  await say(visit, 'Make it 14:00.');
  await visit.sees('The afternoon it is.');
  await logShows(visit, /Called find_slots.*Which suits.*Make it 14:00/s);
  expect(JSON.stringify(model.requests.at(-1).messages)).not.toContain('Book 9:30');
  expect(clinic.requests).toHaveLength(2);
});

test('a reply can be interrupted, and a lost connection loses and repeats nothing', async () => {
  const [never, away, last] = [gate(), gate(), gate()];
  const { tenant, model } = await tenantWith([
    { text: 'A long story', hold: never },
    { text: 'Another story', hold: never },
    { text: 'Looking.', calls: [{ name: 'look' }], hold: away },
    'Found it.',
    { text: 'Still here.', hold: last },
  ]);
  await tenant.put('/v1/tools/look', { mode: 'mock', mock: { output: {} } });
  await tenant.put('/v1/agents/teller', { model: 'main', tools: ['look'], greeting: 'Good day.' });
  const line = await started(cuttableLine(app.toolbus.url));
  const visit = await app.open();
  const { page } = visit;
  visit.allowOrigin(line.url);
  visit.allowErrors(/net::ERR_/);
  await page.goto(`${line.url}/playground#key=${tenant.apiKey}`);

  await page.getByRole('button', { name: 'Let it speak first' }).click();
  await visit.sees('Good day.');
  await say(visit, 'Tell a story');
  await visit.sees('A long story');
  await page.getByRole('button', { name: 'Interrupt', exact: true }).click();
  await visit.sees('Interrupted');
  await say(visit, 'And another');
  await visit.sees('Another story');
  const message = page.getByRole('textbox', { name: 'Message' });
  await until('an empty box', async () => (await message.inputValue()) === '');
  await message.fill('No, find my keys');
  await page.getByRole('button', { name: 'Interrupt and send' }).click();
  await visit.sees('Looking.');
  await until('an empty box', async () => (await message.inputValue()) === '');

  line.cut();
  await visit.sees('Reconnecting');
  away.open();
  await model.received(4);
  await say(visit, 'Are you there?');
  await visit.sees('Toolbus does not answer');
  expect(await message.inputValue()).toBe('Are you there?');
  await visit.inspect('playground-reconnecting');
  line.mend();
  await turnsEnded(visit, 4);
  await message.press('Enter');
  await visit.sees('Still here.');
  last.open();
  await turnsEnded(visit, 5);
  await logShows(visit, /Are you there.*Still here/s);
  const log = await logOf(visit);
  const said = [
    'A long story',
    'Another story',
    'find my keys',
    'Looking.',
    'Found it.',
    'Are you there?',
    'Still here.',
  ];
  expect(log.match(new RegExp(said.join('|').replaceAll('?', '\\?'), 'g'))).toEqual(said);
  expect(await page.getByText('Reconnecting').count()).toBe(0);
  never.open();
});

test('a chat queues a message, rejects a call, follows a hand-off to its end, and forks whole', async () => {
  const thinking = gate();
  const { tenant, model } = await tenantWith([
    { text: 'Hello.', hold: thinking },
    { calls: [{ name: 'refund' }] },
    { calls: [{ name: handoffToolName('manager') }] },
    { text: 'Goodbye.', calls: [{ name: 'end_call' }] },
    'Back again.',
  ]);
  await tenant.put('/v1/tools/refund', { mode: 'mock', mock: { output: {} }, approval: true });
  await tenant.put('/v1/agents/manager', { model: 'main', tools: ['end_call'] });
  await tenant.put('/v1/agents/clerk', { model: 'main', tools: ['refund'], handoffs: ['manager'] });
  const visit = await app.open(tenant, '/playground');
  const { page } = visit;

  const agent = page.getByLabel('Agent', { exact: true });
  await agent.selectOption('clerk');
  await until('the choice', async () => (await agent.inputValue()) === 'clerk');
  await press(page, 'Add variable');
  await page.getByRole('dialog').getByRole('textbox').fill('shop name');
  await press(page.getByRole('dialog'), 'Add');
  await visit.sees('with no spaces');
  await submit(page, 'Cancel');
  await say(visit, 'Hi');
  await visit.sees('Hello.');
  await say(visit, 'Refund me');
  await visit.sees('Queued until the running turn ends');
  await page.getByRole('log').getByText('Refund me').selectText();
  thinking.open();
  await page.getByRole('button', { name: 'Reject' }).waitFor();
  // It would lose the selection if it were drawn anew once its turn starts.
  expect(await page.evaluate(() => String(getSelection()).trim())).toBe('Refund me');

  await page.getByRole('button', { name: 'Reject' }).click();
  await page.getByLabel('Reason').fill('Too late');
  await page.getByRole('dialog').getByRole('button', { name: 'Reject' }).click();
  await visit.sees('This conversation has ended');
  await turnsEnded(visit, 2);
  expect(model.requests[2].messages.at(-1).content).toContain('Too late');
  await logShows(visit, /Refund me.*Rejected.*Handed off to manager.*Goodbye.*agent ended/s);
  await visit.inspect('playground-ended');

  await page.getByRole('button', { name: 'Fork', exact: true }).click();
  await visit.sees('Fork of');
  const chatEnd = await page
    .getByRole('region', { name: 'Chat' })
    .evaluate((chat) => chat.getBoundingClientRect().right);
  const toastStart = await page.locator('.toasts').evaluate((toasts) => toasts.getBoundingClientRect().left);
  expect(toastStart).toBeGreaterThan(chatEnd);
  await say(visit, 'One more thing');
  await turnsEnded(visit, 1);
  await logShows(visit, /Hello.*Called refund.*Goodbye.*One more thing.*Back again/s);
});

const MARKUP = '<img src=x onerror="window.ran=1">';

test("a template's image loads, and a model's waits for a click even inside a template", async () => {
  const picture = `<svg xmlns="http://www.w3.org/2000/svg" width="240" height="90">
    <rect width="240" height="90" fill="teal"/></svg>`;
  const images = await started(fakeEndpoint({ body: picture, headers: { 'content-type': 'image/svg+xml' } }));
  const { tenant } = await tenantWith([
    { text: `![mine](${images.url}/model)`, calls: [{ name: 'draw', arguments: { note: MARKUP } }] },
    { calls: [{ name: 'draw', arguments: { note: `![inserted](${images.url}/argument)` } }] },
  ]);
  await tenant.put('/v1/tools/draw', {
    parameters: { type: 'object', properties: { note: { type: 'string' } } },
    mode: 'mock',
    mock: { output: { url: `${images.url}/template` } },
    result: { type: 'template', template: '![A map]({url}) {input.note}' },
  });
  const visit = await app.open(tenant, '/playground?tool=draw');
  const { page } = visit;
  const fetched = () => [...new Set(images.requests.map(({ path }) => path))];
  visit.allowOrigin(images.url);
  await say(visit, 'Draw a map');
  await page.waitForFunction(() => document.querySelector<HTMLImageElement>('[alt="A map"]')?.naturalWidth);
  await turnsEnded(visit, 1);
  await page.locator('.markdown', { hasText: MARKUP }).waitFor();
  await say(visit, 'And another');
  await turnsEnded(visit, 2);
  await visit.inspect('playground-images');
  expect(fetched()).toEqual(['/template']);
  await page
    .getByRole('button', { name: /Show image/ })
    .first()
    .click();
  await until("the model's image", () => fetched().includes('/model'));
});

test('hostile Markdown stays text, and a failed turn says why', async () => {
  const links = '[run](javascript:window.ran=1) [page](data:text/html,x) [docs](https://example.com/docs)';
  const table = '| Item | Note |\n| --- | --- |\n| Lamp | <script>window.ran=1</script> |';
  const nested = `${'>'.repeat(4000)} deep`;
  const { tenant } = await tenantWith([
    ['## Findings', MARKUP, links, table, '- one\n- `two`', '![x](javascript:window.ran=1)'].join('\n\n'),
    nested,
    { error: { status: 400, message: 'No such <b>model</b>' } },
  ]);
  const visit = await app.open(tenant, '/playground?model=main');
  const { page } = visit;
  const log = page.getByRole('log');
  await say(visit, MARKUP);
  await turnsEnded(visit, 1);
  await log.getByRole('cell', { name: '<script>window.ran=1</script>' }).waitFor();
  await until(
    'the markup in the message and the reply',
    async () => (await logOf(visit)).split(MARKUP).length === 3,
  );
  expect(await log.getByRole('link').allInnerTexts()).toEqual(['docs']);
  expect(await log.locator('img, script').count()).toBe(0);
  await visit.inspect('playground-markdown');

  await say(visit, 'Go deeper');
  await turnsEnded(visit, 2);
  expect(await logOf(visit)).toContain(nested);
  await say(visit, 'Again');
  await visit.sees('No such <b>model</b>');
  await page.getByRole('link', { name: 'Check the model' }).waitFor();
  await page.getByRole('link', { name: 'Timeline' }).click();
  await page.getByRole('region', { name: 'Turn 3' }).getByText('No such <b>model</b>').waitFor();
  expect(await page.evaluate('window.ran')).toBeUndefined();
});

test('a queued message and one in flight outlast a reload, and run once or are cancelled', async () => {
  const thinking = gate();
  const { tenant, model } = await tenantWith([{ text: 'A long story', hold: thinking }, 'Done.']);
  const visit = await app.open(tenant, '/playground?model=main');
  const { page } = visit;
  const log = page.getByRole('log');
  await say(visit, 'Tell a story');
  await visit.sees('A long story');
  await say(visit, 'Never mind');
  await visit.sees('Queued until');

  // It arrives, but the page is reloaded before the reply.
  const arrived = gate();
  await page.route('**/v1/turns', (route) => route.fetch().then(() => arrived.open()), { times: 1 });
  await say(visit, 'Refund me');
  await arrived.wait();
  visit.allowErrors(/net::ERR_/);
  const joined = page.waitForResponse('**/v1/turns');
  await page.reload();
  await joined;
  await logShows(visit, /Tell a story\s+….*Never mind\s+Queued.*Refund me\s+Queued/s);
  expect(await page.getByRole('textbox', { name: 'Message' }).inputValue()).toBe('');
  await visit.inspectWithPhone('playground-queued');

  await log.getByRole('button', { name: 'Cancel' }).first().click();
  await visit.sees('Cancelled');
  thinking.open();
  await visit.sees('Done.');
  await turnsEnded(visit, 3);
  const { data: turns } = await tenant.get(`/v1/conversations/${page.url().split('/').at(-1)}/turns`);
  expect(turns.map(({ status }) => status)).toEqual(['completed', 'cancelled', 'completed']);
  expect(model.requests.map(({ messages }) => messages.at(-1).content)).toEqual([
    'Tell a story',
    'Refund me',
  ]);
});

test('an agent with only an opening tool speaks first, and a double click interrupts once', async () => {
  const [never, answering] = [gate(), gate()];
  const { tenant, model } = await tenantWith([
    { text: 'Welcome back', hold: never },
    { text: 'Of course', hold: answering },
  ]);
  await tenant.put('/v1/tools/look', { mode: 'mock', mock: { output: {} } });
  await tenant.put('/v1/agents/host', { model: 'main', on_start: ['look'] });
  const visit = await app.open(tenant, '/playground');
  const { page } = visit;
  await press(page, 'Let it speak first');
  await page.getByRole('group', { name: 'Call to look' }).getByText('Succeeded').waitFor();
  const conversation = `/v1/conversations/${page.url().split('/').at(-1)}`;
  await model.received(1);

  await page.getByRole('textbox', { name: 'Message' }).fill('One moment');
  await press(page, 'Interrupt and send');
  await visit.sees('Of course');
  // The second click of a slow double click meets the button of the new turn.
  await page
    .getByRole('button', { name: 'Interrupt', exact: true, disabled: false })
    .dispatchEvent('click', { detail: 2 });
  answering.open();
  await turnsEnded(visit, 2);
  const { data: turns } = await tenant.get(`${conversation}/turns`);
  expect(turns.map(({ stop_reason, output }) => [stop_reason, output])).toEqual([
    ['interrupted', 'Welcome back'],
    ['answer', 'Of course'],
  ]);
  never.open();
});

test('a model whose check a reload cuts short is not shown as connected', async () => {
  const never = gate();
  const model = await started(fakeModel([{ text: 'O', hold: never }]));
  const tenant = await app.toolbus.tenant();
  const visit = await app.open(tenant, '/playground');
  const { page } = visit;
  await press(page, 'Connect a model');
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Provider').selectOption('OpenAI-compatible');
  await dialog.getByLabel('Base URL').fill(model.url);
  await dialog.getByLabel('Model ID').fill('local');
  await press(dialog, 'Connect');
  await model.received(1);
  visit.allowErrors(/net::ERR_/);
  await page.reload();
  await page.getByRole('button', { name: 'Connect a model' }).waitFor();
  const { data: models } = await tenant.get('/v1/models');
  expect(models.map(({ name }) => name)).toEqual([expect.stringMatching(/^unchecked-/)]);
  never.open();
});

test('a refusal by a limit goes once the operator raises that, and the message is still there', async () => {
  const { tenant } = await tenantWith(['Hello again.']);
  const setLimit = (tokens_per_month: number) =>
    app.toolbus.operator.patch(`/v1/tenants/${tenant.id}`, { limits: { tokens_per_month } });
  await setLimit(0);
  const visit = await app.open(tenant, '/playground?model=main');
  visit.allowErrors(402, 429);
  await say(visit, 'Hello');
  const refusal = visit.page.getByRole('alert').filter({ hasText: 'used up' });
  await refusal.waitFor();
  await setLimit(1_000_000);
  await refusal.waitFor({ state: 'detached' });
  await press(visit.page, 'Send');
  await logShows(visit, /Hello\s+Hello again/);
});
