/* eslint-disable @typescript-eslint/no-unsafe-function-type -- TypeORM takes classes as Function */
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseError } from 'pg';
import { type DataSource, type EntitySchema, TypeORMError } from 'typeorm';
import { isOutage } from '#contracts';
import type { Log } from '#telemetry';
import { Database, OutageAwareDataSource } from './database';
import { applyMigrations, type Migration, MigrationLogger } from './migrations';
import { classifyError, outageError } from './statements';
import { sourceOptions, type Timeouts, TIMEOUTS } from './source-options';

const RETRY_MS = 250;
const ATTEMPTS_PER_WARNING = 40;

export interface DatabaseOptions {
  url: string;
  /** The name of the service that owns it. */
  schema: string;
  migrations: (new () => Migration)[];
  entities?: (Function | EntitySchema)[];
  poolSize?: number;
  timeouts?: Partial<Timeouts>;
  log: Log;
}

/** Waits for PostgreSQL, brings the schema up to date and opens a pool on it. */
export async function openDatabase(options: DatabaseOptions): Promise<Database> {
  const { url, schema, entities, poolSize = 10, timeouts, log } = options;
  await migrateSchema(options);
  const settings = { ...sourceOptions(url, schema, poolSize, { ...TIMEOUTS, ...timeouts }), entities };
  return new Database(await retryDuringOutages(log, () => connect(new OutageAwareDataSource(settings))));
}

/** Applies the pending migrations and gives their names. Replicas that start together take turns. */
export function migrateSchema({ url, schema, migrations, log }: DatabaseOptions): Promise<string[]> {
  const timeouts = { ...TIMEOUTS, statementMs: 0, answerMs: 0, idleTransactionMs: 30_000 };
  return retryDuringOutages(log, async () => {
    const source = await connect(
      new OutageAwareDataSource({
        ...sourceOptions(url, schema, 1, timeouts),
        migrations,
        logger: new MigrationLogger(log),
      }),
    );
    try {
      const applied = await applyMigrations(source, schema);
      if (applied.length > 0) log.info({ migrations: applied }, 'Applied migrations');
      return applied;
    } finally {
      await source.destroy();
    }
  });
}

async function connect(source: DataSource): Promise<DataSource> {
  try {
    return await source.initialize();
  } catch (error) {
    if (isOutage(error)) throw error;
    if (classifyError(error) !== 'statement' && !(error instanceof TypeORMError)) throw outageError(error);
    if (!(error instanceof DatabaseError)) throw error;
    throw new Error(`PostgreSQL refused DATABASE_URL: ${error.message}.`, { cause: error });
  }
}

async function retryDuringOutages<T>(log: Log, work: () => Promise<T>): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (!isOutage(error)) throw error;
      if (attempt % ATTEMPTS_PER_WARNING === 0) {
        log.warn({ reason: String(error.cause) }, 'Waiting for PostgreSQL');
      }
      await sleep(RETRY_MS);
    }
  }
}
