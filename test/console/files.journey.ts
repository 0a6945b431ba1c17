import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { Locator, Page } from 'playwright-core';
import { LIMITS } from '#contracts';
import { fakeEndpoint, fakeModel, gate, type ModelScript, until } from '#testing';
import { setUpConsole } from './harness';
import { columnShows, fill, follow, press, say, showTab, submit, turnsEnded } from './harness/controls';
import { using } from './harness/using';

const app = setUpConsole();
const BINARY = { type: 'string', format: 'binary' };
const PDF = Buffer.from('%PDF-1.7\n\xff\xfe binary', 'latin1');

async function tenantWith(script: ModelScript, { accepts = [] as string[], limits = {} } = {}) {
  const tenant = await app.toolbus.tenant({ limits });
  const model = await using(fakeModel(script));
  await tenant.put('/v1/models/main', { ...model.definition, accepts });
  return { tenant, model };
}

/** A bar chart, as the browser itself encodes it. */
async function drawChart(page: Page, width: number, height: number): Promise<Buffer> {
  const address = await page.evaluate(
    (size) => {
      const canvas = Object.assign(document.createElement('canvas'), size);
      const pen = Object.assign(canvas.getContext('2d')!, { fillStyle: 'teal' });
      const step = size.width / 5;
      for (const [index, share] of [0.3, 0.55, 0.4, 0.7, 0.9].entries())
        pen.fillRect((index + 0.15) * step, size.height, step * 0.7, -share * size.height);
      return canvas.toDataURL('image/png');
    },
    { width, height },
  );
  return Buffer.from(address.split(',')[1], 'base64');
}

const card = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole('group', { name: typeof name === 'string' ? `File ${name}` : name });

async function decodedSize(file: Locator): Promise<number[]> {
  await file.scrollIntoViewIfNeeded();
  return file.getByRole('img').evaluate(async (image: HTMLImageElement) => {
    await image.decode();
    return [image.naturalWidth, image.naturalHeight];
  });
}

async function download(page: Page, name: string): Promise<Buffer> {
  const [saved] = await Promise.all([page.waitForEvent('download'), press(page, `Download ${name}`)]);
  expect(saved.suggestedFilename()).toBe(name);
  return readFile(await saved.path());
}

async function choose(page: Page, button: string, ...files: [name: string, type: string, bytes: Buffer][]) {
  const [chooser] = await Promise.all([
    page.waitForEvent('filechooser'),
    page.getByLabel(button, { exact: true }).click(),
  ]);
  await chooser.setFiles(files.map(([name, mimeType, buffer]) => ({ name, mimeType, buffer })));
}

function transferOf(page: Page, name: string, type: string, text: string) {
  return page.evaluateHandle(
    (file) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([file.text], file.name, { type: file.type }));
      return transfer;
    },
    { name, type, text },
  );
}

