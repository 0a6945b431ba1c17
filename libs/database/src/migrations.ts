import { setTimeout as sleep } from 'node:timers/promises';
import {
  AbstractLogger,
  type DataSource,
  type LogLevel,
  type LogMessage,
  MigrationExecutor,
  type QueryRunner,
} from 'typeorm';
import type { Log } from '#telemetry';

const LOCK_POLL_MS = 100;

/** One forward step of a schema. Its class name ends in a 13-digit timestamp, which decides the order. */
export interface Migration {
  /** Set to false to run outside a transaction. After a crash `up` then runs again, so it must be repeatable. */
  transaction?: boolean;
  up(runner: QueryRunner): Promise<unknown>;
}

/** Runs each pending migration in its own transaction. The lock is held until the source is destroyed. */
export async function applyMigrations(source: DataSource, schema: string): Promise<string[]> {
  const runner = source.createQueryRunner();
  try {
    await lockSchema(runner, schema);
    // IF NOT EXISTS would need the right to create schemas even when an administrator has made this one.
    const found = await runner.manager.query<unknown[]>('SELECT 1 FROM pg_namespace WHERE nspname = $1', [
      schema,
    ]);
    if (found.length === 0) await runner.query(`CREATE SCHEMA "${schema}"`);
    const executor = new MigrationExecutor(source, runner);
    executor.transaction = 'each';
    return (await executor.executePendingMigrations()).map((migration) => migration.name);
  } finally {
    await runner.release();
  }
}

/**
 * Polls for the lock. A concurrent index build waits for every older statement to end, so a replica that waited
 * inside a statement would deadlock with the replica that holds the lock.
 */
async function lockSchema(runner: QueryRunner, schema: string): Promise<void> {
  // Frees the lock if this process freezes between two migrations.
  await runner.query("SET idle_session_timeout = '30s'");
  for (;;) {
    const [{ locked }] = await runner.manager.query<[{ locked: boolean }]>(
      'SELECT pg_try_advisory_lock(hashtext($1)) AS locked',
      [`toolbus.migrations.${schema}`],
    );
    if (locked) return;
    await sleep(LOCK_POLL_MS);
  }
}

/**
 * Builds an index without blocking writes. The migration needs `transaction = false`.
 * @param definition What follows ON, such as `calls (updated_at) WHERE NOT deleted`.
 */
export async function createIndexConcurrently(
  runner: QueryRunner,
  name: string,
  definition: string,
  { unique = false } = {},
): Promise<void> {
  // An interrupted build leaves an invalid index, which IF NOT EXISTS would accept.
  const invalid = await runner.manager.query<unknown[]>(
    "SELECT 1 FROM pg_index WHERE indexrelid = to_regclass(format('%I.%I', current_schema(), $1::text)) AND NOT indisvalid",
    [name],
  );
  if (invalid.length > 0) await runner.query(`DROP INDEX CONCURRENTLY "${name}"`);
  const kind = unique ? 'UNIQUE INDEX' : 'INDEX';
  await runner.query(`CREATE ${kind} CONCURRENTLY IF NOT EXISTS "${name}" ON ${definition}`);
}

/** Exempts a connection from `blockFormat1Writes`, even if its other settings equal those of format 1. */
export const DECLARE_FORMAT = 'SET toolbus.format = 2';

/**
 * Stops processes of format 1 from writing to any table that the schema has now.
 *
 * They never check the format, so a trigger recognizes them by the settings that they apply to each connection,
 * which DATABASE_URL cannot override. Other clients, such as psql and pg_restore, are unaffected. Format 1 takes
 * this error code for an outage, so it leaves its messages to be redelivered rather than dead-lettering them.
 */
export async function blockFormat1Writes(runner: QueryRunner): Promise<void> {
  await runner.query(`
    CREATE FUNCTION block_format_1_writes() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      IF current_setting('search_path') = format('%I, public', TG_TABLE_SCHEMA)
        AND current_setting('jit') = 'off'
        AND current_setting('random_page_cost') = '1.1'
        AND current_setting('statement_timeout') = '20s'
        AND current_setting('idle_in_transaction_session_timeout') = '10s'
      THEN
        RAISE read_only_sql_transaction
        USING MESSAGE = 'This database was upgraded to format 2. Stop this older Toolbus process.';
      END IF;
      RETURN NULL;
    END $$`);
  const tables = await runner.manager.query<{ name: string }[]>(
    "SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema() AND tablename <> 'migrations'",
  );
  for (const { name } of tables) {
    await runner.query(`
      CREATE TRIGGER block_format_1_writes BEFORE INSERT OR UPDATE OR DELETE ON "${name}" FOR EACH STATEMENT
      WHEN (coalesce(current_setting('toolbus.format', true), '') = '')
      EXECUTE FUNCTION block_format_1_writes()`);
  }
}

/** TypeORM names a failed migration only in its own log, which would be plain text among our JSON lines. */
export class MigrationLogger extends AbstractLogger {
  constructor(private readonly destination: Log) {
    super(false);
  }

  protected writeLog(_level: LogLevel, { message }: LogMessage): void {
    this.destination.error(String(message));
  }
}
