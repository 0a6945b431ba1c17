import { type BillingAccount, usageFields } from '#contracts';
import type { Queryable } from '#database';

/** A double holds any sum of a few of them, as Stripe's summaries need. More waits for the next event. */
const MAX_VALUE = 999_999_999_999_999;

const WANTED = `
  json_to_recordset($1) AS wanted (tenant_id uuid, customer text, linked_at timestamptz, measure text, event_name text)`;

// So that correcting a customer or a meter's name frees the usage that waits for it.
const REDIRECT = `
  UPDATE meter_events event
  SET stripe_customer_id = wanted.customer, event_name = wanted.event_name, due_at = now(), failures = 0, lease = NULL
  FROM ${WANTED}
  WHERE (event.tenant_id, event.measure) = (wanted.tenant_id, wanted.measure)
    AND status = 'pending' AND in_doubt_since IS NULL
    AND (event.stripe_customer_id, event.event_name) <> (wanted.customer, wanted.event_name)`;

// Replicas that do this at once start from the same `counted_before`, where the table's key admits only one of them.
const CREATE = `
  INSERT INTO meter_events (tenant_id, month, measure, counted_before, value, stripe_customer_id, event_name)
  SELECT wanted.tenant_id, total.month, wanted.measure, exported, least(used - exported, ${MAX_VALUE}), customer, event_name
  FROM ${WANTED}
  JOIN monthly_totals total ON total.tenant_id = wanted.tenant_id AND total.month >= month_of(linked_at)
  CROSS JOIN LATERAL (
    SELECT CASE wanted.measure ${Object.keys(usageFields)
      .map((name) => `WHEN '${name}' THEN ${name}`)
      .join(' ')} END AS used,
      coalesce((
        SELECT counted_before + value FROM meter_events last
        WHERE (last.tenant_id, last.month, last.measure) = (total.tenant_id, total.month, wanted.measure)
        ORDER BY counted_before DESC LIMIT 1
      ), 0) AS exported
  ) amounts
  WHERE used > exported AND NOT EXISTS (
    SELECT FROM meter_events open
    WHERE (open.tenant_id, open.month, open.measure) = (total.tenant_id, total.month, wanted.measure)
      AND open.status = 'pending'
  )
  ORDER BY 1, 2, 3
  ON CONFLICT DO NOTHING`;

/**
 * Makes an event of whatever a month's total holds beyond its earlier events. That needs no cursor in the ledger,
 * so an entry is exported however late it commits.
 */
export async function createEvents(
  database: Queryable,
  accounts: BillingAccount[],
  meters: Record<string, string>,
): Promise<void> {
  const wanted = accounts.flatMap(({ tenant_id, stripe }) =>
    Object.entries(meters).map(([measure, event_name]) => ({
      tenant_id,
      customer: stripe?.customer_id,
      linked_at: stripe?.linked_at,
      measure,
      event_name,
    })),
  );
  for (const statement of [REDIRECT, CREATE]) await database.query(statement, [JSON.stringify(wanted)]);
}