test("a webhook's chart shows in the playground, in a fork and in Activity, until it is deleted", async () => {
  const { tenant } = await tenantWith([
    { calls: [{ name: 'draw_chart' }, { name: 'get_report' }] },
    'Sales are rising.',
  ]);
  const shop = await using(
    fakeEndpoint(({ path }) =>
      path === '/chart'
        ? { body: chart, headers: { 'content-type': 'image/png' } }
        : {
            body: PDF,
            headers: {
              'content-type': 'application/pdf',
              'content-disposition': 'attachment; filename="report.pdf"',
            },
          },
    ),
  );
  await tenant.put('/v1/tools/draw_chart', { target: { type: 'webhook', url: `${shop.url}/chart` } });
  await tenant.put('/v1/tools/get_report', { target: { type: 'webhook', url: `${shop.url}/report` } });
  const visit = await app.open(tenant, '/playground?tool=draw_chart');
  const { page } = visit;
  const chart = await drawChart(page, 640, 280);
  const picture = card(page, /^File .*\.png$/);
  await press(page, 'Add tool');
  await page.getByRole('dialog').getByRole('button', { name: 'get_report' }).click();
  await page.getByRole('link', { name: 'get_report' }).waitFor();

  await say(visit, 'How are sales?');
  await turnsEnded(visit, 1);
  expect(await decodedSize(picture)).toEqual([640, 280]);
  const call = page.getByRole('group', { name: 'Call to draw_chart' });
  expect(await call.getByRole('button').first().getAttribute('aria-expanded')).toBe('false');
  expect(await download(page, 'report.pdf')).toEqual(PDF);
  await visit.inspectWithPhone('files-chart');
  await picture.getByRole('img').click();
  expect(await decodedSize(page.getByRole('dialog'))).toEqual([640, 280]);
  await page.keyboard.press('Escape');

  const original = page.url();
  await press(page, 'Fork');
  await visit.sees('Called draw_chart');
  expect(await decodedSize(picture)).toEqual([640, 280]);

  await page.goto(original);
  await follow(page, 'Timeline');
  await page.getByRole('region', { name: 'Turn 1' }).waitFor();
  expect(await decodedSize(picture)).toEqual([640, 280]);
  await visit.inspectWithPhone('files-timeline');
  await follow(page, 'List its files');
  await page.getByRole('cell', { name: 'image/png' }).waitFor();
  await page.getByRole('group', { name: 'Storage, in 2 files' }).waitFor();
  await visit.inspectWithPhone('files-list');
  await page.getByRole('button', { name: /^Delete .*\.png$/ }).click();
  await submit(page, 'Delete file');
  await columnShows(page, 1, ['report.pdf']);
  await page.getByRole('group', { name: 'Storage, in 1 file' }).waitFor();

  visit.allowErrors(404);
  await page.goto(original);
  await picture.getByText('Deleted').waitFor();
  expect(await picture.locator('img, button').count()).toBe(0);
});

test('files are attached by button, paste and drop, outlast a reload, and reach the model in order', async () => {
  const { tenant, model } = await tenantWith(['A rising chart.', 'Noted.'], { accepts: ['image/*'] });
  const visit = await app.open(tenant, '/playground?model=main&user=ada');
  const { page } = visit;
  const chart = await drawChart(page, 300, 200);
  const attachments = page.getByRole('group', { name: 'Attachments' });
  const message = page.getByRole('textbox', { name: 'Message' });

  const line = gate();
  await page.route(/\/v1\/files\?/, (route) => line.wait().then(() => route.continue()));
  await choose(
    page,
    'Attach files',
    ['größe & <b>.png', 'image/png', chart],
    ['wrong.pdf', 'application/pdf', PDF],
  );
  await page.getByRole('progressbar', { name: 'Sending wrong.pdf' }).waitFor();
  await message.fill('What is this?');
  expect(await page.getByRole('button', { name: 'Send', exact: true }).isDisabled()).toBe(true);
  await visit.inspect('files-uploading');
  line.open();
  await visit.sees('does not accept application/pdf');
  await press(card(attachments, 'wrong.pdf'), 'Remove wrong.pdf');
  await until('its deletion', async () => (await tenant.get('/v1/files')).data.length === 1);

  await message.evaluate(
    (box, clipboardData) => box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true })),
    await transferOf(page, 'pasted.json', 'application/json', '{ "a":  1 }'),
  );
  const dataTransfer = await transferOf(page, 'dropped', '', 'no type');
  await message.dispatchEvent('dragover', { dataTransfer });
  await visit.sees('Drop files to attach them');
  await message.dispatchEvent('drop', { dataTransfer });
  await card(attachments, 'dropped').waitFor();
  await page.reload();
  expect(await decodedSize(card(attachments, 'größe & <b>.png'))).toEqual([300, 200]);
  await visit.inspectWithPhone('files-attached');

  await fill(page, 'As this user', 'bob');
  await visit.sees('A file was attached as ada');
  await fill(page, 'As this user', 'ada');
  await say(visit, 'What is this?');
  await turnsEnded(visit, 1);
  await attachments.waitFor({ state: 'detached' });
  const sent = JSON.stringify(model.requests[0].messages.at(-1));
  expect(sent).toContain(`data:image/png;base64,${chart.toString('base64')}`);
  expect(sent).toMatch(/größe.*pasted\.json.*dropped.*What is this/);
  expect(await decodedSize(card(page.getByRole('log'), 'größe & <b>.png'))).toEqual([300, 200]);
  expect(String(await download(page, 'pasted.json'))).toBe('{ "a":  1 }');

  await choose(page, 'Attach files', ['alone.pdf', 'application/pdf', PDF]);
  await card(attachments, 'alone.pdf').waitFor();
  await press(page, 'Send');
  await turnsEnded(visit, 2);
  await page.reload();
  await card(page.getByRole('log'), 'alone.pdf').waitFor();
  await visit.inspectWithPhone('files-sent');
  expect((await tenant.get('/v1/files?user=ada')).data).toHaveLength(4);
});

