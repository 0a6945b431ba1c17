import { MemoryBudgets } from '../memory/memory-budgets';
import { Wait } from '../waiting/wait';
import { EventStreams, LIVE_BACKLOG_CHARS } from './event-streams';

function setUp() {
  const feeds = new Map();
  const listen = jest.fn((_feed, id, listener) => (feeds.set(id, listener), () => feeds.delete(id)));
  const request = jest.fn(async () => ({ events: [], more: false }));
  const waits = [];
  const begin = () => waits[waits.push(new Wait()) - 1];
  const dependencies = [
    { watch: () => () => undefined },
    new MemoryBudgets(),
    { listen },
    { sweepMs: 1e6 },
    { request },
    { begin },
  ];
  const streams: EventStreams = Reflect.construct(EventStreams, dependencies);
  const follow = (conversation_id, tenant_id = 't'): Promise<any> =>
    streams.followConversation({ tenant_id, conversation_id }, 0, {} as any);
  return { feeds, listen, request, waits, follow };
}

test("a conversation's readers share one subscription and one read, but not with another tenant", async () => {
  const { feeds, listen, request, waits, follow } = setUp();
  await Promise.all([follow('c'), follow('c'), follow('c')]);
  expect([listen.mock.calls.length, request.mock.calls.length]).toEqual([1, 1]);
  await follow('c', 'other');
  expect([listen.mock.calls.length, request.mock.calls.length]).toEqual([2, 2]);
  for (const wait of waits) wait.end();
  expect(feeds.size).toBe(0);
});

test('the deltas that wait in many conversations are bounded together, and a small backlog is kept', async () => {
  const { feeds, follow } = setUp();
  const sizes = [100, ...Array(100).fill(900_000)];
  const readers = await Promise.all(sizes.map((_, index) => follow(index)));
  for (const [index, size] of sizes.entries()) {
    feeds.get(index)({
      events: [{ name: 'text.delta', turn_id: 't', after: 0, data: { text: 'x'.repeat(size) } }],
    });
  }
  const held = readers.reduce((sum, { sequencer }) => sum + sequencer.liveChars, 0);
  expect(held).toBeLessThan(LIVE_BACKLOG_CHARS * 1.2);
  const names = readers.map(({ sequencer }) => sequencer.next().name);
  expect([names[0], new Set(names)]).toEqual(['text.delta', new Set(['text.delta', 'text.reset'])]);
});
