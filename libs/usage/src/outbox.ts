import type { Provider } from '@nestjs/common';
import type { ServiceName } from '#contracts';
import { Database } from '#database';
import { backlogReadings, Metrics } from '#telemetry';

/** For a migration. `entry` is a `UsageEntry` as JSON, written in the statement that commits the work. */
export const USAGE_OUTBOX_TABLE = 'CREATE TABLE usage_outbox (id uuid PRIMARY KEY, entry text NOT NULL)';

// Both limits bound the cost of a scrape. The rows that a scan meets first are about the oldest.
const UNSENT = `
  SELECT (SELECT count(*) FROM (SELECT FROM usage_outbox LIMIT 100000) unsent)::int AS size, (
    SELECT min(substring(entry FROM '"occurred_at":"([^"]+)"') COLLATE "C")
    FROM (SELECT entry FROM usage_outbox LIMIT 2000) earliest
  ) AS oldest`;

/** Reports a service's unsent usage as a backlog of billing. */
export function outboxGauges(service: ServiceName): Provider {
  const queue = `${service}_usage`;
  return {
    provide: 'outbox gauges',
    inject: [Metrics, Database],
    useFactory: (metrics: Metrics, database: Database) =>
      metrics.readAtScrape(queue, async () => {
        const rows = await database.query<{ size: number; oldest: string | null }>(UNSENT);
        return rows.flatMap(({ size, oldest }) =>
          backlogReadings('billing', queue, size, oldest ? (Date.now() - Date.parse(oldest)) / 1000 : 0),
        );
      }),
  };
}
