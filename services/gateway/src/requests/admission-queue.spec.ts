import { AdmissionQueue } from './admission-queue';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

function queueOf(slots: number) {
  const queue = new AdmissionQueue({ acceptConcurrency: slots } as any);
  const [admitted, refused, releases] = [[], [], []];
  const ask = (key: string, name = key) =>
    queue.acquire(key).then(
      (release) => (admitted.push(name), releases.push(release)),
      (error) => refused.push(`${name} ${error.code}`),
    );
  return { queue, ask, admitted, refused, releases };
}
const pass = (ms = 0) => jest.advanceTimersByTimeAsync(ms);

test('a slot goes to one waiter, however often it is released', async () => {
  const { ask, admitted, releases } = queueOf(2);
  for (const name of 'abcd') void ask('key', name);
  await pass();
  expect(admitted).toEqual(['a', 'b']);
  releases[0]();
  releases[0]();
  await pass();
  expect(admitted).toEqual(['a', 'b', 'c']);
});

test('keys are served round-robin', async () => {
  const { ask, admitted, releases } = queueOf(1);
  for (const key of ['flood', 'flood', 'flood', 'flood', 'quiet']) void ask(key);
  for (let index = 0; index < 3; index++) await pass().then(() => releases[index]());
  await pass();
  expect(admitted).toEqual(['flood', 'flood', 'quiet', 'flood']);
});

test('a request that hangs gives up its slot', async () => {
  const { ask, admitted } = queueOf(1);
  void ask('stuck');
  void ask('next');
  await pass(1000);
  expect(admitted).toEqual(['stuck', 'next']);
});

test('a queue that lasts too long is refused quickly, and another key still gets in', async () => {
  const { ask, admitted, refused } = queueOf(1);
  for (let ms = 0; ms < 2500; ms += 10) await (void ask('flood'), pass(10));
  void ask('flood', 'late');
  void ask('quiet');
  await pass(50);
  expect(refused).toContain('late unavailable');
  await pass(500);
  expect(admitted.at(-1)).toBe('quiet');
});

test('a key may wait again only after a second without refusals', async () => {
  const { ask, admitted, refused } = queueOf(1);
  for (let count = 0; count < 5; count++) void ask('flood');
  await pass(2100);
  void ask('other');
  void ask('flood', 'soon');
  await pass(50);
  expect(refused).toContain('soon unavailable');
  await pass(1100);
  void ask('flood', 'later');
  await pass(2000);
  expect(admitted).toContain('later');
});

test.each([
  ['it is lifted', (queue) => (queue.setPaused(false), pass())],
  ['a second has passed', () => pass(1000)],
])('a pause lets nothing in until %s, and then fills every slot', async (_, end) => {
  const { queue, ask, admitted } = queueOf(3);
  queue.setPaused(true);
  for (const key of 'aaab') void ask(key);
  await pass();
  expect(admitted).toEqual([]);
  await end(queue);
  expect(admitted).toEqual(['a', 'b', 'a']);
});

test('every slot is free again after a flood', async () => {
  const { ask, admitted, refused } = queueOf(3);
  for (let count = 0; count < 10_050; count++) void ask('flood');
  await pass();
  expect(refused).toHaveLength(47);
  await pass(5000);
  for (const name of 'abcd') void ask(name);
  await pass();
  expect(admitted.slice(-3)).toEqual(['a', 'b', 'c']);
});
