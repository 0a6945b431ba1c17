import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SERVICES } from '#contracts';
import { fakeEndpoint, PROJECT_ROOT, until } from '#testing';
import { useTerminal } from '../cli-terminal';

const EXAMPLE = join(PROJECT_ROOT, 'examples/nightly-reminder');
const SCHEDULE = '/v1/schedules/nightly_reminder';
const ANSWERED = 6;
const CONCURRENCY = 4;

const terminal = useTerminal({ processes: true });

/** The example's shop, behind an endpoint that keeps back the replies to some reminders. */
async function startShop() {
  const child = spawn(process.execPath, [join(EXAMPLE, 'shop.js')], {
    env: { SHOP_PORT: '0', SHOP_MAIL_MS: '0' },
  });
  const [url] = /http\S+/.exec(String(await once(child.stdout, 'data')))!;
  const unanswered: string[] = [];
  let reminders = 0;
  const endpoint = await fakeEndpoint(async ({ method, path, text, body }) => {
    const reply = await (await fetch(url + path, { method, body: text || undefined })).json();
    const place = method === 'POST' ? reminders++ : 0;
    if (place < ANSWERED || place >= ANSWERED + CONCURRENCY) return { body: reply };
    unanswered.push(body.invoice);
    return undefined;
  });
  return {
    url: endpoint.url,
    unanswered,
    read: async (path: string): Promise<any> => (await fetch(url + path)).json(),
    stop: () => (child.kill(), endpoint.stop()),
  };
}

test('after kill -9 in mid-loop, each customer is reminded once and the doubtful ones are reported', async () => {
  const { api, toolbus, run, using } = await terminal();
  const shop = await using(startShop());
  const bundle = readFileSync(join(EXAMPLE, 'bundle.json'), 'utf8').replaceAll(
    'http://127.0.0.1:8091',
    shop.url,
  );
  expect(await run('apply -', bundle)).toMatchObject({ code: 0, err: '' });
  const nightly = await api.get(SCHEDULE);
  await api.put(SCHEDULE, { ...nightly, cron: '* * * * * *' });

  await until('reminders to be in flight', () => shop.unanswered.length === CONCURRENCY);
  await api.put(SCHEDULE, { ...nightly, paused: true });
  await Promise.all(SERVICES.map((service) => toolbus.kill(service)));
  await Promise.all(SERVICES.map((service) => toolbus.start(service)));
  const runs = await until('the run to end', async () => {
    const { data } = await api.get('/v1/workflow-runs');
    return data[0].finished_at && data;
  });

  const unpaid = (await shop.read('/unpaid')).invoices.map(({ number }: any) => number);
  const reminded = (await shop.read('/reminders')).reminders.map(({ invoice }: any) => invoice);
  expect(reminded.sort()).toEqual(unpaid);
  const items = { total: unpaid.length, succeeded: unpaid.length - CONCURRENCY, unknown: CONCURRENCY };
  expect(runs).toMatchObject([{ schedule: 'nightly_reminder', nodes: { remind: { items } } }]);
  // The tool's `once` has had nothing to stop.
  expect(runs[0].calls.filter(({ repeat_of }: any) => repeat_of)).toEqual([]);
  const doubtful = (await api.get('/v1/calls?needs_attention=true')).data;
  expect(doubtful.map((call: any) => call.arguments.invoice).sort()).toEqual(shop.unanswered.sort());
  expect((await run('calls list --needs-attention')).out).toContain(doubtful[0].id);
}, 300_000);
