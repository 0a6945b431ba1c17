import { loop, REFUSE, step, useResuming } from './resume-stage';

const stage = useResuming({ replicas: { orchestrator: 2, executor: 2 } });

test('resuming many times at once, while each call is retried by hand, has one effect for each item', async () => {
  const t = await stage();
  const list = Array.from({ length: 24 }, (_, index) => `item ${index}`);
  for (const what of [...list, 'last']) t.faults[what] = REFUSE;
  const nodes = [loop({ on_error: 'continue', concurrency: 2 }), step('last', { needs: ['each'] })];
  const old = await t.run(nodes, { input: { list } });
  t.mend();

  const resume = (key: string) =>
    t.api.post(`/v1/workflow-runs/${old.id}/resume`, { wait: false }, { 'idempotency-key': key });
  const runs = await Promise.all(['a', 'b', 'c', 'd', 'a'].map(resume));
  const retries = await Promise.all(
    old.calls.map(({ id }: any) => t.api.send('POST', `/v1/calls/${id}/retry`, {})),
  );

  expect(new Set(runs.map(({ id }) => id)).size).toBe(1);
  expect(retries.filter(({ status }) => status !== 200 && status !== 409)).toEqual([]);
  const { workflow } = await t.finished(runs[0]);
  expect(workflow.nodes.each.output.map(({ did }: any) => did)).toEqual(list);
  expect(t.sent().slice(old.calls.length).sort()).toEqual([...list, 'last'].sort());
  expect(await t.needingAttention()).toEqual([]);
});
