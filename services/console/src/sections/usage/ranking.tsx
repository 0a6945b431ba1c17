import type { ReactNode } from 'react';
import type { Statement } from '#contracts';
import { Card, RankedList } from '../../kit';
import { amountOf, type Measure } from './measures';

const WITHOUT_NAME = { agent: 'No agent', tool: 'Model requests', model: 'Tool calls' };

interface RankingProps {
  by: keyof typeof WITHOUT_NAME;
  lines: Statement['usage'];
  measure: Measure;
}

export function Ranking({ by, lines, measure }: RankingProps): ReactNode {
  const sums = new Map<string | null, number>();
  for (const line of lines) sums.set(line[by], (sums.get(line[by]) ?? 0) + amountOf(measure, line));
  const ranked = [...sums].filter(([, amount]) => amount > 0).sort(([, a], [, b]) => b - a);
  // Such as tokens by tool: no line has both.
  if (by !== 'agent' && ranked.every(([name]) => name === null)) return null;
  const rows = ranked.map(([name, amount]) => ({
    key: name ?? '',
    amount,
    label: (
      <span className={name === null ? 'muted' : 'truncate'} title={name ?? undefined}>
        {name ?? WITHOUT_NAME[by]}
      </span>
    ),
    figure: measure.format(amount),
  }));
  return (
    <Card title={`By ${by}`}>
      <RankedList rows={rows} />
    </Card>
  );
}
