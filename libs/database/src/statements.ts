import { type Client, DatabaseError, type QueryResult } from 'pg';
import { ToolbusError } from '#contracts';

/** Bounds what each connection holds, should a caller ever build its text from data. */
const MAX_PREPARED = 1000;
const names = new Map<string, string>();

function nameOf(sql: string): string | undefined {
  if (!names.has(sql) && names.size < MAX_PREPARED) names.set(sql, `toolbus_${names.size}`);
  return names.get(sql);
}

const FIRST_REPLAN = 32;
const REPLAN_INTERVAL = 1024;
const executions = new WeakMap<Client, number>();

/**
 * A plan made while a table was small scans all of it, and PostgreSQL keeps that plan until the next ANALYZE,
 * however much the table grows. So a connection plans again whenever its work has doubled, then at an interval.
 */
function isTimeToReplan(client: Client): boolean {
  const count = (executions.get(client) ?? 0) + 1;
  executions.set(client, count);
  return count % REPLAN_INTERVAL === 0 || (count >= FIRST_REPLAN && Number.isInteger(Math.log2(count)));
}

/** Gives the error that callers should see, and keeps a broken connection from being used again. */
export function handleQueryError(client: Client, error: unknown): unknown {
  const fault = classifyError(error);
  if (fault === 'statement') return error;
  if (fault === 'connection') void client.end();
  return outageError(error);
}

/** Prepares a statement that has parameters once per connection. Text without any may hold several statements. */
export async function runStatement<Row>(
  client: Client,
  sql: string,
  params: readonly unknown[],
): Promise<Row[]> {
  try {
    // Only ahead of a prepared statement: nothing may come before a SET TRANSACTION.
    if (params.length > 0 && isTimeToReplan(client)) await client.query('DISCARD PLANS');
    const result: QueryResult | QueryResult[] = await client.query(
      params.length > 0 ? { name: nameOf(sql), text: sql, values: params as unknown[] } : { text: sql },
    );
    return (Array.isArray(result) ? result.at(-1) : result).rows as Row[];
  } catch (error) {
    throw handleQueryError(client, error);
  }
}

/** Rolled back by a deadlock, a serialisation failure or a time limit. The connection is still good. */
const TRANSIENT = /^(40|55P03|57014)/;
/** Connection faults, exhausted resources, shutdown, I/O errors, an idle transaction, a demoted primary. */
const FATAL = /^(08(?!P01)|53|57P|58|25P0[34]|25006)/;

type Fault = 'statement' | 'transient' | 'connection';

/** Why a query failed. Only a fault of the statement would recur on a retry. */
export function classifyError(error: unknown): Fault {
  if (!(error instanceof DatabaseError)) {
    // The driver throws these for a parameter that it cannot send. Its other errors are about the socket.
    return ['TypeError', 'RangeError'].includes((error as Error).name) ? 'statement' : 'connection';
  }
  const code = error.code ?? '';
  // A migration has changed the columns of a statement that this connection prepared.
  if (FATAL.test(code) || error.routine === 'RevalidateCachedQuery') return 'connection';
  return TRANSIENT.test(code) ? 'transient' : 'statement';
}

/** The message reaches clients, so the driver's, which names hosts and users, is only the cause. */
export function outageError(cause: unknown): ToolbusError {
  const { code } = cause as { code?: string };
  const reason = code ? ` (${code})` : '';
  const error = new ToolbusError('unavailable', `The database is unavailable${reason}. Try again shortly.`);
  error.cause = cause;
  return error;
}
