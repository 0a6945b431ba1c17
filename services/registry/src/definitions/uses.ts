import { Any, IsNull } from 'typeorm';
import { invalidField, ToolbusError } from '#contracts';
import type { Json } from '#json';
import { connectionNamesIn, secretNamesIn } from '#placeholders';
import { type KindName, SecretRow, UseRow } from '../storage/entities';
import type { LockedRows, TenantRows } from '../storage/transactions';
import { type DraftChoice, isPossibleName, Versions } from './versions';

const MAX_USERS_NAMED = 20;

/** Something that a definition needs, which therefore cannot be deleted. */
export interface Use {
  /** A kind of definition, or `secret`. */
  kind: string;
  name: string;
  field: string;
}

export function secretsUsedIn(value: unknown, field: string): Use[] {
  if (value === undefined) return [];
  return secretNamesIn(value as Json).map((name) => ({ kind: 'secret', name, field }));
}

/** For a place in a tool, where a user's connection may stand as well as a secret. */
export function credentialsUsedIn(value: unknown, field: string): Use[] {
  if (value === undefined) return [];
  const connectors = connectionNamesIn(value as Json).map((name) => ({ kind: 'connector', name, field }));
  return [...secretsUsedIn(value, field), ...connectors];
}

export async function missingSecretsOf({ manager, tenant_id }: TenantRows, uses: Use[]): Promise<Use[]> {
  const wanted = uses.filter((use) => use.kind === 'secret');
  if (wanted.length === 0) return [];
  const names = wanted.map((use) => use.name).filter(isPossibleName);
  const where = { tenant_id, name: Any(names), owner: IsNull() };
  const rows = await manager.find(SecretRow, { where, select: { name: true } });
  const found = new Set(rows.map((row) => row.name));
  return wanted.filter((use) => !found.has(use.name));
}

export async function checkDefined(
  rows: TenantRows,
  { kind, name, field }: Use,
  choice: DraftChoice = {},
): Promise<Use> {
  const versions = new Versions(rows, kind);
  if ((await versions.currentNumbers([name], choice)).has(name)) return { kind, name, field };
  const hasDrafts = (await versions.currentNumbers([name], { includeDrafts: true })).has(name);
  const state = hasDrafts ? 'has only drafts; publish one first' : 'does not exist';
  throw invalidField(field, `names the ${kind} "${name}", which ${state}`);
}

export async function checkConnectorsExist(rows: TenantRows, uses: Use[]): Promise<void> {
  const wanted = uses.filter((use) => use.kind === 'connector');
  if (wanted.length === 0) return;
  const found = await new Versions(rows, 'connector').currentNumbers(wanted.map((use) => use.name));
  const missing = wanted.find((use) => !found.has(use.name));
  if (!missing) return;
  const { field, name } = missing;
  throw invalidField(
    field,
    `needs the connector "${name}", which does not exist; PUT /v1/connectors/${name} first`,
  );
}

export async function checkCredentialsExist(rows: TenantRows, uses: Use[]): Promise<void> {
  await checkConnectorsExist(rows, uses);
  const [missing] = await missingSecretsOf(rows, uses);
  if (!missing) return;
  const { field, name } = missing;
  throw invalidField(
    field,
    `needs the secret "${name}", which does not exist; PUT /v1/secrets/${name} first`,
  );
}

export async function recordUses(
  { manager, tenant_id }: TenantRows,
  kind: KindName,
  name: string,
  uses: Use[],
): Promise<void> {
  await manager.delete(UseRow, { tenant_id, kind, name });
  if (uses.length === 0) return;
  await manager.query(
    'INSERT INTO uses SELECT DISTINCT $1::uuid, $2::text, $3::text, * FROM unnest($4::text[], $5::text[])',
    [tenant_id, kind, name, uses.map((use) => use.kind), uses.map((use) => use.name)],
  );
}

export function usersOf({ manager, tenant_id }: TenantRows, kind: string, name: string): Promise<UseRow[]> {
  const where = { tenant_id, used_kind: kind, used_name: name };
  return manager.find(UseRow, { where, order: { kind: 'ASC', name: 'ASC' } });
}

export async function markUsersChanged(
  rows: LockedRows,
  kind: KindName,
  name: string,
  userKind: KindName,
): Promise<void> {
  await rows.query(
    `UPDATE definitions d SET revision = $5 FROM uses u
     WHERE (u.tenant_id, u.used_kind, u.used_name, u.kind) = ($1, $2, $3, $4)
       AND (d.tenant_id, d.kind, d.name) = (u.tenant_id, u.kind, u.name)`,
    [rows.tenant_id, kind, name, userKind, rows.revision],
  );
}

export async function checkUnused(rows: TenantRows, kind: string, name: string): Promise<void> {
  const users = await usersOf(rows, kind, name);
  if (users.length === 0) return;
  const named = users.slice(0, MAX_USERS_NAMED).map((user) => `${user.kind} "${user.name}"`);
  const others = users.length > MAX_USERS_NAMED ? ` and ${users.length - MAX_USERS_NAMED} more` : '';
  throw new ToolbusError(
    'conflict',
    `The ${kind} "${name}" is used by ${named.join(', ')}${others}. Change or delete those first.`,
  );
}
