import { Injectable } from '@nestjs/common';
import { Type } from '@sinclair/typebox';
import type { BreakdownQuery, PageOf, UsageDimension, UsageGroup } from '#contracts';
import { Database, decodeCursor, encodeCursor } from '#database';
import { type DayRange, rangeOf } from './calendar';
import { eachMeasure, exactNumber, type Measure, MEASURES } from './totals';

const DEFAULT_PAGE_SIZE = 50;
const COLUMNS = {
  day: `to_char(day, 'YYYY-MM-DD') COLLATE "C"`,
  agent: 'agent',
  tool: 'tool',
  model: 'model',
};

type GroupRow = Pick<UsageGroup, UsageDimension> & Record<Measure, string>;

/** A tenant's usage, or the part of it that is one user's. */
interface Spender {
  tenant_id: string;
  user?: string;
}

function statementFor(dimensions: UsageDimension[], { user }: Spender): string {
  const position = `ARRAY[${dimensions.map((name) => `coalesce(${COLUMNS[name]}, '')`).join(', ')}]`;
  return `
    SELECT ${dimensions.map((name) => `${COLUMNS[name]} AS ${name}`).join(', ')},
      ${MEASURES.map((measure) => `sum(${measure}) AS ${measure}`).join(', ')}
    FROM ${user === undefined ? 'daily_totals' : 'user_daily_totals'} total
    WHERE tenant_id = $1 AND day BETWEEN $2::date AND $3::date AND ${position} > $4::text[]
      ${user === undefined ? '' : 'AND user_id = $6'}
    GROUP BY ${dimensions.map((name) => `total.${name}`).join(', ')}
    ORDER BY ${position} LIMIT $5`;
}

/** Sums of the ledger by day, agent, tool and model. */
@Injectable()
export class Breakdowns {
  constructor(private readonly database: Database) {}

  async page(tenant_id: string, query: BreakdownQuery): Promise<PageOf<UsageGroup>> {
    const { group_by = 'day', user, cursor, limit = DEFAULT_PAGE_SIZE } = query;
    const dimensions = [...new Set(group_by.split(','))] as UsageDimension[];
    const position = Type.Array(Type.String(), { minItems: dimensions.length, maxItems: dimensions.length });
    const after = cursor === undefined ? [] : decodeCursor(cursor, position);
    const groups = await this.groups(
      { tenant_id, user },
      dimensions,
      rangeOf(query, Date.now()),
      after,
      limit + 1,
    );
    const last = groups.length > limit && groups[limit - 1];
    const next_cursor = last ? encodeCursor(dimensions.map((name) => last[name] ?? '')) : null;
    return { data: groups.slice(0, limit), next_cursor };
  }

  async groups(
    spender: Spender,
    dimensions: UsageDimension[],
    { from, to }: DayRange,
    after: string[],
    take: number,
  ): Promise<UsageGroup[]> {
    const rows = await this.database.query<GroupRow>(statementFor(dimensions, spender), [
      spender.tenant_id,
      from,
      to,
      after,
      take,
      ...(spender.user === undefined ? [] : [spender.user]),
    ]);
    return rows.map((row) => ({ ...row, ...eachMeasure((measure) => exactNumber(row[measure])) }));
  }
}
