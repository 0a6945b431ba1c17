import { setUpConsole } from './harness';
import { choose, fill, press, showTab, submit } from './harness/controls';

const app = setUpConsole();

async function openAgent(agent: object) {
  const tenant = await app.toolbus.tenant();
  const saveTool = (name: string, description?: string) =>
    tenant.put(`/v1/tools/${name}`, { mode: 'mock', mock: { output: {} }, description });
  await tenant.put('/v1/models/main', { provider: 'scripted', model: 'demo' });
  for (const name of ['refund', 'refund_all', 'stock']) await saveTool(name);
  await tenant.put('/v1/agents/desk', { model: 'main', ...agent });
  const visit = await app.open(tenant, '/agents/desk');
  const { page } = visit;
  async function save() {
    await press(page, 'Save live');
    await visit.wasTold('Agent saved');
    return tenant.get('/v1/agents/desk');
  }
  return { tenant, visit, page, save, saveTool };
}

test('a typed mention adds its tool, also end_call, and a removal marks what is left', async () => {
  const { visit, page, save } = await openAgent({ on_start: ['refund_all'] });
  await page.getByRole('textbox', { name: 'Prompt' }).click();
  await page.keyboard.type('Use @refund_all, then @end_call, and write to desk@stock or @nobody. ');
  expect((await save()).tools).toEqual(['refund_all', 'end_call']);

  await press(page, 'Remove refund_all');
  await visit.sees('refund_all still runs at the opening.');
  await visit.sees('The prompt mentions @refund_all, which the model is not given.');
  await visit.inspectWithPhone('agent-stray-mention');
  await press(page, 'Add refund_all');
  await page.getByRole('button', { name: 'Remove refund_all' }).waitFor();
});

test('Update all moves the pins of states and of the opening, and Versions shows the change', async () => {
  const pinnedTo = (version: number) => ({
    tools: ['refund_all'],
    on_start: [{ name: 'stock', version }],
    starting_state: 'pay',
    states: [{ name: 'pay', tools: [{ name: 'refund', version }] }],
  });
  const { visit, page, save, saveTool } = await openAgent(pinnedTo(1));
  await saveTool('refund', 'Newer');
  await saveTool('stock', 'Newer');
  await press(page, 'Update all');
  await visit.wasTold('Updated 2 pins');
  expect(await save()).toMatchObject(pinnedTo(2));

  await choose(page, 'More actions', 'Versions');
  await page
    .getByRole('row', { name: /States/ })
    .getByText(/^by /)
    .waitFor();
  await visit.inspectWithPhone('agent-versions');
  await press(page, 'Show the changes of version 2');
  await page
    .getByRole('group', { name: 'Changes to States' })
    .locator('ins', { hasText: '"version": 2' })
    .waitFor();
});

test('a variable stays text unless another type is chosen, and needs a name that can be filled', async () => {
  const { visit, page, save } = await openAgent({ variables: { count: 'none' } });
  const valueOf = (name: string) => page.getByRole('textbox', { name, exact: true });
  await showTab(page, 'Opening and settings');
  await press(page, 'Add variable');
  await fill(page.getByRole('dialog'), 'Name', 'shop price');
  await press(page, 'Add');
  await visit.sees('with no spaces');
  await fill(page.getByRole('dialog'), 'Name', 'price');
  await submit(page, 'Add');
  await valueOf('price').fill('19.90');
  await page.getByRole('combobox', { name: 'Type of count' }).selectOption('number');
  await visit.sees('This must be a number');
  await visit.inspectWithPhone('agent-variables');
  await valueOf('count').fill('12345678901');
  expect((await save()).variables).toEqual({ count: 12345678901, price: '19.90' });
});

test("a tool's settings that were open during a colleague's save do not undo it", async () => {
  const { tenant, visit, page } = await openAgent({ tools: ['refund'] });
  const tools = [{ name: 'refund', approval: true }];
  visit.allowErrors(412);
  await press(page, 'Settings of refund');
  await page.getByRole('dialog').getByLabel('Version', { exact: true }).selectOption('Version 1');
  await tenant.put('/v1/agents/desk', { model: 'main', tools });
  await page.locator('.page-heading').getByText('Version 2').waitFor();
  await submit(page, 'Apply');
  await press(page, 'Save live');
  await visit.sees('Somebody else has changed desk');
  expect(await tenant.get('/v1/agents/desk')).toMatchObject({ version: 2, tools });
});
