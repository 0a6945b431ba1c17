import { asking, object, obedient, string, useSuites } from './stage';

const stage = useSuites();

const refundCase = (name: string, order: string) => ({
  name,
  turns: [
    { input: 'Hello', expect: { calls: [], output_contains: 'Hello' } },
    {
      input: asking(['refund', { order: 'A1' }]),
      expect: { calls: [{ tool: 'refund', arguments: { order } }], output_contains: 'R-7' },
    },
  ],
  results: [{ tool: 'refund', output: { receipt: 'R-7' } }],
});

test('a run gives each case its outcome, and sends nothing', async () => {
  const { api, tool, agent, suite, run } = await stage();
  const endpoint = await tool('refund', { parameters: object({ order: string }) });
  await agent({ tools: ['refund'] }, obedient);
  await suite([refundCase('right', 'A1'), refundCase('wrong', 'B2')]);

  const result = await run();

  expect(result).toMatchObject({
    status: 'failed',
    suite: 'suite',
    suite_version: 1,
    agent: 'agent',
    agent_version: 1,
    passed: 1,
    failed: 1,
    errors: 0,
    progress: { done: 2, total: 2 },
    usage: { model_calls: 6, input_tokens: 60, output_tokens: 30 },
  });
  expect(result.cases).toMatchObject([
    { name: 'right', status: 'passed', pass_rate: 1, reasons: [], differences: [] },
    {
      name: 'wrong',
      status: 'failed',
      pass_rate: 0,
      reasons: ['Turn 2: Expected a call to refund with order "B2", but it had order "A1".'],
      differences: [
        {
          turn: 2,
          check: 'calls',
          step: 1,
          expected: { tool: 'refund', arguments: { order: 'B2' } },
          actual: { tool: 'refund', arguments: { order: 'A1' } },
        },
      ],
    },
  ]);
  expect(endpoint.requests).toEqual([]);
  expect(await api.get(`/v1/suite-runs/${result.id}`)).toEqual(result);
  const conversation = await api.get(`/v1/conversations/${result.cases[0].conversation_id}`);
  expect(conversation.suite_run_id).toBe(result.id);
});
