import { setUpConsole } from './harness';
import { choose, fill, follow, press, submit } from './harness/controls';
import { fire, rarely } from '../e2e/schedules/stage';

const app = setUpConsole();
const JOB = '/v1/schedules/job';

async function furnish() {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/tools/ping', { mode: 'mock', mock: { output: 1 } });
  const properties = { invoice: { type: 'string' }, days_late: { type: 'integer' } };
  const parameters = { type: 'object', properties, required: ['days_late'] };
  await tenant.put('/v1/workflows/remind', { parameters, nodes: [{ id: 'a', tool: 'ping' }] });
  return tenant;
}

test('a workflow gets a schedule with a preview and typed input, which survives a conflict', async () => {
  const tenant = await furnish();
  const visit = await app.open(tenant, '/schedules/new?workflow=remind');
  const { page } = visit;
  visit.allowErrors(400, 404, 412);
  await fill(page, 'Name', 'job');
  await submit(page, 'Continue');
  const preview = page.getByRole('region', { name: 'Next times' });
  const invalid = (label: string) =>
    page.getByLabel(label, { exact: true }).and(page.locator('[aria-invalid]'));

  await page.getByLabel('Time zone').selectOption('Asia/Tokyo');
  await page.getByLabel('Repeat').selectOption('Weekdays at 09:00');
  await preview.getByText('At 09:00, Monday through Friday (Asia/Tokyo)').waitFor();
  await preview
    .getByRole('listitem')
    .nth(4)
    .getByText(/at 09:00.* your time/)
    .waitFor();
  await fill(page, 'Cron', '0 0 30 2 *');
  await visit.sees('Never occurs');
  await preview.getByText('None, until the cron is valid.').waitFor();
  await fill(page, 'Cron', rarely());
  await press(page, 'Save');
  await invalid('days_late').waitFor();
  await fill(page, 'days_late', '14');
  await fill(page, 'invoice', '007');
  await press(page, 'Save');
  await visit.sees('Version 1');
  const saved = await tenant.get(JOB);
  expect(saved).toMatchObject({
    workflow: 'remind',
    time_zone: 'Asia/Tokyo',
    input: { invoice: '007', days_late: 14 },
  });

  // A run changes what is read, and must not count as somebody's edit.
  await fill(page, 'invoice', '008');
  await fire({ toolbus: app.toolbus, api: tenant });
  await page.getByRole('table', { name: 'Recent runs' }).getByRole('link', { name: 'Succeeded' }).waitFor();
  await visit.inspectWithPhone('schedule');
  await tenant.put(JOB, { ...saved, overlap: 'allow' });
  await press(page, 'Save');
  await submit(page, 'Save both');
  await visit.sees('Version 3');
  expect(await tenant.get(JOB)).toMatchObject({ overlap: 'allow', input: { invoice: '008' } });

  await page.getByRole('radio', { name: 'Tool' }).click();
  await visit.sees('The input for remind was cleared.');
  await page.getByRole('combobox', { name: 'Tool' }).selectOption('ping');
  await press(page, 'Save');
  await visit.sees('Version 4');
  const { tool, workflow, input } = await tenant.get(JOB);
  expect([tool, workflow, input]).toEqual(['ping', undefined, undefined]);

  await choose(page, 'More actions', 'Delete');
  await submit(page, 'Delete schedule');
  await visit.sees('No schedules yet');
});

test('the list tells the next time and the last run, and pauses and resumes', async () => {
  const tenant = await furnish();
  const schedule = { cron: rarely(), time_zone: 'Asia/Tokyo', workflow: 'remind', input: { days_late: 3 } };
  const { next_at, in_words } = await tenant.put(JOB, schedule);
  const visit = await app.open(tenant, '/');
  const { page } = visit;
  await page.clock.install({ time: Date.parse(next_at) - 3_600_000 });
  await page.reload();
  await follow(page, 'Schedules');
  const row = page.getByRole('row', { name: 'job' });
  await row.getByText(in_words).waitFor();
  await row.getByText(/^tomorrow at 00:00.* your time$/).waitFor();

  const run = await fire({ toolbus: app.toolbus, api: tenant });
  await row.getByRole('link', { name: 'Succeeded' }).waitFor();
  await visit.inspectWithPhone('schedules');
  await press(page, 'Pause job');
  await visit.wasTold('job paused');
  expect(await tenant.get(JOB)).toMatchObject({ ...schedule, paused: true, next_at: null });
  await press(page, 'Resume job');
  await visit.wasTold('job resumed');
  expect(await tenant.get(JOB)).toMatchObject({ paused: false, next_at });

  await follow(row, 'Succeeded');
  await page.waitForURL(`**/workflows/remind?run=${run.id}`);
});
