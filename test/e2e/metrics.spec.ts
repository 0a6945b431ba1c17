import { fakeCollector, type FakeCollector, fakeModel, gate, metricsAddresses, scrape } from '#testing';
import { startToolbus, type TestToolbus, until } from '#testing';
import { calling, useToolbus } from './agents/stage';

const read = (toolbus: TestToolbus) => scrape(metricsAddresses(toolbus));
const busyOnce = ({ index }) => (index === 0 ? { status: 429 } : { body: 'Done' });

describe('metrics', () => {
  let collector: FakeCollector;
  const stage = useToolbus(async () => {
    collector = await fakeCollector();
    return { env: { ...collector.env, TOOLBUS_METRICS_PORT: '0', TOOLBUS_TOOL_CONCURRENCY: '1' } };
  });
  afterAll(() => collector.stop());

  test('a turn that is sent twice is counted once, as the ledger counts it', async () => {
    const t = await stage();
    await t.tool('refund', { retry: { backoff_ms: 10 } }, busyOnce);
    const script = [{ error: { status: 503 } }, calling('refund'), 'It is on its way.'];
    const price = {
      input_micros_per_million_tokens: 3_000_000,
      output_micros_per_million_tokens: 15_000_000,
    };
    await t.agent({ tools: ['refund'] }, script, { model: 'counted', price });
    const send = () => t.api.post('/v1/turns', { agent: 'agent', input: 'Hi' }, { 'idempotency-key': 'a' });
    const turn = await send();
    await send();

    const usage = await t.usage((used) => used.model_calls === 2);
    const { sum, series } = await read(t.toolbus);
    expect(usage.model_cost_micros).toBeGreaterThan(0);
    expect({
      turns: sum('toolbus_turns_total', { status: 'completed' }),
      timedTurns: sum('toolbus_turn_duration_seconds_count'),
      calls: sum('toolbus_calls_total', { tool: 'refund' }),
      attempts: sum('toolbus_attempt_duration_seconds_count'),
      failedAttempts: sum('toolbus_failed_attempts_total'),
      retries: sum('toolbus_call_retries_total'),
      replies: sum('toolbus_model_calls_total', { model: 'counted', outcome: 'succeeded' }),
      outages: sum('toolbus_model_calls_total', { outcome: 'model_unavailable' }),
      modelRetries: sum('toolbus_model_retries_total'),
      firstTokens: sum('toolbus_model_first_token_seconds_count'),
      input: sum('toolbus_model_tokens_total', { direction: 'input' }),
      output: sum('toolbus_model_tokens_total', { direction: 'output' }),
      cost: sum('toolbus_model_cost_micros_total'),
    }).toEqual({
      ...{ turns: 1, timedTurns: 1, calls: 1, attempts: 2, failedAttempts: 1, retries: 1 },
      ...{ replies: 2, outages: 1, modelRetries: 1, firstTokens: 1 },
      ...{ input: usage.input_tokens, output: usage.output_tokens, cost: usage.model_cost_micros },
    });
    const exemplars = series.filter((line) => line.includes(`# {trace_id="${turn.trace_id}"}`));
    expect(exemplars).toContainEqual(expect.stringMatching(/^toolbus_turn_duration_seconds_bucket/));
  });

  test('a model that is passed over is counted, and so are the requests to its fallback', async () => {
    const t = await stage();
    const spare = await t.using(fakeModel(() => 'Here.'));
    await t.api.put('/v1/models/spare', spare.definition);
    const limited = { error: { status: 429, headers: { 'retry-after': '600' } } };
    await t.agent({}, [limited], { model: 'limited', fallbacks: ['spare'] });
    for (let count = 0; count < 3; count++) await t.turn();

    const { sum } = await read(t.toolbus);
    const counts = ['fallbacks', 'passed_over'].map((name) =>
      sum(`toolbus_model_${name}_total`, { model: 'limited' }),
    );
    expect(counts).toEqual([3, 2]);
  });

  test('the backlog has the calls that are due, and not those that back off or await approval', async () => {
    const t = await stage();
    const held = gate();
    await t.tool('slow', {}, () => held.wait().then(() => ({ body: 'Done' })));
    await t.tool('later', { retry: { backoff_ms: 60_000 } }, busyOnce);
    await t.tool('guarded', { approval: true });
    for (const tool of ['slow', 'slow', 'slow', 'later', 'guarded'])
      await t.api.post('/v1/calls', { tool, arguments: {}, wait: false });
    const calls = { service: 'executor', queue: 'calls' };

    await until('the gauges', async () => {
      const { sum } = await read(t.toolbus);
      const open = (status: string) => sum('toolbus_open_calls', { status });
      const isAged = sum('toolbus_backlog_age_seconds', calls) > 0;
      return (
        isAged && `${[sum('toolbus_backlog', calls), open('running'), open('awaiting_approval')]}` === '2,1,1'
      );
    });
    held.open();
    await until('no backlog', async () => {
      const { sum } = await read(t.toolbus);
      return sum('toolbus_backlog') + sum('toolbus_backlog_age_seconds') === 0;
    });
  });

  test('a refusal is counted under its limit', async () => {
    const t = await stage({ limits: { tool_calls_per_month: 1, requests_per_minute: 3 } });
    await t.tool('once');
    const statuses: number[] = [];
    for (let n = 0; n < 3; n++)
      statuses.push((await t.api.send('POST', '/v1/calls', { tool: 'once', arguments: {} })).status);

    const { sum } = await read(t.toolbus);
    expect(statuses).toEqual([200, 402, 429]);
    expect(sum('toolbus_quota_refusals_total', { limit: 'tool_calls_per_month' })).toBe(1);
    expect(sum('toolbus_quota_refusals_total', { limit: 'requests_per_minute' })).toBe(1);
    expect(sum('toolbus_requests_total', { outcome: 'rate_limited' })).toBe(1);
  });

  test('they are not on the public port, and a port in use names the setting', async () => {
    const { toolbus } = await stage();
    const [address] = metricsAddresses(toolbus);
    expect((await toolbus.operator.send('GET', '/metrics')).status).toBe(404);
    expect((await fetch(`http://${address}/v1/tools`)).status).toBe(404);
    const env = { TOOLBUS_METRICS_PORT: address!.split(':')[1]! };
    await expect(startToolbus({ services: ['synthesizer'], env })).rejects.toThrow(
      'TOOLBUS_METRICS_PORT must be a free port',
    );
  });
});