test('a file that is too large or does not fit the storage says so, and can be retried once there is room', async () => {
  const { tenant } = await tenantWith([]);
  const visit = await app.open(tenant, '/users/view?id=ada');
  const { page } = visit;
  await press(page, 'Edit limits');
  await fill(page, 'Storage', '500');
  await press(page, 'Save limits');
  await visit.sees('Enter a size with its unit');
  await fill(page, 'Storage', '1 MiB');
  await submit(page, 'Save limits');
  await visit.sees('of 1 MiB');
  await visit.inspectWithPhone('files-user');
  expect((await tenant.get('/v1/users/ada')).limits).toEqual({ storage_bytes: 2 ** 20 });

  visit.allowErrors(402, 403, 413, 429);
  await follow(page, 'Chat as this user');
  await choose(page, 'Attach files', ['huge.bin', 'application/zip', Buffer.alloc(LIMITS.fileBytes + 1)]);
  await choose(page, 'Attach files', ['large.bin', 'application/zip', Buffer.alloc(LIMITS.fileBytes)]);
  const fault = (name: string) =>
    page
      .getByRole('group', { name: `Upload of ${name}` })
      .getByRole('alert')
      .innerText();
  expect(await fault('huge.bin')).toContain('larger than 25 MiB');
  expect(await fault('large.bin')).toContain('storage of 1 MiB has no room for a file of 25 MiB');
  await visit.sees('Retry or remove what has failed');
  await visit.inspectWithPhone('files-refused');

  await press(page, 'Remove huge.bin');
  await tenant.put('/v1/users/ada', { limits: {} });
  await until(
    'room for it',
    async () => (await tenant.get('/v1/usage/files?user=ada')).limit_bytes === undefined,
  );
  await press(page, 'Retry large.bin');
  await card(page, 'large.bin').getByText('25 MiB').waitFor();
  expect(await tenant.get('/v1/usage/files')).toMatchObject({ files: 1, bytes: LIMITS.fileBytes });
});

test("no file runs as a page on the console's origin, also when its address is opened in a tab", async () => {
  const script = '<script>if (origin !== "null") localStorage.setItem("ran", "yes")</script>';
  const files = {
    'drawing.svg': [
      'image/svg+xml',
      `<svg xmlns="http://www.w3.org/2000/svg" width="80" height="40">${script}</svg>`,
    ],
    'page.html': ['text/html', script],
    'disguised.png': ['image/png', `<!doctype html>${script}`],
  };
  const { tenant } = await tenantWith(['Seen.']);
  const parts = Object.entries(files).map(([name, [media_type, text]]) => ({
    type: 'file',
    name,
    media_type,
    data: btoa(text),
  }));
  const { id } = await tenant.post('/v1/conversations', { model: 'main' });
  await tenant.post('/v1/turns', { conversation_id: id, input: parts });
  const visit = await app.open(tenant);
  const { page } = visit;
  // Each address stays valid, as it would for somebody quick enough to open it.
  await page.addInitScript(`window.blobs = [];
    const create = URL.createObjectURL;
    URL.createObjectURL = (blob) => (blobs.push({ type: blob.type, address: create(blob) }), create(blob))`);
  await page.goto(`/playground/${id}`);

  expect(await decodedSize(card(page, 'drawing.svg'))).toEqual([80, 40]);
  await card(page, 'disguised.png').getByText('cannot be shown as a picture').waitFor();
  for (const [name, [, text]] of Object.entries(files)) expect(String(await download(page, name))).toBe(text);
  const blobs = await page.evaluate<{ type: string; address: string }[]>('blobs');
  expect(new Set(blobs.map(({ type }) => type))).toEqual(new Set(['image/png', 'application/octet-stream']));

  visit.allowOrigin('data:,');
  visit.allowErrors(/Content Security Policy|Policy violation/);
  const drawing = (await card(page, 'drawing.svg').getByRole('img').getAttribute('src'))!;
  const tab = await page.context().newPage();
  await tab.goto(drawing);
  expect(await tab.evaluate('origin')).toBe('null');
  await tab.goto(blobs.find(({ type }) => type === 'image/png')!.address);
  expect(await tab.evaluate('document.contentType')).toBe('image/png');
  expect(await page.evaluate('localStorage.getItem("ran")')).toBeNull();
});

