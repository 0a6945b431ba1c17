import { parseJson, stringifyJson } from '#json';
import { fakeEndpoint, fakeModel, until } from '#testing';
import { setUpConsole } from './harness';
import { choose, press, submit } from './harness/controls';

const app = setUpConsole();
const MARKUP = '<img src=x onerror=alert(1)>';

const fill = (page, label, text) => page.getByRole('dialog').getByLabel(label, { exact: true }).fill(text);
const focused = (control) => control.and(control.page().locator(':focus')).waitFor();

test('a model is added from a preset, tried, edited without loss and deleted', async () => {
  const model = await fakeModel([`Hello ${MARKUP}`, { error: { status: 401, message: 'Wrong key.' } }]);
  try {
    const tenant = await app.toolbus.tenant();
    const visit = await app.open(tenant, '/settings');
    const { page } = visit;
    visit.allowErrors(400, 409);
    await visit.sees('No models yet');

    await press(page, 'Add model');
    await fill(page, 'API key', 'meant-for-another');
    await page.getByLabel('Provider').selectOption('Groq');
    expect(await page.getByLabel('Base URL').inputValue()).toBe('https://api.groq.com/openai/v1');
    await fill(page, 'Model ID', 'org/small');
    await fill(page, 'Input price', '0,15');
    await press(page, 'Save model');
    await visit.sees('Groq needs a key.');
    await visit.sees('Enter an amount such as 2.50');
    await focused(page.getByLabel('API key', { exact: true }));

    await page.getByLabel('Provider').selectOption('OpenAI-compatible');
    await fill(page, 'API key', 'Bearer sk-the-right-one');
    await fill(page, 'Input price', '0.15');
    await fill(page, 'Output price', '12');
    await fill(page, 'Base URL', 'no address');
    await press(page, 'Save model');
    await page.getByLabel('Base URL').and(page.locator('[aria-invalid]')).waitFor();
    await focused(page.getByLabel('Base URL'));
    await visit.inspect('settings-add-model');
    await fill(page, 'Base URL', model.url);
    await submit(page, 'Save model');
    const added = await tenant.get('/v1/models/org%2Fsmall');
    expect(added.price).toEqual({
      input_micros_per_million_tokens: 150_000,
      output_micros_per_million_tokens: 12_000_000,
    });
    await visit.inspect('settings-models');

    await press(page, 'Try org/small');
    await press(page, 'Send');
    await visit.sees(`Hello ${MARKUP}`);
    await visit.sees('10 in, 5 out');
    expect(model.endpoint.requests[0]!.headers.authorization).toBe('Bearer sk-the-right-one');
    await visit.screenshot('settings-try-model');
    await press(page, 'Send');
    await visit.sees('Wrong key.');
    await submit(page, 'Done');

    const options = parseJson('{"seed":12345678901234567890,"logit_bias":{"20":1,"10":-1}}');
    const before = await tenant.put('/v1/models/org%2Fsmall', { ...added, options, context_tokens: 8000 });
    await tenant.put('/v1/agents/desk', { model: 'org/small', prompt: 'Help.' });
    await page.reload();
    await choose(page, 'Actions for org/small', 'Edit');
    await fill(page, 'Model ID', 'org/large');
    await submit(page, 'Save model');
    const after = await tenant.get('/v1/models/org%2Fsmall');
    expect(after).toEqual({ ...before, model: 'org/large', version: 3, created_at: after.created_at });
    expect(stringifyJson(after.options)).toBe(stringifyJson(before.options));

    await press(page, 'Add model');
    await page.getByLabel('Provider').selectOption('Scripted');
    await fill(page, 'Model ID', 'org/small');
    await page.getByRole('button', { name: 'Save model', disabled: false }).click();
    await visit.sees('A model has this name already.');
    await submit(page, 'Cancel');

    await choose(page, 'Actions for org/small', 'Delete');
    await press(page, 'Delete model');
    await visit.sees(/desk/);
    await tenant.delete('/v1/agents/desk');
    await submit(page, 'Delete model');
    await visit.sees('No models yet');
  } finally {
    await model.stop();
  }
});

test('a secret is stored, replaced, used by a model and deleted', async () => {
  const model = await fakeModel(['Hi']);
  try {
    const tenant = await app.toolbus.tenant();
    await tenant.put('/v1/models/main', model.definition);
    const visit = await app.open(tenant, '/settings/secrets');
    const { page } = visit;
    await press(page, 'Add secret');
    await fill(page, 'Name', 'model key');
    await fill(page, 'Value', 'first-value');
    await press(page, 'Save secret');
    await visit.sees('Use 1 to 128 of letters');
    await fill(page, 'Name', 'MODEL_KEY');
    await submit(page, 'Save secret');
    await choose(page, 'Actions for MODEL_KEY', 'Replace value');
    await fill(page, 'Value', 'second-value\n');
    await submit(page, 'Save secret');
    await visit.inspect('settings-secrets');

    await page.getByRole('link', { name: 'Models' }).click();
    await choose(page, 'Actions for main', 'Edit');
    await page.getByLabel('Or use a secret').selectOption('MODEL_KEY');
    await submit(page, 'Save model');
    await press(page, 'Try main');
    await press(page, 'Send');
    await visit.sees('The model answered.');
    expect(model.endpoint.requests[0]!.headers.authorization).toBe('Bearer second-value');
    await submit(page, 'Done');

    await tenant.delete('/v1/models/main');
    await page.getByRole('link', { name: 'Secrets' }).click();
    await choose(page, 'Actions for MODEL_KEY', 'Delete');
    await submit(page, 'Delete secret');
    await visit.sees('No secrets yet');
  } finally {
    await model.stop();
  }
});

