import { Circuits, FAILURES_TO_OPEN } from './circuits';
import { SchedulerWakeup } from './scheduler-wakeup';
import { Slots } from './slots';

const queue = (tenantId: string, tool: string, count = 100) => ({ tenantId, tool, count });
const limits = { toolConcurrency: 4, tenantConcurrency: 6 };
const newSlots = (wakeup = new SchedulerWakeup()) => new Slots(limits as any, new Circuits(), wakeup);

test('tenants take turns, however many tools one has waiting', () => {
  const due = [queue('a', 'x'), queue('a', 'y'), queue('a', 'z'), queue('b', 'x')];
  expect(
    newSlots()
      .share(due, 6)
      .map(({ count }) => count),
  ).toEqual([1, 1, 1, 3]);
});

test('a share stays within what is due and within both limits', () => {
  const due = [queue('a', 'x'), queue('a', 'y'), queue('b', 'x'), queue('c', 'x', 1)];
  expect(
    newSlots()
      .share(due, 100)
      .map(({ count }) => count),
  ).toEqual([3, 3, 4, 1]);
});

test('a freed slot goes to the queue, not to a new call', () => {
  const onWake = jest.fn();
  const slots = newSlots(new SchedulerWakeup().on('wake', onWake));
  const book = queue('a', 'book', 1);
  expect([1, 2, 3, 4, 5].map(() => slots.tryTake(book))).toEqual([true, true, true, true, false]);
  slots.release(book, 2);
  expect(onWake).toHaveBeenCalled();
  expect(slots.tryTake(book)).toBe(false);
  expect(slots.share([book], 100)).toEqual([book]);
  expect(slots.tryTake(book)).toBe(true);
});

test("a tool with nothing running gets a slot past its tenant's limit, up to a ceiling", () => {
  const slots = newSlots();
  slots.share([queue('a', 'x'), queue('a', 'y')], 100);
  expect([slots.tryTake(queue('a', 'z')), slots.tryTake(queue('a', 'z'))]).toEqual([true, false]);
  const many = Array.from({ length: 2000 }, (_, index) => queue('a', `tool${index}`));
  expect(slots.share(many, 5000)).toHaveLength(1023);
});

test('a run of outages opens a circuit, and any other answer closes it', () => {
  const circuits = new Circuits();
  const book = queue('a', 'book');
  const error = { code: 'no_connection', message: '' };
  for (let count = 0; count < FAILURES_TO_OPEN; count++) {
    expect(circuits.isOpen(book)).toBe(false);
    circuits.record(book, { kind: 'not_accepted', error });
  }
  expect([circuits.isOpen(book), circuits.isOpen(queue('b', 'book'))]).toEqual([true, false]);
  circuits.record(book, { kind: 'server_error', error, httpStatus: 500 });
  expect(circuits.isOpen(book)).toBe(false);
});
