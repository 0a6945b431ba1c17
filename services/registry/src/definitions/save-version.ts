import type { AuditedRows } from '../audit/audited';
import { checkRoomForCustomTool } from '../plans/plan-rows';
import type { Vault } from '../secrets/vault';
import { AUTHOR_FORMAT, DefinitionRow, type KindName, VersionRow } from '../storage/entities';
import type { TenantRows } from '../storage/transactions';
import { LiteralExtraction, literalNameIn } from './credentials';
import { DEFINITION_FORMAT } from './definition-format';
import type { DefinitionKind } from './definition-kind';
import { isSameBody } from './same-body';
import { checkCredentialsExist, markUsersChanged, recordUses } from './uses';
import { type StoredVersion, Versions } from './versions';

export function ownerOf(kind: KindName, name: string): string {
  return `${kind}:${name}`;
}

/** Checks a normalised body against the tenant's plan and other definitions, and stores it. */
export async function saveVersion<Body extends object>(
  rows: AuditedRows,
  vault: Vault,
  kind: DefinitionKind<unknown, Body>,
  name: string,
  given: Body,
): Promise<{ saved: StoredVersion<Body>; isNew: boolean }> {
  const previous = await new Versions<Body>(rows, kind.name).newest(name);
  const uses = await kind.link(given, name, rows);
  await checkCredentialsExist(rows, uses);
  if (kind.isCustomTool?.(given) && !(previous && kind.isCustomTool(previous.body))) {
    await checkRoomForCustomTool(rows.plan, () => countCustomTools(rows));
  }
  const saved = await storeVersion(rows, vault, kind, { name, given, previous });
  if (saved !== previous) {
    await recordUses(rows, kind.name, name, uses);
    await kind.checkStored?.(rows, [{ name, before: previous?.body, after: saved.body }]);
  }
  return { saved, isNew: !previous };
}

/** Stores a body as the version after `previous`, or gives `previous` back if it is the same. Checks nothing. */
export async function storeVersion<Body extends object>(
  rows: AuditedRows,
  vault: Vault,
  kind: DefinitionKind<unknown, Body>,
  { name, given, previous }: { name: string; given: Body; previous: StoredVersion<Body> | undefined },
): Promise<StoredVersion<Body>> {
  const { manager, tenant_id, author, revision } = rows;
  const slots = previous ? credentialSlotsOf(kind, previous.body) : new Map<string, string>();
  const literalNames = [...slots.values()].flatMap((stored) => literalNameIn(stored) ?? []);
  const literals = new LiteralExtraction(slots, await vault.read(rows, literalNames));
  const body = kind.mapCredentials(given, literals.replace);
  if (previous && isSameBody(previous.body, body)) return previous;

  const version = (previous?.version ?? 0) + 1;
  const key = { tenant_id, kind: kind.name, name, version };
  const created_at = new Date();
  const custom_tool = kind.isCustomTool?.(body) ?? false;
  const tags = kind.tagsOf?.(body) ?? null;
  await manager.upsert(DefinitionRow, { ...key, custom_tool, tags, revision }, ['tenant_id', 'kind', 'name']);
  const text = DEFINITION_FORMAT.write(body);
  await manager.insert(VersionRow, {
    ...key,
    created_at,
    created_by: AUTHOR_FORMAT.write(author),
    body: text,
  });
  if (kind.followedBy) await markUsersChanged(rows, kind.name, name, kind.followedBy);
  rows.audit(name, { kind: kind.name, version });
  for (const [secret, value] of literals.added)
    await vault.write(rows, secret, value, ownerOf(kind.name, name));
  return {
    name,
    version,
    created_at: created_at.toISOString(),
    created_by: author,
    body,
    bytes: Buffer.byteLength(text),
  };
}

export function countCustomTools({ manager, tenant_id }: TenantRows): Promise<number> {
  return manager.countBy(DefinitionRow, { tenant_id, custom_tool: true });
}

export function credentialSlotsOf<Body extends object>(
  kind: DefinitionKind<unknown, Body>,
  body: Body,
): Map<string, string> {
  const slots = new Map<string, string>();
  kind.mapCredentials(body, ({ slot, value }) => {
    slots.set(slot, value);
    return value;
  });
  return slots;
}

/** The versions with their literal credentials as they were given. */
export async function withLiteralsRevealed<Body extends object>(
  rows: TenantRows,
  vault: Vault,
  kind: DefinitionKind<unknown, Body>,
  versions: StoredVersion<Body>[],
): Promise<StoredVersion<Body>[]> {
  const references = versions.flatMap(({ body }) => [...credentialSlotsOf(kind, body).values()]);
  const values = await vault.read(
    rows,
    references.flatMap((reference) => literalNameIn(reference) ?? []),
  );
  return versions.map((version) => ({
    ...version,
    body: kind.mapCredentials(version.body, ({ value }) => values.get(literalNameIn(value) ?? '') ?? value),
  }));
}
