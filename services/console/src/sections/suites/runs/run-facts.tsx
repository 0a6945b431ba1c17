import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { SuiteRunSummary } from '#contracts';
import { pageOf } from '../../../definitions/kinds';
import { Facts, formatCount, formatMoney, RelativeTime } from '../../../kit';
import { durationOf } from '../../activity/calls/summaries';

export function RunFacts({ run }: { run: SuiteRunSummary }): ReactNode {
  const { suite, suite_version, agent, usage } = run;
  const facts = {
    Suite: suite_version ? (
      <>
        <Link to={pageOf('suite', suite)}>{suite}</Link>, version {suite_version}
      </>
    ) : (
      `${suite}, sent with the request`
    ),
    Agent: (
      <>
        <Link to={pageOf('agent', agent)}>{agent}</Link>, version {run.agent_version}
      </>
    ),
    Model: run.model,
    Repeats: run.repeats > 1 ? run.repeats : undefined,
    Started: <RelativeTime time={run.created_at} />,
    Duration: durationOf(run.created_at, run.finished_at),
    Usage: `${formatCount(usage.input_tokens + usage.output_tokens)} tokens, cost ${formatMoney(usage.model_cost_micros)}`,
  };
  return <Facts facts={facts} />;
}
