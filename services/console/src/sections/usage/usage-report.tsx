import { ChartColumn } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import type { Statement, TenantLimits, UsageGroup } from '#contracts';
import { useAll, useGet } from '../../api';
import { DownloadButton, Empty, Loaded, Meter, Notice, Segmented, SelectField, Stat } from '../../kit';
import { DayCharts } from './day-charts';
import { amountOf, type Measure, MEASURES } from './measures';
import { formatMonth, monthsSince } from './months';
import { Ranking } from './ranking';
import { StatementView } from './statement-view';

const VIEWS = [
  ...MEASURES.map(({ id, label }) => ({ value: id, label })),
  { value: 'statement', label: 'Statement' },
];

interface UsageReportProps {
  /** `/v1` for one's own usage, or a tenant's path for the operator. */
  root: string;
  /** When the tenant was created. */
  since: string;
  limits: TenantLimits;
}

export function UsageReport({ root, since, limits }: UsageReportProps): ReactNode {
  const [search, setSearch] = useSearchParams();
  const choose = (name: string) => (value: string) =>
    setSearch({ ...Object.fromEntries(search), [name]: value }, { replace: true });
  const months = monthsSince(since);
  const month = months.find((one) => one === search.get('month')) ?? months[0]!;
  const view = (VIEWS.find(({ value }) => value === search.get('view')) ?? VIEWS[0]!).value;
  const measure = MEASURES.find(({ id }) => id === view);
  const isOpen = month === months[0];
  const statementPath = `${root}/statements/${month}`;
  const statement = useGet<Statement>(statementPath);
  const days = useAll<UsageGroup>(`${root}/usage/breakdown`, { query: { month, group_by: 'day' } });
  const fileName = `statement-${month}-${statement.data?.tenant_id}`;
  // Today's limits say nothing about an earlier month.
  const applying = isOpen ? limits : undefined;

  function chartsOf({ totals, usage }: Statement, shown: Measure): ReactNode {
    if (amountOf(shown, totals) === 0) {
      return (
        <div className="table-frame">
          <Empty icon={ChartColumn} title={`No ${shown.label.toLowerCase()} in ${formatMonth(month)}`}>
            Live calls and model requests are counted here, at their prices. Mock calls and dry runs are not.
          </Empty>
        </div>
      );
    }
    return (
      <>
        <Loaded query={days}>
          {(groups) => (
            <DayCharts month={month} days={groups} measure={shown} limit={applying?.[shown.limit]} />
          )}
        </Loaded>
        <div className="columns">
          {(['agent', 'tool', 'model'] as const).map((by) => (
            <Ranking key={by} by={by} lines={usage} measure={shown} />
          ))}
        </div>
      </>
    );
  }

  return (
    <>
      <div className="row between wrap">
        <Segmented label="View" value={view} options={VIEWS} onChange={choose('view')} />
        <div className="row">
          {!measure && statement.data && (
            <>
              <DownloadButton label="CSV" path={`${statementPath}/csv`} fileName={`${fileName}.csv`} />
              <DownloadButton label="JSON" path={statementPath} fileName={`${fileName}.json`} />
            </>
          )}
          <SelectField
            label="Month"
            hideLabel
            value={month}
            options={months.map((value) => ({ value, label: `${formatMonth(value)} (UTC)` }))}
            onChange={choose('month')}
          />
        </div>
      </div>
      <Loaded query={statement}>
        {(read) =>
          measure ? (
            <>
              <Allowances totals={read.totals} limits={applying} />
              {chartsOf(read, measure)}
            </>
          ) : (
            <StatementView statement={read} isOpen={isOpen} />
          )
        }
      </Loaded>
    </>
  );
}

function Allowances({ totals, limits }: { totals: Statement['totals']; limits?: TenantLimits }): ReactNode {
  const allowances = MEASURES.map((one) => ({
    ...one,
    used: amountOf(one, totals),
    max: limits?.[one.limit],
  }));
  const spent = allowances.find(({ used, max = Infinity }) => used >= max);
  return (
    <>
      {spent && (
        <Notice tone="danger">
          The limit on {spent.label.toLowerCase()} is used up. New work is refused until next month, or until
          the operator raises it.
        </Notice>
      )}
      <div className="columns">
        {allowances.map(({ label, format, used, max }) => (
          <Stat key={label} label={label} value={format(used)}>
            {limits && <p className="muted small">{max === undefined ? 'No limit' : `of ${format(max)}`}</p>}
            {max !== undefined && <Meter label={label} value={used} max={max} />}
          </Stat>
        ))}
      </div>
    </>
  );
}
