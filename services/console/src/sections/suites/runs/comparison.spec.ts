import type { CaseOutcome, CaseStatus } from '#contracts';
import { compareCases } from './comparison';

const outcome = (name: string, status: CaseStatus, pass_rate = Number(status === 'passed')): CaseOutcome => ({
  name,
  status,
  pass_rate,
  reasons: [],
  differences: [],
  verdicts: [],
  conversation_id: null,
  trials: [],
});

test('pairs cases by name, and puts what got worse first', () => {
  const before = [
    outcome('steady', 'passed'),
    outcome('old', 'passed'),
    outcome('mended', 'failed'),
    outcome('flakier', 'failed', 0.8),
    outcome('steadier', 'failed', 0.2),
    outcome('harmed', 'passed'),
  ];
  const after = [
    outcome('new', 'failed'),
    outcome('steady', 'passed'),
    outcome('mended', 'passed'),
    outcome('flakier', 'failed', 0.5),
    outcome('steadier', 'failed', 0.5),
    outcome('harmed', 'failed', 0.9),
  ];
  expect(compareCases(before, after).map(({ name, change }) => `${name} ${change}`)).toEqual([
    'harmed broke',
    'flakier worse',
    'mended fixed',
    'steadier better',
    'new added',
    'old removed',
    'steady same',
  ]);
});

test.each<CaseStatus>(['error', 'cancelled', 'running', 'queued'])(
  '%s neither breaks nor fixes a case',
  (status) => {
    const [passed, other] = [[outcome('a', 'passed')], [outcome('a', status)]];
    expect(compareCases(passed, other)[0]?.change).toBe('undecided');
    expect(compareCases(other, passed)[0]?.change).toBe('undecided');
  },
);
