import { Type } from '@sinclair/typebox';
import { Count, type InsightGroup, type InsightPeriod, type Insights } from '#contracts';
import type { InsightFigures, InsightOrder, InsightSelection, InsightsQuery, WorkSummary } from '#contracts';
import { decodeCursor, encodeCursor } from '#database';
import { startsOf, Tally } from '#insights';
import { type JsonNumber, parseStoredJson, stringifyJson } from '#json';
import { DEFAULT_PAGE_SIZE } from '../storage/paging';

export interface Summaries {
  calls: WorkSummary;
  /** These two are absent where the query is about a tool. */
  turns?: WorkSummary;
  model_calls?: WorkSummary;
}

type Figures = Omit<InsightPeriod, 'start'>;
type Paging = Pick<InsightsQuery, 'limit' | 'cursor' | 'sort' | 'sort_of'>;
/** The figure by which a group is sorted, and its name. */
type Position = [number, string];

const Cursor = Type.Tuple([Count, Type.String()]);
const NO_WORK = new Tally().figures();

const RANKS: Record<InsightOrder, (figures: InsightFigures) => number> = {
  count: ({ count }) => count,
  failures: ({ outcomes: { failed = 0, unknown = 0 } }) => failed + unknown,
  latency: ({ latency_ms }) => latency_ms?.p95 ?? 0,
  cost: ({ cost_micros }) => Number(stringifyJson(cost_micros)),
};

/** Puts the figures of calls, turns and requests to models side by side. */
export function insightsView(selection: InsightSelection, summaries: Summaries, paging: Paging): Insights {
  const { periods, group_by } = selection;
  const { calls } = summaries;
  return {
    from: new Date(periods.from).toISOString(),
    to: new Date(periods.to).toISOString(),
    interval: periods.interval,
    totals: {
      ...figuresOf(summaries, ({ totals }) => totals.figures),
      refused_parameters: calls.totals.refused_parameters,
    },
    series: startsOf(periods).map((start, index) => ({
      start: new Date(start).toISOString(),
      ...figuresOf(summaries, ({ series }) => series[index]),
    })),
    ...pageOfGroups(group_by === 'tool' ? { calls } : summaries, group_by, paging),
  };
}

function pageOfGroups(
  summaries: Summaries,
  dimension: InsightSelection['group_by'],
  { limit = DEFAULT_PAGE_SIZE, cursor, ...order }: Paging,
): Pick<Insights, 'data' | 'next_cursor'> {
  const after = cursor === undefined ? undefined : decodeCursor(cursor, Cursor);
  const positions = [...ranksOf(summaries, order)]
    .map(([name, rank]): Position => [rank, name])
    .filter((position) => !after || highestFirst(after, position) < 0)
    .sort(highestFirst);
  const data = positions.slice(0, limit).map(([, name]): InsightGroup => {
    const groupIn = ({ groups }: WorkSummary) => groups.find((group) => group.name === name);
    return {
      [dimension]: name || null,
      ...figuresOf(summaries, (summary) => groupIn(summary)?.figures),
      refused_parameters: groupIn(summaries.calls)?.refused_parameters ?? [],
    };
  });
  return { data, next_cursor: positions.length > limit ? encodeCursor(positions[limit - 1]!) : null };
}

function ranksOf(summaries: Summaries, { sort = 'count', sort_of }: Paging): Map<string, number> {
  const ranks = new Map<string, number>();
  for (const kind of sort_of ? [sort_of] : (['calls', 'turns', 'model_calls'] as const)) {
    for (const { name, figures } of summaries[kind]?.groups ?? []) {
      // What turns cost is part of what the requests to models do.
      const own = sort === 'cost' && kind === 'turns' && !sort_of ? 0 : RANKS[sort](figures);
      const others = ranks.get(name) ?? 0;
      ranks.set(
        name,
        sort === 'latency' ? Math.max(own, others) : Math.min(own + others, Number.MAX_SAFE_INTEGER),
      );
    }
  }
  return ranks;
}

function highestFirst([rankOfA, a]: Position, [rankOfB, b]: Position): number {
  return rankOfB - rankOfA || Number(a > b) - Number(a < b);
}

function figuresOf(
  summaries: Summaries,
  pick: (summary: WorkSummary) => InsightFigures | undefined,
): Figures {
  const calls = pick(summaries.calls) ?? NO_WORK;
  const turns = summaries.turns && (pick(summaries.turns) ?? NO_WORK);
  const model_calls = summaries.model_calls && (pick(summaries.model_calls) ?? NO_WORK);
  // What turns cost is part of what the requests to models do.
  const cost =
    BigInt(stringifyJson(calls.cost_micros)) + BigInt(stringifyJson(model_calls?.cost_micros ?? 0));
  return { calls, turns, model_calls, cost_micros: parseStoredJson<JsonNumber>(String(cost)) };
}