test('a key is shown once, has only its scopes, and is revoked', async () => {
  const tenant = await app.toolbus.tenant();
  const visit = await app.open(tenant, '/settings/keys');
  const { page } = visit;
  await press(page, 'Create key');
  await fill(page, 'Name', MARKUP);
  await page.getByRole('switch', { name: 'run' }).click();
  await page.getByRole('switch', { name: 'read' }).click();
  await press(page.getByRole('dialog'), 'Create key');
  await visit.sees('Choose at least one scope.');
  await focused(page.getByRole('switch').first());
  await page.getByRole('switch', { name: 'read' }).click();
  await visit.screenshot('settings-create-key');
  await press(page.getByRole('dialog'), 'Create key');
  const key = await page.getByRole('group', { name: 'API key' }).innerText();
  await visit.inspect('settings-new-key');
  await submit(page, 'Done');
  expect((await app.toolbus.client(key).get('/v1/account')).scopes).toEqual(['read']);
  expect(await page.content()).not.toContain(key);
  await visit.inspect('settings-keys');

  const reader = await app.open(key, '/settings/keys');
  for (const name of ['Create key', `Revoke ${MARKUP}`])
    expect(await reader.page.getByRole('button', { name }).isDisabled()).toBe(true);
  reader.allowErrors(401);

  await press(page, `Revoke ${MARKUP}`);
  await submit(page, 'Revoke key');
  expect((await app.toolbus.client(key).send('GET', '/v1/account')).status).toBe(401);
});

test('a webhook gets a notification, which is inspected and sent again', async () => {
  let status = 410;
  const webhook = await fakeEndpoint(() => ({ status }));
  try {
    const tenant = await app.toolbus.tenant();
    await tenant.put('/v1/tools/refund', { mode: 'mock', mock: { output: {} }, approval: true });
    const visit = await app.open(tenant, '/settings/notifications');
    const { page } = visit;
    await press(page, 'Add webhook');
    await press(page, 'Save webhook');
    await visit.sees("Enter the webhook's address.");
    await focused(page.getByLabel('URL', { exact: true }));
    await fill(page, 'URL', webhook.url);
    await page.getByText("Enter the webhook's address.").waitFor({ state: 'detached' });
    await fill(page, 'Name', 'On call');
    await visit.inspect('settings-add-webhook');
    await press(page, 'Save webhook');
    expect(await page.getByRole('group', { name: 'Signing secret' }).innerText()).toMatch(/^whsec_/);
    await submit(page, 'Done');

    await tenant.post('/v1/calls', { tool: 'refund', arguments: {} });
    await until(
      'a failed delivery',
      async () => (await tenant.get('/v1/notifications?status=failed')).data[0],
    );
    await until('a disabled webhook', async () => (await tenant.get('/v1/subscriptions')).data[0].gone_at);
    await page.reload();
    await visit.sees('it answered 410 Gone');
    await visit.sees('HTTP 410');
    await visit.inspect('settings-notifications');

    status = 200;
    await page.getByRole('switch', { name: 'Enable On call' }).click();
    await page.getByRole('switch', { name: 'Enable On call', checked: true }).waitFor();
    await press(page, 'Details');
    await press(page, 'Send again');
    await page.getByRole('table', { name: 'Attempts' }).getByText('HTTP 200').waitFor();
    await visit.inspect('settings-delivery');
    await submit(page, 'Close');
    await page.getByLabel('Filter by status').selectOption('Failed');
    await visit.sees('No delivery matches');

    await choose(page, 'Actions for On call', 'Edit');
    await page.getByRole('switch', { name: 'A turn ends' }).click();
    for (const name of ['to connect an account', "ended a user's connection"])
      await page.getByRole('switch', { name }).click();
    // A colleague's change to a field that is left alone here must stay.
    const [{ id }] = (await tenant.get('/v1/subscriptions')).data;
    await tenant.patch(`/v1/subscriptions/${id}`, { url: `${webhook.url}/moved` });
    await submit(page, 'Save webhook');
    const [{ events, url }] = (await tenant.get('/v1/subscriptions')).data;
    expect(url).toBe(`${webhook.url}/moved`);
    expect(events.toSorted()).toEqual([
      'call.awaiting_approval',
      'call.awaiting_connection',
      'call.unknown',
      'connection.lost',
      'turn.finished',
    ]);
    await choose(page, 'Actions for On call', 'Delete');
    await submit(page, 'Delete webhook');
    await visit.sees('No webhooks yet');
    await page.getByLabel('Filter by status').selectOption('Any status');
    await page.getByRole('table', { name: 'Deliveries' }).getByText('Deleted').first().waitFor();
  } finally {
    await webhook.stop();
  }
});
