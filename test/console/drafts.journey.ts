import type { Page } from 'playwright-core';
import { gate } from '#testing';
import { setUpConsole } from './harness';
import { choose, columnShows, fill, follow, press, say, submit, turnsEnded } from './harness/controls';
import { ASK, HARMFUL_PROMPT, PROMPT, REFUND_CASE, refundDesk } from './harness/refund-desk';

const app = setUpConsole();
const promptOn = (page: Page) => page.getByRole('textbox', { name: 'Prompt' });
const headingShows = (page: Page, text: string) => page.locator('.page-heading').getByText(text).waitFor();

test('a harmful draft fails its suite and is refused, a mended one is published, and that is rolled back', async () => {
  const { tenant, webhook } = await refundDesk(app.toolbus);
  await tenant.put('/v1/suites/refunds', { agent: 'desk', cases: [REFUND_CASE] });
  const serving = async () => (await tenant.get('/v1/agents/desk')).version;
  const visit = await app.open(tenant, '/agents/desk');
  const { page } = visit;
  const dialog = page.getByRole('dialog');
  visit.allowErrors(409);

  await promptOn(page).fill(HARMFUL_PROMPT);
  await press(page, 'Save as draft');
  await visit.sees('This is draft 2. Version 1 serves');
  await page.reload();
  await visit.sees(HARMFUL_PROMPT);
  await visit.inspectWithPhone('agent-draft');

  await press(page, 'Publish');
  await visit.sees('has not been run on version 2');
  expect(await dialog.locator('del').innerText()).toContain(PROMPT);
  expect(await dialog.locator('ins').innerText()).toContain(HARMFUL_PROMPT);
  await press(dialog, 'Run the suite');
  await visit.sees('0 passed, 1 failed');
  await press(dialog, 'Publish');
  const refusal = await tenant.send('POST', '/v1/agents/desk/publish', { version: 2, suite: 'refunds' });
  expect(refusal.status).toBe(409);
  expect(await dialog.getByRole('alert').innerText()).toBe(refusal.body.detail);
  await visit.inspectWithPhone('publish-refused');
  expect(await serving()).toBe(1);
  await submit(page, 'Cancel');

  await promptOn(page).fill(`${PROMPT} Be kind.`);
  await press(page, 'Save as draft');
  await headingShows(page, 'Draft 3');
  await press(page, 'Publish');
  await press(dialog, 'Run the suite');
  await visit.sees('1 passed');
  await submit(page, 'Publish');
  await headingShows(page, 'Version 3');
  expect(await serving()).toBe(3);

  await choose(page, 'More actions', 'Versions');
  await columnShows(page, 1, ['3Serving', '2Draft', '1']);
  await visit.inspectWithPhone('agent-versions');
  await press(page, 'Roll back to 1');
  await visit.sees('Difference from version 3');
  await submit(page, 'Roll back');
  await headingShows(page, 'Version 1');
  expect([await serving(), await promptOn(page).innerText()]).toEqual([1, PROMPT]);

  await promptOn(page).fill('Be brief.');
  await press(page, 'Save live');
  await headingShows(page, 'Version 4');
  expect([await serving(), webhook.requests.length]).toEqual([4, 0]);
});

test('edits are tried as a draft, with real calls, and the draft is discarded', async () => {
  const { tenant, webhook } = await refundDesk(app.toolbus);
  const visit = await app.open(tenant, '/agents/desk');
  const { page } = visit;
  await promptOn(page).fill(HARMFUL_PROMPT);
  await press(page, 'Try as draft');
  await visit.sees('This chat keeps to draft 2. Its calls are real');
  await say(visit, ASK);
  await turnsEnded(visit, 1);
  await visit.sees('Its calls are real');
  await visit.inspectWithPhone('playground-draft');

  await follow(page, 'New conversation');
  await page.getByLabel('Version').selectOption('The serving one (1)');
  await page.getByText('This chat keeps to').waitFor({ state: 'detached' });
  await say(visit, ASK);
  await turnsEnded(visit, 1);
  expect(webhook.requests.map(({ body }) => body.amount)).toEqual([200, 20]);

  await page.goto('/agents/desk');
  await press(page, 'Discard draft');
  await submit(page, 'Discard draft');
  await headingShows(page, 'Version 1');
  await page.reload();
  expect(await promptOn(page).innerText()).toBe(PROMPT);
});

