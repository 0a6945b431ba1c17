import { CircleStop, GitCompareArrows, RotateCw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useParams } from 'react-router';
import type { CaseOutcome, PageOf, SuiteRun, SuiteRunSummary } from '#contracts';
import { api, path, useAction, useGet } from '../../../api';
import { pageOf, sectionOf } from '../../../definitions/kinds';
import { Button, ButtonLink, Card, ErrorNotice, formatCount, Loaded, Page } from '../../../kit';
import { Progress, Stat, StatusBadge } from '../../../kit';
import { shortId } from '../../activity/calls/summaries';
import { caseLink, comparisonLink } from '../links';
import styles from '../suites.module.css';
import { CaseFindings } from './case-findings';
import { OutcomeList } from './outcome-list';
import { RunDialog, useCanRunSuites } from './run-dialog';
import { RunFacts } from './run-facts';
import { passRateOf, tallyOf } from './run-texts';

export function RunPage(): ReactNode {
  const id = useParams().id!;
  const query = useGet<SuiteRun>(path`/v1/suite-runs/${id}`);
  const run = query.data;
  const parent = run?.suite_version
    ? { to: `${pageOf('suite', run.suite)}?tab=runs`, label: 'Runs' }
    : sectionOf('suite');
  return (
    <Page
      title={`Run ${shortId(id)}`}
      parent={parent}
      badge={run && <StatusBadge status={run.status} />}
      actions={run && <RunActions key={id} run={run} />}
    >
      {run && <ErrorNotice error={query.error} />}
      <Loaded query={query} readOnly>
        {(read) => <RunReport key={id} run={read} />}
      </Loaded>
    </Page>
  );
}

function RunActions({ run }: { run: SuiteRun }): ReactNode {
  const [isRepeating, setRepeating] = useState(false);
  const canRun = useCanRunSuites();
  const isOpen = run.status === 'running';
  const others =
    useGet<PageOf<SuiteRunSummary>>('/v1/suite-runs', { query: { suite: run.suite } }).data?.data ?? [];
  const earlier = others.find(({ created_at }) => created_at < run.created_at);
  const cancel = useAction(() => api.post(path`/v1/suite-runs/${run.id}/cancel`), {
    refresh: ['/v1/suite-runs'],
  });
  return (
    <>
      {earlier && (
        <ButtonLink icon={GitCompareArrows} to={comparisonLink(earlier.id, run.id)}>
          Compare
        </ButtonLink>
      )}
      {canRun && isOpen && (
        <Button icon={CircleStop} busy={cancel.isPending} onClick={() => cancel.mutate()}>
          Cancel run
        </Button>
      )}
      {canRun && !isOpen && run.suite_version && (
        <Button icon={RotateCw} onClick={() => setRepeating(true)}>
          Run again
        </Button>
      )}
      {isRepeating && (
        <RunDialog suite={run.suite} agent={run.agent} like={run} onClose={() => setRepeating(false)} />
      )}
    </>
  );
}

/** Failures come first, then errors. */
function rankOf({ status }: CaseOutcome): number {
  return status === 'failed' ? 0 : status === 'error' ? 1 : 2;
}

function RunReport({ run }: { run: SuiteRun }): ReactNode {
  const summaryOf = (outcome: CaseOutcome): ReactNode => (
    <>
      {run.suite_version && (
        <Link className="small" to={caseLink(run.suite, outcome.name)}>
          Open the case
        </Link>
      )}
      {run.repeats > 1 && passRateOf(outcome) && (
        <span className="muted small">Pass rate {passRateOf(outcome)}</span>
      )}
      <StatusBadge status={outcome.status} />
    </>
  );
  return (
    <div className={styles.report}>
      <div className="stack">
        {run.status === 'running' && (
          <div className="stack tight">
            <p role="status">{tallyOf(run)} done</p>
            <Progress label="Trials" {...run.progress} />
          </div>
        )}
        <div className={styles.counts}>
          <Stat label="Passed" value={formatCount(run.passed)} />
          <Stat label="Failed" value={formatCount(run.failed)} />
          <Stat label="Errors" value={formatCount(run.errors)}>
            {run.errors > 0 && <p className="muted small">These could not be judged.</p>}
          </Stat>
        </div>
        {run.cases.length > 0 && (
          <OutcomeList
            label="Cases"
            items={run.cases.toSorted((one, other) => rankOf(one) - rankOf(other))}
            summaryOf={summaryOf}
          >
            {(outcome) => <CaseFindings outcome={outcome} />}
          </OutcomeList>
        )}
      </div>
      <Card title="Details">
        <RunFacts run={run} />
      </Card>
    </div>
  );
}
