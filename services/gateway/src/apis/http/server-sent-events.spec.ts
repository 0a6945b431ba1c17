import { ServerSentEvents } from './server-sent-events';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

test('a stream gets a comment every 15 s, except while its reader is behind or once it has ended', () => {
  const raw = { writeHead() {}, flushHeaders() {}, end() {}, write: jest.fn(), writableNeedDrain: false };
  const stream = new ServerSentEvents({ hijack: () => ({ raw }), getHeaders: () => ({}) } as any);
  const writtenAfter = (ms) => (jest.advanceTimersByTime(ms), raw.write.mock.calls.splice(0).flat());

  expect(writtenAfter(14_999)).toEqual([]);
  expect(writtenAfter(15_001)).toEqual([': heartbeat\n\n', ': heartbeat\n\n']);
  raw.writableNeedDrain = true;
  expect(writtenAfter(15_000)).toEqual([]);
  raw.writableNeedDrain = false;
  stream.end();
  expect(writtenAfter(15_000)).toEqual([]);
});
