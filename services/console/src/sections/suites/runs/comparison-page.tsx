import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import { type CaseOutcome, LIMITS, type PageOf, type SuiteRun, type SuiteRunSummary } from '#contracts';
import { api, path, useGet } from '../../../api';
import { Differences } from '../../../definitions/differences';
import { bodyOf, sectionOf } from '../../../definitions/kinds';
import { useAgentVersion } from '../../../definitions/library';
import { Badge, Card, ErrorNotice, Loaded, Page, SelectField, StatusBadge, type Tone } from '../../../kit';
import { shortId } from '../../activity/calls/summaries';
import { comparisonLink, runLink } from '../links';
import styles from '../suites.module.css';
import { CaseFindings } from './case-findings';
import { type Change, compareCases } from './comparison';
import { OutcomeList } from './outcome-list';
import { RunFacts } from './run-facts';
import { passRateOf, subjectOf, tallyOf } from './run-texts';

const LOOKS: Record<Change, [label: string, tone: Tone]> = {
  broke: ['Now fails', 'danger'],
  worse: ['Passes less often', 'danger'],
  fixed: ['Now passes', 'success'],
  better: ['Passes more often', 'success'],
  undecided: ['Cannot be compared', 'warning'],
  added: ['Only after', 'neutral'],
  removed: ['Only before', 'neutral'],
  same: ['No change', 'neutral'],
};

export function ComparisonPage(): ReactNode {
  const { before = '', after = '' } = useParams();
  const runs = useQuery({
    queryKey: ['/v1/suite-runs', 'pair', before, after],
    queryFn: ({ signal }) => {
      const read = (id: string): Promise<SuiteRun> => api.get(path`/v1/suite-runs/${id}`, { signal });
      return Promise.all([read(before), read(after)]);
    },
  });
  return (
    <Page title="Two runs compared" parent={sectionOf('suite')}>
      {runs.data && <ErrorNotice error={runs.error} />}
      <Loaded query={runs}>{(pair) => <Comparison before={pair[0]} after={pair[1]} />}</Loaded>
    </Page>
  );
}

function Comparison({ before, after }: Record<'before' | 'after', SuiteRun>): ReactNode {
  const navigate = useNavigate();
  const query = { suite: after.suite, limit: LIMITS.pageSize };
  const choices = useGet<PageOf<SuiteRunSummary>>('/v1/suite-runs', { query }).data?.data ?? [];
  const compare = (one: string, other: string): void =>
    void navigate(comparisonLink(one, other), { replace: true });
  return (
    <>
      <div className={styles.sides}>
        <RunChoice label="Before" run={before} choices={choices} onChoose={(id) => compare(id, after.id)} />
        <RunChoice label="After" run={after} choices={choices} onChoose={(id) => compare(before.id, id)} />
      </div>
      {before.agent === after.agent && before.agent_version !== after.agent_version && (
        <AgentChanges before={before} after={after} />
      )}
      <OutcomeList
        label="Cases"
        items={compareCases(before.cases, after.cases)}
        summaryOf={({ change }) => <Badge tone={LOOKS[change][1]}>{LOOKS[change][0]}</Badge>}
      >
        {(compared) => (
          <div className={styles.sides}>
            <Outcome label="Before" outcome={compared.before} />
            <Outcome label="After" outcome={compared.after} />
          </div>
        )}
      </OutcomeList>
    </>
  );
}

interface ChoiceProps {
  label: string;
  run: SuiteRun;
  choices: readonly SuiteRunSummary[];
  onChoose: (id: string) => void;
}

function RunChoice({ label, run, choices, onChoose }: ChoiceProps): ReactNode {
  const listed = choices.some(({ id }) => id === run.id) ? choices : [...choices, run];
  const options = listed
    .map((one) => (one.id === run.id ? run : one))
    .map((one) => ({ value: one.id, label: [shortId(one.id), subjectOf(one), tallyOf(one)].join(' · ') }));
  const status = (
    <>
      <Link className="small" to={runLink(run.id)}>
        Open the run
      </Link>
      <StatusBadge status={run.status} />
    </>
  );
  return (
    <Card title={label} actions={status}>
      <SelectField
        label={`Run ${label.toLowerCase()}`}
        hideLabel
        value={run.id}
        options={options}
        onChange={onChoose}
      />
      <RunFacts run={run} />
    </Card>
  );
}

function AgentChanges({ before, after }: Record<'before' | 'after', SuiteRun>): ReactNode {
  const earlier = useAgentVersion(before.agent, before.agent_version).data;
  const later = useAgentVersion(after.agent, after.agent_version).data;
  // Numbers start again after a deletion, so a version that is newer than its run is not the one that ran.
  if (!earlier || !later || earlier.created_at > before.created_at || later.created_at > after.created_at)
    return null;
  return (
    <Card title={`From version ${earlier.version} to ${later.version} of ${later.name}`}>
      <Differences before={bodyOf(earlier)} after={bodyOf(later)} />
    </Card>
  );
}

function Outcome({ label, outcome }: { label: string; outcome: CaseOutcome | undefined }): ReactNode {
  const rate = outcome && outcome.trials.length > 1 && passRateOf(outcome);
  return (
    <div className="stack tight" role="group" aria-label={label}>
      <p className="row muted small">
        {label}
        {outcome ? <StatusBadge status={outcome.status} /> : ': not in this run'}
        {rate && `Pass rate ${rate}`}
      </p>
      {outcome && <CaseFindings outcome={outcome} />}
    </div>
  );
}
