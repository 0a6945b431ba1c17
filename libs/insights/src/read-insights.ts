import { setImmediate as nextRound } from 'node:timers/promises';
import { type InsightSelection, LIMITS, ToolbusError, type WorkSummary } from '#contracts';
import { Conditions, type Queryable } from '#database';
import { type Ending, readEndings, type WorkKind } from './ending';
import { periodStartOf, startsOf } from './periods';
import { breakdownFor, type Labels, labelsOf } from './rollup-rows';
import { type Sums, sumsOf, Tally } from './tally';

/** More are waiting only while folding has fallen behind, and the figures then lag too. */
const MAX_UNFOLDED_ROWS = 20_000;
const ROWS_PER_ROUND = 2000;

type Row = { kind: WorkKind; start: number; name: string; text: string } | { kind: null; text: string };

/** Sums up the selected work of some kinds, whether or not it has been folded yet. */
export async function readInsights<Kind extends WorkKind>(
  database: Queryable,
  selection: InsightSelection,
  kinds: Kind[],
): Promise<Record<Kind, WorkSummary>> {
  const { periods, group_by } = selection;
  const summaries = new Map<WorkKind, Summary>(kinds.map((kind) => [kind, new Summary(startsOf(periods))]));
  for (const [index, row] of (await readRows(database, selection)).entries()) {
    if (index % ROWS_PER_ROUND === ROWS_PER_ROUND - 1) await nextRound();
    if (row.kind) {
      summaries.get(row.kind)?.add(row.start, row.name, JSON.parse(row.text) as Sums);
      continue;
    }
    for (const ending of readEndings(row.text).filter((each) => isSelected(each, selection))) {
      const start = periodStartOf(ending.createdAt, periods.interval);
      summaries.get(ending.kind)?.add(start, labelsOf(ending)[group_by], sumsOf(ending));
    }
  }
  const views = [...summaries].map(([kind, summary]) => [kind, summary.view()]);
  return Object.fromEntries(views) as Record<Kind, WorkSummary>;
}

/** One statement reads both tables, so a fold that commits meanwhile neither hides an ending nor doubles it. */
async function readRows(database: Queryable, selection: InsightSelection): Promise<Row[]> {
  const { tenant_id, periods, group_by, labels, include_tests } = selection;
  const { tool, agent, model, status, error_code } = labels;
  const filtered = Object.entries(labels).flatMap(([name, value]) => (value === undefined ? [] : name));
  const where = new Conditions();
  where.equal({ tenant_id, interval: periods.interval, breakdown: breakdownFor([group_by, ...filtered]) });
  where.equal({ tool, agent, model, status, error_code });
  where.within('start', { from: new Date(periods.from), to: new Date(periods.to) });
  if (!include_tests) where.add('NOT is_test');
  const rows = await database.query<Row>(
    `(SELECT kind, date_part('epoch', start) * 1000 AS start, ${group_by} AS name, sums AS text
      FROM insight_rollups WHERE ${where.sql} LIMIT ${LIMITS.insightRows + 1})
     UNION ALL
     (SELECT NULL, NULL, NULL, endings FROM insight_endings WHERE tenant_id = $1 LIMIT ${MAX_UNFOLDED_ROWS})`,
    where.values,
  );
  if (rows.filter(({ kind }) => kind).length <= LIMITS.insightRows) return rows;
  throw new ToolbusError(
    'too_large',
    `These insights would take over ${LIMITS.insightRows} rolled-up rows. Ask for a shorter range, or for one tool or agent.`,
  );
}

function isSelected(ending: Ending, { periods, labels, include_tests }: InsightSelection): boolean {
  if (ending.createdAt < periods.from || ending.createdAt >= periods.to) return false;
  const own = Object.entries(labelsOf(ending)) as [keyof Labels, string][];
  return (include_tests || !ending.isTest) && own.every(([name, value]) => (labels[name] ?? value) === value);
}

/** One kind of work: in all, by period and by group. */
class Summary {
  private readonly totals = new Tally();
  private readonly periods: Map<number, Tally>;
  private readonly groups = new Map<string, Tally>();

  constructor(starts: number[]) {
    this.periods = new Map(starts.map((start) => [start, new Tally()]));
  }

  add(start: number, name: string, sums: Sums): void {
    if (!this.groups.has(name)) this.groups.set(name, new Tally());
    for (const tally of [this.totals, this.periods.get(start), this.groups.get(name)]) tally!.add(sums);
  }

  view(): WorkSummary {
    const groupOf = (tally: Tally): WorkSummary['totals'] => ({
      figures: tally.figures(),
      refused_parameters: tally.refusedParameters(),
    });
    return {
      totals: groupOf(this.totals),
      series: [...this.periods.values()].map((tally) => tally.figures()),
      groups: [...this.groups].map(([name, tally]) => ({ name, ...groupOf(tally) })),
    };
  }
}
