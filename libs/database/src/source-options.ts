import pg, { type ClientBase, type PoolConfig, TypeOverrides, types } from 'pg';
import type { DataSourceOptions } from 'typeorm';
import { DECLARE_FORMAT } from './migrations';

export interface Timeouts {
  /** For a new connection, or a free one of the pool. */
  connectMs: number;
  /** The server cancels a statement after this long, waits for locks included. 0 is no limit. */
  statementMs: number;
  /** The client gives up a connection that has not answered after this long. 0 is no limit. */
  answerMs: number;
  /** The server ends a transaction, and frees its locks, when its client is silent for this long. */
  idleTransactionMs: number;
}

export const TIMEOUTS: Timeouts = {
  connectMs: 10_000,
  statementMs: 20_000,
  answerMs: 25_000,
  idleTransactionMs: 10_000,
};

const INT8_ARRAY = 1016;
const INT4_ARRAY = 1007;

function bigintsAsNumbers(): TypeOverrides {
  const overrides = new TypeOverrides();
  overrides.setTypeParser(types.builtins.INT8, Number);
  overrides.setTypeParser(INT8_ARRAY, types.getTypeParser(INT4_ARRAY as number));
  return overrides;
}

/**
 * The planner's settings suit short statements on recent, cached rows. None is a start-up option, which an
 * `options` parameter in the URL would replace.
 */
function sessionSettings(schema: string, timeouts: Timeouts): string {
  return `
    SET search_path = "${schema}", public;
    SET timezone = 'UTC';
    SET jit = off;
    SET random_page_cost = 1.1;
    SET statement_timeout = ${timeouts.statementMs};
    SET idle_in_transaction_session_timeout = ${timeouts.idleTransactionMs};
    SET tcp_user_timeout = ${3 * timeouts.idleTransactionMs};
    ${DECLARE_FORMAT}`;
}

export function sourceOptions(
  url: string,
  schema: string,
  poolSize: number,
  timeouts: Timeouts,
): Extract<DataSourceOptions, { type: 'postgres' }> {
  const pool: PoolConfig & { onConnect(client: ClientBase): Promise<unknown> } = {
    connectionString: url,
    application_name: `toolbus-${schema}`,
    max: poolSize,
    connectionTimeoutMillis: timeouts.connectMs,
    query_timeout: timeouts.answerMs,
    idleTimeoutMillis: 60_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    types: bigintsAsNumbers(),
    onConnect: (client) => {
      // The query in progress fails with the same error. Without a listener it would also end the process.
      client.on('error', () => undefined);
      return client.query(sessionSettings(schema, timeouts));
    },
  };
  return { type: 'postgres', driver: pg, schema, installExtensions: false, extra: pool };
}