test('a tool that takes a file as its body is made and tried, also in a workflow, and a model is given its types', async () => {
  const { tenant } = await tenantWith([]);
  const converter = await using(
    fakeEndpoint(() => ({ body: chart, headers: { 'content-type': 'image/png' } })),
  );
  await tenant.put('/v1/tools/plot', {
    parameters: { type: 'object', properties: { data: { type: 'string' } } },
    target: { type: 'webhook', url: converter.url },
  });
  const visit = await app.open(tenant, '/tools/plot');
  const { page } = visit;
  const chart = await drawChart(page, 320, 160);
  const table: [string, string, Buffer] = ['sales.csv', 'text/csv', Buffer.from('month,sales\n1,30\n')];

  await page.getByLabel('Type of parameter 1').selectOption('file');
  await page
    .getByRole('button', { name: /Calling/ })
    .first()
    .click();
  await visit.sees("This sends only a file's id");
  await page.getByLabel('Body', { exact: true }).selectOption('One file');
  await visit.inspectWithPhone('files-webhook');
  await page
    .getByRole('button', { name: /Parameters/ })
    .first()
    .click();
  await fill(page, 'Name of parameter 1', 'table');
  await press(page, 'Save');
  await page.locator('.page-heading').getByText('Version 2').waitFor();
  expect(await tenant.get('/v1/tools/plot')).toMatchObject({
    parameters: { properties: { table: BINARY } },
    target: { body_format: 'binary', body: '{input.table}' },
  });

  await showTab(page, 'Test');
  await choose(page, 'table', table);
  await card(page, 'sales.csv').waitFor();
  await press(page, 'Run test');
  expect(await decodedSize(card(page, /^File .*\.png$/))).toEqual([320, 160]);
  expect(converter.requests[0]).toMatchObject({
    text: String(table[2]),
    headers: { 'content-type': 'text/csv' },
  });
  await visit.inspectWithPhone('files-test');
  await follow(page, 'Open the call');
  const report = page.getByRole('region', { name: 'Request and result' });
  await card(report, 'sales.csv').waitFor();
  expect(await decodedSize(card(report, /^File .*\.png$/))).toEqual([320, 160]);

  await tenant.put('/v1/tools/find', {
    parameters: { order: { param_type: 'string' } },
    mode: 'mock',
    mock: { output: {} },
  });
  const other = await tenant.post('/v1/calls', { tool: 'find', arguments: { order: randomUUID() } });
  await Promise.all([
    page.waitForResponse(/tools\/find\/versions/),
    page.goto(`/activity/calls/${other.id}`),
  ]);
  await visit.hasLoaded();
  expect(await card(page, /^File /).count()).toBe(0);

  await tenant.put('/v1/workflows/report', {
    parameters: { type: 'object', properties: { table: BINARY } },
    nodes: [{ id: 'plot', tool: 'plot', arguments: { table: '{input.table}' } }],
    output: { chart: '{nodes.plot}' },
  });
  await page.goto('/workflows/report');
  await press(page, 'Run');
  await choose(page, 'table', table);
  await card(page, 'sales.csv').waitFor();
  await submit(page, 'Start the run');
  expect(await decodedSize(card(page, /^File .*\.png$/))).toEqual([320, 160]);
  expect(converter.requests[1].text).toBe(String(table[2]));
  await visit.inspect('files-run');

  await page.goto('/settings/models');
  await page.getByRole('row', { name: /main/ }).getByRole('button').last().click();
  await page.getByRole('menuitem', { name: 'Edit' }).click();
  visit.allowErrors(400);
  await fill(page, 'Files that it accepts', 'pictures');
  await press(page, 'Save model');
  await page
    .getByRole('alert')
    .getByText(/media type/)
    .waitFor();
  await fill(page, 'Files that it accepts', 'image/*, application/pdf');
  await visit.inspect('files-model');
  await submit(page, 'Save model');
  expect((await tenant.get('/v1/models/main')).accepts).toEqual(['image/*', 'application/pdf']);
});
