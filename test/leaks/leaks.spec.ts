import { startToolbus } from '#testing';
import { findLeaks } from './find-leaks';

test.each([
  { seed: 1, count: 16, capturesContent: false },
  { seed: 2, count: 6, capturesContent: true },
])(
  'no secret or hidden value reaches a model, a browser, a log or a span: %j',
  async (run) => {
    expect((await findLeaks(startToolbus, run)).slice(0, 1)).toEqual([]);
  },
  300_000,
);
