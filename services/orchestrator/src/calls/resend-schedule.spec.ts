import { ResendSchedule } from './resend-schedule';

test('a small call is asked for at every sweep, and large ones ever more seldom', () => {
  const schedule = new ResendSchedule();
  const missing = [
    { id: 'small', bytes: 0 },
    { id: 'a', bytes: 2_000_000 },
    { id: 'b', bytes: 2_000_000 },
  ];
  const seconds = Array.from({ length: 30 }, (_, second) => second);
  const sweeps = seconds.map((second) => schedule.due(missing, second * 1000).map(({ id }) => id));

  expect(seconds.filter((second) => sweeps[second].includes('small'))).toEqual(seconds);
  expect(seconds.filter((second) => sweeps[second].includes('a'))).toEqual([4, 12, 28]);
});