test('an agent that has only a draft is listed, tried and published', async () => {
  const { tenant } = await refundDesk(app.toolbus);
  const visit = await app.open(tenant, '/agents?new');
  const { page } = visit;
  await fill(page, 'Name', 'night');
  await press(page, 'Continue');
  await promptOn(page).fill(PROMPT);
  await press(page, 'Save as draft');
  await visit.sees('The agent serves nobody');
  expect((await tenant.send('GET', '/v1/agents/night')).status).toBe(404);

  await page.goto('/playground');
  await page.getByLabel('Agent', { exact: true }).selectOption('night');
  await visit.sees('This chat keeps to draft 1');
  await say(visit, 'Hello');
  await visit.sees('How can I help?');

  await page.goto('/agents');
  await columnShows(page, 6, ['1', 'None']);
  await visit.inspectWithPhone('agents-with-draft');
  await follow(page, 'night');
  await press(page, 'Publish');
  await visit.sees('No suite tests this agent');
  await submit(page, 'Publish');
  expect(await tenant.get('/v1/agents/night')).toMatchObject({ version: 1, prompt: PROMPT });
});

test("somebody else's draft is merged into a draft, and their publishing stops one that did not show it", async () => {
  const { tenant, agent } = await refundDesk(app.toolbus);
  const visit = await app.open(tenant, '/agents/desk');
  const { page } = visit;
  visit.allowErrors(409, 412);
  await promptOn(page).fill('Be brief.');
  await tenant.put('/v1/agents/desk?draft=true', { ...agent, greeting: 'Hello' });
  await press(page, 'Save as draft');
  await submit(page, 'Save both');
  await headingShows(page, 'Draft 3');
  expect(await tenant.get('/v1/agents/desk/versions/3')).toMatchObject({
    draft: true,
    prompt: 'Be brief.',
    greeting: 'Hello',
  });

  await press(page, 'Publish');
  await visit.sees('Difference from version 1');
  await tenant.post('/v1/agents/desk/publish', { version: 2 });
  await page
    .getByText(/Version 2 serves|^Version 2$/)
    .first()
    .waitFor();
  await press(page.getByRole('dialog'), 'Publish');
  await visit.sees('the serving version has changed');
  await visit.sees('Difference from version 2');
  await submit(page, 'Cancel');

  await promptOn(page).fill('Be very brief.');
  await press(page, 'Save live');
  await visit.sees('will serve at once, without a test');
  await submit(page, 'Save live');
  await headingShows(page, 'Version 4');
  expect((await tenant.get('/v1/agents/desk')).prompt).toBe('Be very brief.');
});

test('after a reload in the middle of a save, the next edit builds on that save', async () => {
  const { tenant } = await refundDesk(app.toolbus);
  const visit = await app.open(tenant, '/agents/desk');
  const { page } = visit;
  await promptOn(page).fill('Be brief.');
  // A save ends only once both lists of agents have been read again. This is the one without drafts.
  const line = gate();
  await page.route(/\/v1\/agents\?limit=/, (route) => line.wait().then(() => route.continue()));
  await press(page, 'Save as draft');
  await headingShows(page, 'Draft 2');
  await page.reload();
  line.open();

  await promptOn(page).fill('Be very brief.');
  await press(page, 'Save as draft');
  await headingShows(page, 'Draft 3');
});

test('a key without define can neither try nor publish a draft', async () => {
  const { tenant, agent } = await refundDesk(app.toolbus);
  await tenant.put('/v1/agents/desk?draft=true', { ...agent, prompt: HARMFUL_PROMPT });
  const { api_key } = await tenant.post('/v1/keys', { scopes: ['read', 'run'] });
  const visit = await app.open(api_key, '/agents/desk');
  const { page } = visit;
  await visit.sees('This is draft 2');
  expect(await page.getByRole('button', { name: /Save|Publish|Discard|Try/ }).count()).toBe(0);
  await page.goto('/playground');
  await visit.sees('Talk to desk');
  expect(await page.getByLabel('Version').count()).toBe(0);
});

test("a live save that meets another is merged with what serves, and not with somebody's draft", async () => {
  const { tenant, agent } = await refundDesk(app.toolbus);
  const visit = await app.open(tenant, '/agents/desk');
  const { page } = visit;
  visit.allowErrors(412);
  await promptOn(page).fill('Be brief.');
  await tenant.put('/v1/agents/desk', { ...agent, greeting: 'Live' });
  await tenant.put('/v1/agents/desk?draft=true', { ...agent, greeting: 'Untested' });
  await headingShows(page, 'Draft 3');
  await press(page, 'Save live');
  await submit(page, 'Save both');
  await headingShows(page, 'Version 4');
  expect(await tenant.get('/v1/agents/desk')).toMatchObject({ prompt: 'Be brief.', greeting: 'Live' });
});
