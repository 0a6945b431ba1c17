import { setImmediate as nextRound } from 'node:timers/promises';
import type { Config } from '#config';
import { type Queryable, type SqlType, unnest } from '#database';
import { writeEndings } from '#insights';
import { stringifyJson } from '#json';
import { endingsOf } from '../insights/endings';
import type { Change } from '../machine/change';
import { handedOffFrom, hasOwnTools } from '../machine/opened-with';
import type { ConversationState } from '../machine/state';
import { waitsForTime, wakeTimeOf } from '../machine/waiting';
import { CHECKPOINT_FORMAT, RECEIPT_FORMAT } from './formats';
import { TURN_FILTER_COLUMNS, turnFiltersOf } from './turn-filters';

export interface Commit {
  change: Change;
  /** One above the revision that the change was made on. */
  revision: number;
  stateText: string;
}

/** A change this large has a statement to itself. */
const HUGE_BYTES = 4 * 1024 * 1024;

type Timing = Pick<Config, 'leaseMs' | 'sweepMs'>;

/** What a commit writes to one table. */
interface TableWrite {
  /** The number of its parameters. */
  width: number;
  /** Empty where the commits have no rows for it. */
  parameters(commits: Commit[], timing: Timing): unknown[];
  sql(firstParameter: number): string;
}

/**
 * `sql` gets the rows as a FROM item named `given`, whose first column is `conversation_id`, and the number of the
 * parameter that holds its second column.
 */
function tableWrite<Row>(
  columns: { [Name in keyof Row]-?: SqlType },
  rowsOf: (commit: Commit, timing: Timing) => Row[],
  sql: (given: string, secondColumn: number) => string,
): TableWrite {
  const given = unnest<object>('given', { conversation_id: 'uuid', ...columns });
  return {
    width: given.width,
    sql: (first) => sql(given.sql(first), first + 1),
    parameters(commits, timing) {
      const rows = commits.flatMap((commit) =>
        rowsOf(commit, timing).map((row) => ({ conversation_id: commit.change.state.id, ...row })),
      );
      return rows.length > 0 ? given.parameters(rows) : [];
    },
  };
}

// Conversations are locked in the order of their ids, which keeps two replicas' batches from deadlocking.
const CONVERSATIONS = tableWrite(
  {
    tenant_id: 'uuid',
    revision: 'int',
    agent: 'text',
    deleted: 'bool',
    sweep_ms: 'int',
    created_at: 'timestamptz',
    updated_at: 'timestamptz',
    state: 'text',
    kind: 'text',
    parent_id: 'uuid',
    user_id: 'text',
    first_agent: 'text',
    has_own_tools: 'bool',
    suite_run_id: 'uuid',
    workflow: 'text',
    wake_at: 'timestamptz',
  },
  ({ change: { state, timestamp }, revision, stateText }, { sweepMs }) => [
    {
      tenant_id: state.context.tenant_id,
      revision,
      agent: state.agent,
      deleted: Boolean(state.deletion),
      sweep_ms: sweepDelayMs(state, sweepMs),
      created_at: state.createdAt,
      updated_at: timestamp,
      state: stateText,
      // No list shows a nested conversation.
      kind: state.parent ? 'nested' : state.kind,
      parent_id: state.parent?.conversationId,
      user_id: state.context.user,
      first_agent: handedOffFrom(state),
      has_own_tools: hasOwnTools(state),
      suite_run_id: state.context.test?.run_id,
      workflow: state.workflow,
      wake_at: wakeTimeOf(state),
    },
  ],
  (given) => `
    INSERT INTO conversations AS old
      (id, tenant_id, revision, agent, deleted, sweep_at, sweep_ms, created_at, updated_at, state, kind, parent_id,
        user_id, first_agent, has_own_tools, suite_run_id, workflow, wake_at)
    SELECT conversation_id, tenant_id, revision, agent, deleted, now() + sweep_ms * interval '1 ms', sweep_ms,
      created_at, updated_at, state, kind, parent_id, user_id, first_agent, has_own_tools, suite_run_id, workflow, wake_at
    FROM ${given}
    WHERE revision = 1 OR (SELECT true FROM conversations unexpired WHERE unexpired.id = given.conversation_id)
    ORDER BY conversation_id
    ON CONFLICT (id) DO UPDATE SET revision = excluded.revision, agent = excluded.agent,
      deleted = excluded.deleted, sweep_ms = excluded.sweep_ms, updated_at = excluded.updated_at,
      state = excluded.state, user_id = excluded.user_id, first_agent = excluded.first_agent,
      has_own_tools = excluded.has_own_tools, wake_at = excluded.wake_at,
      workflow = coalesce(excluded.workflow, old.workflow),
      sweep_at = CASE WHEN excluded.sweep_at IS NOT NULL THEN least(old.sweep_at, excluded.sweep_at) END
    WHERE old.revision = excluded.revision - 1 AND old.tenant_id = excluded.tenant_id
    RETURNING id`,
);