describe('with room for two names', () => {
  const stage = useToolbus({ env: { TOOLBUS_METRICS_PORT: '0', TOOLBUS_METRICS_NAMES: '2' } });

  test('further tools and models add no series, and are still counted', async () => {
    const t = await stage();
    const use = async (n: number) => {
      await t.tool(`tool_${n}`);
      await t.agent({ tools: [`tool_${n}`] }, [calling(`tool_${n}`), 'Done.'], { model: `a "model"\\ ${n}` });
      await t.turn();
      return read(t.toolbus);
    };
    const named = ({ series }) => series.filter((line: string) => /\b(tool|model)="/.test(line)).length;
    await use(1);
    await use(2);
    const full = await use(3);
    await use(4);
    const last = await use(5);

    expect(named(last)).toBe(named(full));
    expect(last.sum('toolbus_calls_total', { tool: 'tool_2' })).toBe(1);
    expect(last.sum('toolbus_calls_total', { tool: '(other)' })).toBe(3);
    expect(last.sum('toolbus_model_calls_total', { model: String.raw`a \"model\"\\ 1` })).toBe(2);
    expect(last.sum('toolbus_model_calls_total', { model: '(other)' })).toBe(6);
  });
});

describe('with no synthesizer and no billing', () => {
  const services = ['gateway', 'registry', 'orchestrator', 'executor'] as const;
  const stage = useToolbus({ services: [...services], env: { TOOLBUS_METRICS_PORT: '0' } });

  test('the others report their backlogs, and leave out what they cannot read', async () => {
    const t = await stage();
    await t.tool('weather');
    await t.agent({ tools: ['weather'] }, [calling('weather')]);
    await t.turn({ wait: false });
    const queues = [
      { service: 'synthesizer', queue: 'events' },
      { service: 'billing', queue: 'executor_usage' },
      { service: 'billing', queue: 'orchestrator_usage' },
    ];
    await until('the backlogs', async () => {
      const { sum } = await read(t.toolbus);
      return queues.every((q) => sum('toolbus_backlog', q) > 0 && sum('toolbus_backlog_age_seconds', q) > 0);
    });
    expect((await read(t.toolbus)).values('toolbus_dead_letters')).toEqual([0]);

    await t.toolbus.nats.kill();
    const { values, sum } = await read(t.toolbus);
    await t.toolbus.nats.start();
    expect(values('toolbus_backlog', { queue: 'events' })).toEqual([]);
    expect(values('toolbus_dead_letters')).toEqual([]);
    expect(values('toolbus_backlog', { queue: 'executor_usage' })).toEqual([1]);
    expect(values('toolbus_service_ready')).toEqual([0, 0, 0, 0]);
    expect(sum('toolbus_failed_gauge_reads_total', { source: 'bus' })).toBeGreaterThan(0);
  });
});
