import { SearchX, TrendingUp } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, ButtonLink, Empty } from '../../kit';
import { RANGES } from './ranges';
import type { View } from './use-view';

const LONGEST = RANGES.at(-1)!;

export function NoWork({ view: { subject, isNarrowed, range, values, setAll } }: { view: View }): ReactNode {
  const actions = (
    <>
      {range !== LONGEST && (
        <Button onClick={() => setAll({ range: LONGEST.value, from: '', to: '' })}>{LONGEST.label}</Button>
      )}
      {!isNarrowed && <ButtonLink to="/playground">Open the playground</ButtonLink>}
    </>
  );
  return (
    <div className="table-frame">
      <Empty
        icon={isNarrowed ? SearchX : TrendingUp}
        title={
          isNarrowed
            ? `No ${subject.noun} in this range matches the filters`
            : `No ${subject.noun}s in this range`
        }
        action={actions}
      >
        Each {subject.noun} is counted here soon after it ends, with its outcome, latency and cost.
        {values.include_tests !== 'true' && " Suites' runs are left out unless you include tests."}
      </Empty>
    </div>
  );
}