/** Every other write has this condition, so a change made on an old revision writes nothing at all. */
const IS_SAVED = 'given.conversation_id = ANY (ARRAY(TABLE saved))';

const OTHER_TABLES = [
  tableWrite(
    { id: 'int', text: 'text' },
    ({ change }) => change.payloads.newRows().map(({ id, text }) => ({ id, text })),
    (given) => `INSERT INTO payloads (conversation_id, id, payload) SELECT * FROM ${given} WHERE ${IS_SAVED}`,
  ),
  tableWrite(
    { position: 'int', text: 'text' },
    ({ change }) => change.messages.map(({ position, text }) => ({ position, text })),
    (given) => `
      INSERT INTO messages (conversation_id, position, message) SELECT * FROM ${given} WHERE ${IS_SAVED}
      ON CONFLICT (conversation_id, position) DO UPDATE SET message = excluded.message`,
  ),
  tableWrite(
    { turn_id: 'uuid', node: 'int', index: 'int', status: 'text', text: 'text' },
    ({ change }) =>
      change.items.map(({ turnId, position, index, outcome, text }) => ({
        turn_id: turnId,
        node: position,
        index,
        status: outcome.status,
        text,
      })),
    (given) => `
      INSERT INTO loop_items (conversation_id, turn_id, node, index, status, outcome)
      SELECT * FROM ${given} WHERE ${IS_SAVED}`,
  ),
  tableWrite(
    { source_id: 'uuid', count: 'int' },
    ({ change: { copiedHistory: copied } }) =>
      copied ? [{ source_id: copied.conversationId, count: copied.messageCount }] : [],
    (given) => `
      INSERT INTO messages (conversation_id, position, message)
      SELECT given.conversation_id, position, message FROM ${given}
      JOIN messages ON messages.conversation_id = source_id AND position < count WHERE ${IS_SAVED}`,
  ),
  tableWrite(
    { id: 'int', text: 'text' },
    ({ change }) => change.eventRows.map(({ id, text }) => ({ id, text })),
    (given) => `INSERT INTO events (conversation_id, id, event) SELECT * FROM ${given} WHERE ${IS_SAVED}`,
  ),
  tableWrite(
    {
      id: 'uuid',
      tenant_id: 'uuid',
      fingerprint: 'text',
      events_after: 'int',
      finished_event: 'int',
      checkpoint: 'text',
      is_test: 'bool',
      ...TURN_FILTER_COLUMNS,
    },
    ({ change }) =>
      [...change.turns].flatMap(([id, { accepted, finished }]) => {
        if (!accepted) return [];
        const { tenant_id, test } = change.state.context;
        const acceptance = {
          tenant_id,
          is_test: test !== undefined,
          fingerprint: accepted.fingerprint,
          events_after: accepted.eventsAfter,
        };
        const checkpoint = finished && CHECKPOINT_FORMAT.write(finished.checkpoint);
        return [
          { id, ...acceptance, finished_event: finished?.eventId, checkpoint, ...turnFiltersOf(change, id) },
        ];
      }),
    (given) => `
      INSERT INTO turns (conversation_id, id, tenant_id, fingerprint, events_after, finished_event, checkpoint,
        is_test, created_at, status, agent, model, error_code)
      SELECT * FROM ${given} WHERE ${IS_SAVED}`,
  ),
  tableWrite(
    { id: 'uuid', finished_event: 'int', checkpoint: 'text', ...TURN_FILTER_COLUMNS },
    ({ change }) =>
      [...change.turns].flatMap(([id, { accepted, finished }]) => {
        if (accepted) return [];
        const checkpoint = finished && CHECKPOINT_FORMAT.write(finished.checkpoint);
        return [{ id, finished_event: finished?.eventId, checkpoint, ...turnFiltersOf(change, id) }];
      }),
    // Naming the ids a second time leads the planner to the index.
    (given, ids) => `
      UPDATE turns SET finished_event = given.finished_event, checkpoint = given.checkpoint,
        created_at = given.created_at, status = given.status, agent = given.agent, model = given.model,
        error_code = given.error_code
      FROM ${given} WHERE ${IS_SAVED} AND turns.id = ANY ($${ids}) AND turns.id = given.id`,
  ),
  tableWrite(
    { id: 'uuid', tenant_id: 'uuid', receipt: 'text' },
    ({ change: { receipts, state } }) =>
      receipts.map((receipt) => ({
        id: receipt.id,
        tenant_id: state.context.tenant_id,
        receipt: RECEIPT_FORMAT.write(receipt),
      })),
    (given) =>
      `INSERT INTO receipts (conversation_id, id, tenant_id, receipt) SELECT * FROM ${given} WHERE ${IS_SAVED}`,
  ),
  tableWrite(
    { id: 'uuid', tenant_id: 'uuid', stopped: 'bool', lease_ms: 'int' },
    ({ change }, { leaseMs }) =>
      change.state.generations
        .filter(({ id }) => startsOrStops(change, id))
        .map(({ id, stopped = false }) => ({
          id,
          tenant_id: change.state.context.tenant_id,
          stopped,
          lease_ms: leaseMs,
        })),
    (given) => `
      INSERT INTO generations (conversation_id, id, tenant_id, stopped, lease_until)
      SELECT conversation_id, id, tenant_id, stopped, now() + lease_ms * interval '1 ms' FROM ${given} WHERE ${IS_SAVED}
      ON CONFLICT (id) DO UPDATE SET stopped = excluded.stopped`,
  ),
  tableWrite(
    { id: 'uuid' },
    ({ change }) => change.endedGenerations.map((id) => ({ id })),
    (given) => `DELETE FROM generations WHERE id = ANY (ARRAY(SELECT id FROM ${given} WHERE ${IS_SAVED}))`,
  ),
  tableWrite(
    { id: 'uuid', entry: 'text' },
    ({ change }) => change.usage.map((entry) => ({ id: entry.id, entry: stringifyJson(entry) })),
    (given) =>
      `INSERT INTO usage_outbox (id, entry) SELECT id, entry FROM ${given} WHERE ${IS_SAVED} ON CONFLICT DO NOTHING`,
  ),
  tableWrite(
    { tenant_id: 'uuid', endings: 'text' },
    ({ change }) => {
      const endings = endingsOf(change);
      const { tenant_id } = change.state.context;
      return endings.length > 0 ? [{ tenant_id, endings: writeEndings(endings) }] : [];
    },
    (given) =>
      `INSERT INTO insight_endings (tenant_id, endings) SELECT tenant_id, endings FROM ${given} WHERE ${IS_SAVED}`,
  ),
];

