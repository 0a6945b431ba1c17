import type { DataOwner, Suite } from '#contracts';
import type { Database } from '#database';
import { DEFINITION_FORMAT } from '../definitions/definition-format';
import { recordUses } from '../definitions/uses';
import { eraseFromReceipts, withoutSaves } from '../erasures/erase-from-definitions';
import type { UserRows } from '../storage/transactions';
import type { SuiteBody } from './normalise-suite';
import { suiteKind, usesOfSuite } from './suite-kind';

/** Each may be as large as a request. */
const ROWS_PER_STEP = 8;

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

/** Takes a user's cases out of some versions of a suite. Resolves to whether none is left anywhere. */
export async function eraseCases(database: Database, { tenant_id, user }: DataOwner): Promise<boolean> {
  if (user === undefined) return true;
  if (await withoutSaves(database, tenant_id, (rows) => eraseFromNextVersions(rows, user))) return false;
  // Last, since a request may copy a version into its receipt for as long as that holds the case.
  await eraseFromReceipts<Suite>(
    database,
    { tenant_id, user },
    {
      kind: suiteKind.name,
      field: 'cases',
      withoutUser: (suite) => withoutCasesOf(user, suite),
    },
  );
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

function withoutCasesOf<S extends SuiteBody>(user: string, suite: S): S {
  return { ...suite, cases: suite.cases.filter((each) => each.user !== user) };
}
