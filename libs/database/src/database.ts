import type { Client, Pool, PoolClient } from 'pg';
import {
  DataSource,
  type EntityManager,
  QueryFailedError,
  type QueryRunner,
  type ReplicationMode,
} from 'typeorm';
import type { PostgresDriver } from 'typeorm/driver/postgres/PostgresDriver.js';
import { outageError, runStatement, handleQueryError } from './statements';

export interface Queryable {
  query<Row = Record<string, unknown>>(sql: string, params?: readonly unknown[]): Promise<Row[]>;
}

export interface Transaction extends Queryable {
  manager: EntityManager;
}

/** One service's schema. A failure that a retry might avoid is thrown as `unavailable`. */
export class Database implements Queryable {
  private readonly pool: Pool;

  constructor(readonly source: DataSource) {
    this.pool = (source.driver as PostgresDriver).master as Pool;
  }

  async query<Row = Record<string, unknown>>(sql: string, params: readonly unknown[] = []): Promise<Row[]> {
    let client: PoolClient;
    try {
      client = await this.pool.connect();
    } catch (error) {
      throw outageError(error);
    }
    try {
      return await runStatement<Row>(client as unknown as Client, sql, params);
    } finally {
      client.release();
    }
  }

  /** Commits when the work resolves. PostgreSQL ends a transaction that is left idle, so do only SQL in it. */
  transaction<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    return this.source.transaction(async (manager) => {
      const runner = manager.queryRunner as QueryRunner;
      const client = (await runner.connect()) as Client;
      const query: Queryable['query'] = async (sql, params = []) => {
        if (runner.isReleased) throw outageError(new Error('The transaction has ended.'));
        return runStatement(client, sql, params);
      };
      return work({ manager, query });
    });
  }

  async close(): Promise<void> {
    await this.source.destroy();
  }
}

/** A TypeORM source whose repositories and query builders report outages as `Database.query` does. */
export class OutageAwareDataSource extends DataSource {
  override createQueryRunner(mode?: ReplicationMode): QueryRunner {
    const runner = super.createQueryRunner(mode);
    const connect = runner.connect.bind(runner);
    const query = runner.query.bind(runner) as (...args: unknown[]) => Promise<unknown>;

    runner.connect = () => connect().catch((error: unknown) => Promise.reject(outageError(error)));
    runner.query = (async (...args: unknown[]) => {
      // TypeORM releases a runner whose connection breaks, and would then throw an error that looks like the caller's bug.
      if (runner.isReleased) throw outageError(new Error('The connection was released.'));
      try {
        return await (args[0] === 'COMMIT' ? commit((await connect()) as Client) : query(...args));
      } catch (error) {
        if (!(error instanceof QueryFailedError)) throw error;
        const reported = handleQueryError((await connect()) as Client, error.driverError);
        throw reported === error.driverError ? error : reported;
      }
    }) as QueryRunner['query'];
    return runner;
  }
}

/** After a statement has failed, PostgreSQL answers COMMIT by rolling back, and reports no error. */
async function commit(client: Client): Promise<void> {
  const { command } = await client.query('COMMIT').catch((error: unknown) => {
    throw handleQueryError(client, error);
  });
  if (command !== 'COMMIT')
    throw new Error('The transaction was rolled back, because a statement in it failed.');
}