/** Writes the changes of many conversations in one statement, and says of each whether it was written. */
export async function commitChanges(
  database: Queryable,
  commits: Commit[],
  timing: Timing,
): Promise<boolean[]> {
  // The machine, the parameters and the driver each copy the rows, which must not add up to one stall.
  const isHuge = commits.length === 1 && (commits[0] as Commit).change.bytes > HUGE_BYTES;
  if (isHuge) await nextRound();
  const parameters = CONVERSATIONS.parameters(commits, timing);
  const tables = OTHER_TABLES.filter((table) => {
    const own = table.parameters(commits, timing);
    parameters.push(...own);
    return own.length > 0;
  });
  if (isHuge) await nextRound();
  const saved = await database.query<{ id: string }>(statementFor(tables), parameters);
  const savedIds = new Set(saved.map(({ id }) => id));
  return commits.map(({ change }) => savedIds.has(change.state.id));
}

const statements = new Map<string, string>();

/** Names only the tables that get rows, as PostgreSQL opens every table and index of a statement each time. */
function statementFor(tables: TableWrite[]): string {
  const key = tables.map((table) => OTHER_TABLES.indexOf(table)).join();
  let sql = statements.get(key);
  if (sql) return sql;
  sql = `WITH saved AS (${CONVERSATIONS.sql(1)})`;
  let nextParameter = CONVERSATIONS.width + 1;
  for (const [index, table] of tables.entries()) {
    sql += `, write_${index} AS (${table.sql(nextParameter)})`;
    nextParameter += table.width;
  }
  statements.set(key, (sql += ' TABLE saved'));
  return sql;
}

function startsOrStops({ effects }: Change, generationId: string): boolean {
  return effects.some(
    (effect) =>
      (effect.type === 'start_generation' && effect.generation.id === generationId) ||
      (effect.type === 'stop_generation' && effect.id === generationId),
  );
}

/** People take long to decide or to connect, and there can be very many calls that wait for them. */
const WAITING_SWEEP_FACTOR = 10;
/** A call whose workflow waits for a time ends sooner only if that is cancelled or times out. */
const IDLE_SWEEP_MS = 3_600_000;

function sweepDelayMs({ calls, deletion }: ConversationState, sweepMs: number): number | null {
  if (deletion === 'erasing') return sweepMs;
  if (calls.length === 0) return null;
  if (calls.every(waitsForTime)) return IDLE_SWEEP_MS;
  return calls.every((call) => (call.wait && !call.withdrawn) || waitsForTime(call))
    ? sweepMs * WAITING_SWEEP_FACTOR
    : sweepMs;
}
