import { type Queryable, unnest } from '#database';
import { readEndings } from './ending';
import { periodStartOf } from './periods';
import { labelsOf, type RollupKey, rollupKeysOf } from './rollup-rows';
import { type Sums, sumsOf, Tally } from './tally';

const ROWS_PER_FOLD = 1000;
/** About 2,000 endings. A row can hold many, and each can touch 14 rolled-up rows. */
export const BYTES_PER_FOLD = 256 * 1024;

const TAKE = `
  DELETE FROM insight_endings WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM (
      SELECT ctid, sum(octet_length(endings)) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
      FROM insight_endings LIMIT ${ROWS_PER_FOLD}
    ) first WHERE coalesce(bytes_before, 0) < $1))
  RETURNING tenant_id, endings, octet_length(endings) AS bytes`;

const KEY_COLUMNS = {
  tenant_id: 'uuid',
  interval: 'text',
  breakdown: 'text',
  start: 'float8',
  is_test: 'bool',
  kind: 'text',
  tool: 'text',
  agent: 'text',
  model: 'text',
  status: 'text',
  error_code: 'text',
} as const;
const KEY_NAMES = Object.keys(KEY_COLUMNS) as (keyof RollupKey)[];
const KEY = KEY_NAMES.join(', ');
const GIVEN_KEY = KEY_NAMES.map((name) =>
  name === 'start' ? 'to_timestamp(given.start / 1000)' : `given.${name}`,
).join(', ');

const keys = unnest<RollupKey & { place: number }>('given', { ...KEY_COLUMNS, place: 'int' });
const rows = unnest<RollupKey & { sums: string }>('given', { ...KEY_COLUMNS, sums: 'text' });

// A subquery for each key keeps the planner to the primary key.
const READ = `
  SELECT place, (SELECT sums FROM insight_rollups WHERE (${KEY}) = (${GIVEN_KEY})) AS sums FROM ${keys.sql(1)}`;
const WRITE = `
  INSERT INTO insight_rollups (${KEY}, sums) SELECT ${GIVEN_KEY}, given.sums FROM ${rows.sql(1)}
  ON CONFLICT (${KEY}) DO UPDATE SET sums = excluded.sums`;

interface EndingsRow {
  tenant_id: string;
  endings: string;
  bytes: number;
}

interface Rollup {
  key: RollupKey;
  tally: Tally;
}

/**
 * Moves about `maxBytes` of endings into the rolled-up rows, and gives whether more may be waiting. It needs a
 * transaction, so that a crash counts all of them or none, and nothing else may write those rows meanwhile.
 */
export async function foldEndings(transaction: Queryable, maxBytes: number): Promise<boolean> {
  const taken = await transaction.query<EndingsRow>(TAKE, [maxBytes]);
  const rollups = rollUp(taken);
  const stored = await transaction.query<{ place: number; sums: string | null }>(
    READ,
    keys.parameters(rollups.map(({ key }, place) => ({ place, ...key }))),
  );
  for (const { place, sums } of stored) if (sums) rollups[place]!.tally.add(JSON.parse(sums) as Sums);
  await transaction.query(
    WRITE,
    rows.parameters(rollups.map(({ key, tally }) => ({ sums: JSON.stringify(tally.sums()), ...key }))),
  );
  return taken.length === ROWS_PER_FOLD || taken.reduce((sum, { bytes }) => sum + bytes, 0) >= maxBytes;
}

/** Most endings are like others, so they are summed before each sum is spread over its rows. */
function rollUp(taken: EndingsRow[]): Rollup[] {
  const alike = new Map<string, { keys: RollupKey[]; tally: Tally }>();
  for (const { tenant_id, endings } of taken) {
    for (const ending of readEndings(endings)) {
      const hour = periodStartOf(ending.createdAt, 'hour');
      const id = [tenant_id, hour, ending.kind, ending.isTest, ...Object.values(labelsOf(ending))].join(' ');
      if (!alike.has(id)) alike.set(id, { keys: rollupKeysOf(tenant_id, ending), tally: new Tally() });
      alike.get(id)!.tally.add(sumsOf(ending));
    }
  }
  const rollups = new Map<string, Rollup>();
  for (const group of alike.values()) {
    const sums = group.tally.sums();
    for (const key of group.keys) {
      const id = KEY_NAMES.map((name) => key[name]).join(' ');
      if (!rollups.has(id)) rollups.set(id, { key, tally: new Tally() });
      rollups.get(id)!.tally.add(sums);
    }
  }
  return [...rollups.values()];
}
