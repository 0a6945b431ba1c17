import { hash } from 'node:crypto';
import { comparableJson, type Json } from '#json';
import type { Vault } from '../secrets/vault';
import { DefinitionRow, type KindName, VersionRow } from '../storage/entities';
import type { LockedRows, TenantRows } from '../storage/transactions';
import { redactLiteral } from './credentials';
import type { DefinitionKind } from './definition-kind';
import { isSameBody } from './same-body';
import { withLiteralsRevealed } from './stored-credentials';
import { type StoredVersion, Versions } from './versions';

type Kind<Body extends object> = DefinitionKind<unknown, Body>;

export interface SaveOptions {
  /** The version is to serve nobody. */
  draft?: boolean;
  /** The number of the version that the client has edited, where that is known. */
  edited?: number;
}

export interface Save<Body> extends SaveOptions {
  name: string;
  given: Body;
  /** The version that serves. */
  previous: StoredVersion<Body> | undefined;
}

/** Leaves out credentials, whose references differ between equal bodies. */
export function draftDigestOf<Body extends object>(kind: Kind<Body>, body: Body): string {
  return hash('sha256', comparableJson(kind.mapCredentials(body, () => '') as Json));
}

export async function pendingDraftOf<Body>(
  rows: TenantRows,
  kind: KindName,
  name: string,
): Promise<StoredVersion<Body> | undefined> {
  const found = await new Versions<Body>(rows, kind).current(name, { includeDrafts: true });
  return found?.draft ? found : undefined;
}

/** The versions whose credentials a `[redacted]` may stand for, the likeliest first. */
export async function credentialSourcesOf<Body extends object>(
  rows: TenantRows,
  kind: Kind<Body>,
  { name, given, previous, draft, edited }: Save<Body>,
): Promise<StoredVersion<Body>[]> {
  const pending = await pendingDraftOf<Body>(rows, kind.name, name);
  const usual = (draft ? [pending, previous] : [previous, pending]).filter((each) => each !== undefined);
  const first =
    usual.find(({ version }) => version === edited) ??
    usual.find(({ body }) => isSameBody(kind.mapCredentials(body, redactLiteral), given));
  return first ? [first, ...usual] : usual;
}

/** The serving version or a draft that is the same as `given`, which holds its credentials' values. */
export async function findEqualVersion<Body extends object>(
  rows: TenantRows,
  vault: Vault,
  kind: Kind<Body>,
  { name, given, previous }: Save<Body>,
): Promise<StoredVersion<Body> | undefined> {
  const drafts = await new Versions<Body>(rows, kind.name).draftsWithDigest(name, draftDigestOf(kind, given));
  for (const candidate of previous ? [previous, ...drafts] : drafts) {
    const [revealed] = await withLiteralsRevealed(rows, vault, kind, [candidate]);
    if (isSameBody(revealed!.body, given)) return candidate;
  }
  return undefined;
}

export async function setPendingDraft(
  { manager, tenant_id }: LockedRows,
  kind: KindName,
  name: string,
  version: number | null,
): Promise<void> {
  await manager.update(DefinitionRow, { tenant_id, kind, name }, { pending_draft: version });
}

/** Points the definition at a stored version, which is then no draft. Checks nothing. */
export async function serveVersion<Body>(
  rows: LockedRows,
  kind: KindName,
  { draft, ...served }: StoredVersion<Body>,
): Promise<StoredVersion<Body>> {
  const { manager, tenant_id, revision } = rows;
  const { name, version } = served;
  if (draft) await manager.update(VersionRow, { tenant_id, kind, name, version }, { draft_digest: null });
  await rows.query(
    `UPDATE definitions SET version = $4, pending_draft = nullif(pending_draft, $4), revision = $5
     WHERE (tenant_id, kind, name) = ($1, $2, $3)`,
    [tenant_id, kind, name, version, revision],
  );
  return served;
}
