import { Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { type Agent, LIMITS, type PageOf, type SuiteRun, type SuiteRunSummary } from '#contracts';
import type { SuiteSummary } from '#contracts';
import { api, path, useAction, useGet } from '../../../api';
import { Button, ErrorNotice, formatCount, Loaded, Progress, RelativeTime, StatusBadge } from '../../../kit';
import { runLink } from '../../suites/links';
import { tallyOf } from '../../suites/runs/run-texts';

const FAILURES_SHOWN = 5;

interface ResultProps {
  suite: SuiteSummary;
  /** The version to publish. */
  agent: Agent;
  onRun: () => void;
}

/** The run that publishing goes by: the last of the suite as it is now, on the agent's own model. */
export function SuiteResult({ suite, agent, onRun }: ResultProps): ReactNode {
  const { version } = agent;
  // Numbers start again after a deletion, so an older run was of another suite or agent.
  const isCurrent = (run: SuiteRunSummary): boolean =>
    [suite, agent].every(({ created_at }) => run.created_at >= created_at);
  const lastIn = (page: PageOf<SuiteRunSummary> | undefined): SuiteRunSummary | undefined =>
    page?.data.find((run) => run.suite_version === suite.version && isCurrent(run) && !run.model);
  const runs = useGet<PageOf<SuiteRunSummary>>('/v1/suite-runs', {
    query: { suite: suite.name, agent: suite.agent, agent_version: version, limit: LIMITS.pageSize },
  });
  const start = useAction(
    () => api.post('/v1/suite-runs', { suite: suite.name, agent_version: version, wait: false }),
    { refresh: ['/v1/suite'], inlineError: true },
  );
  function runSuite(): void {
    onRun();
    start.mutate();
  }
  const last = lastIn(runs.data);
  const isOpen = last?.status === 'running';
  return (
    <Loaded query={runs}>
      {() => (
        <>
          <div className="row between wrap">
            <p className="row wrap" role="status">
              {last ? (
                <>
                  <StatusBadge status={last.status} />
                  <Link to={runLink(last.id)}>{tallyOf(last)}</Link>
                  <span className="muted">
                    <RelativeTime time={last.created_at} />
                  </span>
                </>
              ) : (
                `The suite, as it is now, has not been run on version ${version}.`
              )}
            </p>
            <Button icon={Play} busy={start.isPending || isOpen} onClick={runSuite}>
              Run the suite
            </Button>
          </div>
          {isOpen && <Progress label="Trials" {...last.progress} />}
          {last && !isOpen && last.failed + last.errors > 0 && <Failures id={last.id} />}
          <ErrorNotice error={start.error ?? runs.error} />
        </>
      )}
    </Loaded>
  );
}

function Failures({ id }: { id: string }): ReactNode {
  const run = useGet<SuiteRun>(path`/v1/suite-runs/${id}`).data;
  const failures = run?.cases.filter(({ status }) => status === 'failed' || status === 'error') ?? [];
  return (
    <div className="stack tight">
      {failures.slice(0, FAILURES_SHOWN).map(({ name, reasons }) => (
        <p key={name} className="small wraps">
          <strong>{name}:</strong> {reasons[0]}
        </p>
      ))}
      {failures.length > FAILURES_SHOWN && (
        <p className="muted small">And {formatCount(failures.length - FAILURES_SHOWN)} more.</p>
      )}
    </div>
  );
}
