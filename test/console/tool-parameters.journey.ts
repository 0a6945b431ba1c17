import { fakeEndpoint } from '#testing';
import { setUpConsole } from './harness';
import { fill, press, showTab } from './harness/controls';
import { using } from './harness/using';

const app = setUpConsole();
const string = { type: 'string' };
const objectOf = (properties: object) => ({ type: 'object', properties });

async function openTool(tool: object, tab = 'definition') {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/tools/refund', tool);
  const visit = await app.open(tenant, `/tools/refund/${tab}`);
  const { page } = visit;
  async function save(version: number) {
    await press(page, 'Save');
    await page.locator('.page-heading').getByText(`Version ${version}`).waitFor();
    return tenant.get('/v1/tools/refund');
  }
  const named = (role, name: string) => page.getByRole(role, { name, exact: true });
  return { tenant, visit, page, save, named };
}

test('all that names a parameter follows its new name, and is marked when it is removed', async () => {
  const shop = await using(fakeEndpoint({ body: {} }));
  const toolWith = (order: string, placement: object) => ({
    parameters: objectOf({ [order]: string, order_note: string }),
    target: {
      type: 'webhook',
      url: `${shop.url}/{input.${order}}`,
      headers: { 'X-Order': `{input.${order}} {input.order_note}` },
      placements: { [order]: placement },
    },
    inputs: { [order]: { default: 'A-1' } },
    examples: [{ arguments: { [order]: 'A-2' } }],
    once: { key: `{input.${order}}` },
    approval: { when: { properties: { [order]: { const: 'A-9' } }, required: [order] } },
    result: { type: 'template', template: `Refunded {input.${order}}.` },
  });
  const { tenant, visit, page, save } = await openTool(toolWith('order', { in: 'query' }));
  await tenant.put('/v1/workflows/nightly', {
    nodes: [{ id: 'pay', tool: 'refund', arguments: { order: 'A-3' } }],
  });

  await fill(page, 'Name of parameter 1', 'order_note');
  await press(page, 'Save');
  await visit.wasTold('Nothing was saved');
  await fill(page, 'Name of parameter 1', 'number');
  await page.keyboard.press('Enter');
  await visit.sees('The workflow nightly still sets order.');
  await visit.inspectWithPhone('tool-parameters');
  expect(await save(2)).toMatchObject(toolWith('number', { in: 'query', name: 'order' }));

  await press(page, 'Remove parameter 1');
  const places = [
    'The URL',
    'A header',
    'The result template',
    'The business key',
    'The condition for approval',
  ];
  await visit.sees(
    new RegExp(`^${places.map((place) => `${place} names “number”, which is not a parameter.`).join(' ')}$`),
  );
});

test('a default keeps what was typed, follows a change of type, or is marked', async () => {
  const tool = { mode: 'dry_run', parameters: objectOf({ code: string, price: string }) };
  const { visit, page, save, named } = await openTool(tool, 'settings');
  await named('textbox', 'Default of code').fill('007');
  await page.keyboard.press('Enter');
  await named('textbox', 'Default of price').fill('19.90');
  expect((await save(2)).inputs).toEqual({ code: { default: '007' }, price: { default: '19.90' } });

  await showTab(page, 'Definition');
  await page.getByLabel('Type of parameter 1').selectOption('integer');
  await page.getByLabel('Type of parameter 2').selectOption('integer');
  await visit.sees('The default of price, under Settings, must be a whole number.');
  await page.getByLabel('Type of parameter 2').selectOption('number');
  expect((await save(3)).inputs).toEqual({ code: { default: 7 }, price: { default: 19.9 } });
});

test('a test keeps its edits between views, and follows the tool into dry run', async () => {
  const shop = await using(fakeEndpoint({ body: 'Paid back.' }));
  const parameters = objectOf({ order: string, amount: { type: 'number' } });
  const tool = { mode: 'mock', mock: { output: {} }, parameters, target: { type: 'webhook', url: shop.url } };
  const { tenant, visit, page, save, named } = await openTool(tool, 'test');
  await named('radio', 'JSON').click();
  await named('textbox', 'Arguments as JSON').fill('{"order": "1042", "extra": 1}');
  await named('radio', 'Form').click();
  await visit.sees('The view stays, so that nothing is lost');
  await named('textbox', 'Arguments as JSON').fill('{"order": "1042", "amount": 19.9}');
  await named('radio', 'Form').click();
  await named('textbox', 'amount').waitFor();
  await named('radio', 'Live').click();
  await press(page, 'Run test');
  await visit.sees('Paid back.');

  await showTab(page, 'Definition');
  await press(page, '2 Calling');
  await named('radio', 'Dry run').click();
  await save(2);
  await showTab(page, 'Test');
  await press(page, 'Run test');
  await visit.sees('Arguments after defaults');
  expect((await tenant.get('/v1/calls')).data).toHaveLength(2);
  expect(shop.requests.map(({ body }) => body)).toEqual([{ order: '1042', amount: 19.9 }]);
});

test('a workflow or an agent is chosen as the target, and lends the tool its parameters', async () => {
  const { tenant, visit, page, save, named } = await openTool({ mode: 'dry_run' });
  await tenant.put('/v1/models/main', { provider: 'scripted', model: 'demo' });
  await tenant.put('/v1/agents/clerk', { model: 'main' });
  await tenant.put('/v1/tools/note', { mode: 'mock', mock: { output: {} } });
  await tenant.put('/v1/workflows/payback', {
    parameters: objectOf({ order: string }),
    nodes: [{ id: 'note', tool: 'note' }],
    output: 'Paid {input.order}',
  });
  await press(page, '2 Calling');
  await named('radio', 'Live').click();
  await named('radio', 'Workflow').click();
  await page.getByLabel('The workflow to run').selectOption('payback');
  await press(page, '1 Parameters');
  await named('list', 'Parameters').getByText('order').waitFor();
  await save(2);
  await showTab(page, 'Test');
  await named('textbox', 'order').fill('007');
  await press(page, 'Run test');
  await visit.sees('Paid 007');

  await showTab(page, 'Definition');
  await press(page, '2 Calling');
  await named('radio', 'Agent').click();
  await page.getByLabel('The agent to run').selectOption('clerk');
  await visit.inspectWithPhone('tool-agent-target');
  expect((await save(3)).target).toEqual({ type: 'agent', name: 'clerk' });
  await showTab(page, 'Test');
  await named('textbox', 'task').waitFor();
});
