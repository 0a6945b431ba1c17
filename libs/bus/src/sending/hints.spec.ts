import { Hints } from './hints';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

test('a busy tenant costs one broadcast an interval, and an outage only delays it', () => {
  const sent: unknown[] = [];
  let reconnected!: () => void;
  const connection = { isConnected: true, onReconnect: (listener: () => void) => (reconnected = listener) };
  const hints = new Hints(connection, { send: (_broadcast, key, payload) => sent.push([key, payload]) });
  for (let count = 0; count < 1000; count++) hints.add('busy', count % 2 ? 'usage' : 'calls');
  hints.add('quiet', 'files');
  jest.runAllTimers();
  expect(sent.splice(0)).toEqual([
    ['busy', { kinds: ['calls', 'usage'] }],
    ['quiet', { kinds: ['files'] }],
  ]);

  connection.isConnected = false;
  hints.add('quiet', 'users');
  jest.runAllTimers();
  expect(sent).toEqual([]);
  connection.isConnected = true;
  reconnected();
  expect(sent).toEqual([['quiet', { kinds: ['users'] }]]);
});
