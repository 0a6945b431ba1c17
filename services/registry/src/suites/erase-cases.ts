import type { DataOwner, ImportReport, Suite } from '#contracts';
import type { Database } from '#database';
import { stringifyJson } from '#json';
import { DEFINITION_FORMAT } from '../definitions/definition-format';
import { recordUses } from '../definitions/uses';
import { RECEIPT_FORMAT, type UserRows } from '../storage/transactions';
import type { SuiteBody } from './normalise-suite';
import { suiteKind, usesOfSuite } from './suite-kind';

/** Each may be as large as a request. */
const ROWS_PER_STEP = 8;

// Waits for a save that is under way and keeps the next out, but leaves the tenant's caches alone.
const EXCLUDE_SAVES = 'SELECT FROM tenants WHERE id = $1 FOR SHARE';

const IS_ENTRY = 'tenant_id = $1 AND user_id = $2 AND name = $3';
const NEXT_SUITE = `
  SELECT name, erased_through FROM suite_users WHERE tenant_id = $1 AND user_id = $2 ORDER BY name LIMIT 1 FOR UPDATE`;
const IS_SUITE = "tenant_id = $1 AND kind = 'suite' AND name = $2";
const NEXT_VERSIONS = `
  SELECT version, body FROM versions WHERE ${IS_SUITE} AND version > $3 ORDER BY version LIMIT ${ROWS_PER_STEP} FOR UPDATE`;

// The time is a part of the ETag, so a conditional save of what was read before cannot bring the cases back.
const REWRITE_VERSION = `
  UPDATE versions SET body = $4,
    created_at = CASE WHEN version = (SELECT version FROM definitions WHERE ${IS_SUITE})
      THEN greatest($5, created_at + interval '1 millisecond') ELSE created_at END
  WHERE ${IS_SUITE} AND version = $3`;

// An import's report can quote any part of a case without its user.
const NEXT_RECEIPTS = `
  SELECT request_id, reply FROM receipts
  WHERE tenant_id = $1 AND request_id > $3
    AND (strpos(reply, $2) > 0 AND strpos(reply, '"cases":[') > 0 OR strpos(reply, '"kind":"suite"') > 0)
  ORDER BY request_id LIMIT ${ROWS_PER_STEP} FOR UPDATE`;
const BEFORE_ALL_IDS = '00000000-0000-0000-0000-000000000000';

/** Takes a user's cases out of some versions of a suite. Resolves to whether none is left anywhere. */
export async function eraseCases(database: Database, { tenant_id, user }: DataOwner): Promise<boolean> {
  if (user === undefined) return true;
  const withoutSaves = <T>(work: (rows: UserRows) => Promise<T>): Promise<T> =>
    database.transaction(async ({ query, manager }) => {
      await query(EXCLUDE_SAVES, [tenant_id]);
      return work({ query, manager, tenant_id });
    });
  if (await withoutSaves((rows) => eraseFromNextVersions(rows, user))) return false;
  // Last, since a request may copy a version into its receipt for as long as that holds the case.
  for (let after: string | undefined = BEFORE_ALL_IDS; after !== undefined;) {
    const last: string = after;
    after = await withoutSaves((rows) => eraseFromNextReceipts(rows, user, last));
  }
  return true;
}

/** Goes from old to new, so it also reaches what is restored or added meanwhile. Gives false if there was nothing to do. */
async function eraseFromNextVersions(rows: UserRows, user: string): Promise<boolean> {
  const { query, tenant_id } = rows;
  const [entry] = await query<{ name: string; erased_through: number }>(NEXT_SUITE, [tenant_id, user]);
  if (!entry) return false;
  const { name, erased_through } = entry;
  const versions = await query<{ version: number; body: string }>(NEXT_VERSIONS, [
    tenant_id,
    name,
    erased_through,
  ]);
  let last: SuiteBody | undefined;
  for (const { version, body } of versions) {
    const suite = DEFINITION_FORMAT.read(body) as SuiteBody;
    last = withoutCasesOf(user, suite);
    if (last.cases.length === suite.cases.length) continue;
    await query(REWRITE_VERSION, [tenant_id, name, version, DEFINITION_FORMAT.write(last), new Date()]);
  }
  const newer = await query(`SELECT FROM definitions WHERE ${IS_SUITE} AND version > $3`, [
    tenant_id,
    name,
    versions.at(-1)?.version ?? erased_through,
  ]);
  if (newer.length > 0) {
    await query(`UPDATE suite_users SET erased_through = $4 WHERE ${IS_ENTRY}`, [
      tenant_id,
      user,
      name,
      versions.at(-1)?.version,
    ]);
    return true;
  }
  if (last) await recordUses(rows, suiteKind.name, name, usesOfSuite(last));
  await query(`DELETE FROM suite_users WHERE ${IS_ENTRY}`, [tenant_id, user, name]);
  return true;
}

/** Gives the id after which there may be more. The receipts stay, so that a repeated request still changes nothing. */
async function eraseFromNextReceipts(
  { query, tenant_id }: UserRows,
  user: string,
  after: string,
): Promise<string | undefined> {
  const receipts = await query<{ request_id: string; reply: string }>(NEXT_RECEIPTS, [
    tenant_id,
    `"user":${stringifyJson(user)}`,
    after,
  ]);
  for (const { request_id, reply } of receipts) {
    const receipt = RECEIPT_FORMAT.read(reply);
    const text = RECEIPT_FORMAT.write({
      ...receipt,
      body: withoutCopies(user, receipt.body as Suite | ImportReport),
    });
    if (text === reply) continue;
    await query('UPDATE receipts SET reply = $3 WHERE tenant_id = $1 AND request_id = $2', [
      tenant_id,
      request_id,
      text,
    ]);
  }
  return receipts[ROWS_PER_STEP - 1]?.request_id;
}

function withoutCopies(user: string, body: Suite | ImportReport): object {
  if ('cases' in body) return withoutCasesOf(user, body);
  if (!('changes' in body)) return body;
  const changes = body.changes.map((change) =>
    change.kind === suiteKind.name ? { ...change, differences: [] } : change,
  );
  return { ...body, changes };
}

function withoutCasesOf<S extends SuiteBody>(user: string, suite: S): S {
  return { ...suite, cases: suite.cases.filter((each) => each.user !== user) };
}
