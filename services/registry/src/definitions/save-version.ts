import { REDACTED } from '#contracts';
import type { AuditedRows } from '../audit/audited';
import { checkRoomForCustomTool } from '../plans/plan-rows';
import type { Vault } from '../secrets/vault';
import { AUTHOR_FORMAT, DefinitionRow, type KindName, VersionRow } from '../storage/entities';
import type { TenantRows } from '../storage/transactions';
import { LiteralExtraction, literalNameIn } from './credentials';
import { DEFINITION_FORMAT } from './definition-format';
import type { DefinitionKind } from './definition-kind';
import {
  credentialSourcesOf,
  draftDigestOf,
  findEqualVersion,
  serveVersion,
  setPendingDraft,
} from './drafts';
import type { Save, SaveOptions } from './drafts';
import { isSameBody } from './same-body';
import { credentialSlotsOf, literalsBySlot } from './stored-credentials';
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
  options: SaveOptions = {},
): Promise<{ saved: StoredVersion<Body>; isNew: boolean }> {
  const versions = new Versions<Body>(rows, kind.name);
  const previous = await versions.current(name);
  const isNew = options.draft ? (await versions.highestNumber(name)) === 0 : !previous;
  const uses = await kind.link(given, name, rows);
  await checkCredentialsExist(rows, uses);
  if (kind.isCustomTool?.(given) && !(previous && kind.isCustomTool(previous.body))) {
    await checkRoomForCustomTool(rows.plan, () => countCustomTools(rows));
  }
  const saved = await storeVersion(rows, vault, kind, { name, given, previous, ...options });
  if (saved !== previous && !saved.draft) {
    await recordUses(rows, kind.name, name, uses);
    const changes = [{ name, before: previous?.body, after: saved.body }];
    await kind.checkStored?.(rows, changes);
    await kind.activate?.(rows, changes);
  }
  return { saved, isNew };
}

/** Stores a body as a new version, or gives `previous` or a draft back if that is the same. Checks nothing. */
export async function storeVersion<Body extends object>(
  rows: AuditedRows,
  vault: Vault,
  kind: DefinitionKind<unknown, Body>,
  save: Save<Body>,
): Promise<StoredVersion<Body>> {
  const { name, previous } = save;
  if (!kind.hasDrafts) return addVersion(rows, vault, kind, save, (previous?.version ?? 0) + 1);

  const held = await literalsBySlot(rows, vault, kind, await credentialSourcesOf(rows, kind, save));
  const given = kind.mapCredentials(save.given, ({ slot, value }) =>
    value === REDACTED ? (held.get(slot) ?? value) : value,
  );
  const equal = await findEqualVersion(rows, vault, kind, { name, given, previous });
  if (!equal) {
    const highest = await new Versions(rows, kind.name).highestNumber(name);
    return addVersion(rows, vault, kind, { ...save, given }, highest + 1);
  }
  if (save.draft) await setPendingDraft(rows, kind.name, name, equal.draft ? equal.version : null);
  if (save.draft || !equal.draft) return equal;
  rows.audit(name, { kind: kind.name, version: equal.version });
  if (kind.followedBy) await markUsersChanged(rows, kind.name, name, kind.followedBy);
  return serveVersion(rows, kind.name, equal);
}

async function addVersion<Body extends object>(
  rows: AuditedRows,
  vault: Vault,
  kind: DefinitionKind<unknown, Body>,
  { name, given, previous, draft }: Save<Body>,
  version: number,
): Promise<StoredVersion<Body>> {
  const { manager, tenant_id, author, revision } = rows;
  const slots = previous ? credentialSlotsOf(kind, previous.body) : new Map<string, string>();
  const literalNames = [...slots.values()].flatMap((stored) => literalNameIn(stored) ?? []);
  const literals = new LiteralExtraction(slots, await vault.read(rows, literalNames));
  const body = kind.mapCredentials(given, literals.replace);
  if (previous && isSameBody(previous.body, body)) return previous;

  const key = { tenant_id, kind: kind.name, name };
  const created_at = new Date();
  const custom_tool = kind.isCustomTool?.(body) ?? false;
  const pointers = draft
    ? { pending_draft: version }
    : { version, pending_draft: null, tags: kind.tagsOf?.(body) ?? null };
  await manager.upsert(DefinitionRow, { ...key, ...pointers, custom_tool, revision }, Object.keys(key));
  const text = DEFINITION_FORMAT.write(body);
  await manager.insert(VersionRow, {
    ...key,
    version,
    created_at,
    created_by: AUTHOR_FORMAT.write(author),
    draft_digest: draft ? draftDigestOf(kind, body) : null,
    body: text,
  });
  await kind.indexVersion?.(rows, name, body);
  if (kind.followedBy) await markUsersChanged(rows, kind.name, name, kind.followedBy);
  rows.audit(name, { kind: kind.name, version, ...(draft && { draft }) });
  for (const [secret, value] of literals.added)
    await vault.write(rows, secret, value, ownerOf(kind.name, name));
  return {
    name,
    version,
    created_at: created_at.toISOString(),
    created_by: author,
    ...(draft && { draft }),
    body,
    bytes: Buffer.byteLength(text),
  };
}

export function countCustomTools({ manager, tenant_id }: TenantRows): Promise<number> {
  return manager.countBy(DefinitionRow, { tenant_id, custom_tool: true });
}
