import type { Vault } from '../secrets/vault';
import type { TenantRows } from '../storage/transactions';
import { literalNameIn } from './credentials';
import type { DefinitionKind } from './definition-kind';
import type { StoredVersion } from './versions';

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

/** The literal credentials that the versions hold, as they were given, by slot. Of several for a slot, the first. */
export async function literalsBySlot<Body extends object>(
  rows: TenantRows,
  vault: Vault,
  kind: DefinitionKind<unknown, Body>,
  versions: StoredVersion<Body>[],
): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  for (const [slot, reference] of versions.flatMap(({ body }) => [...credentialSlotsOf(kind, body)])) {
    const name = literalNameIn(reference);
    if (name && !names.has(slot)) names.set(slot, name);
  }
  const values = await vault.read(rows, [...names.values()]);
  return new Map([...names].map(([slot, name]) => [slot, values.get(name)!]));
}
