import { invalidField, REDACTED, SecretName } from '#contracts';
import type { DefinitionChange, ImportReport } from '#contracts';
import { differencesOf, type Json } from '#json';
import type { AuditedRows } from '../audit/audited';
import { literalNameIn, redactLiteral } from '../definitions/credentials';
import { countCustomTools } from '../definitions/save-version';
import { credentialSlotsOf } from '../definitions/stored-credentials';
import { checkConnectorsExist, missingSecretsOf, recordUses } from '../definitions/uses';
import { checkCustomToolCount } from '../plans/plan-rows';
import { isLiteralName } from '../secrets/secret-names';
import type { Vault } from '../secrets/vault';
import { ByteLimit, MIB } from '../storage/byte-limit';
import type { LockedRows } from '../storage/transactions';
import { noteDroppedCases } from '../suites/dropped-cases';
import { type DefinitionHistory, locating } from './check-batch';
import { checkServingUntouched } from './check-serving-untouched';
import { HistoryWriter, type Written } from './history-writer';

const SECRET_NAME = new RegExp(SecretName.pattern!);

const MAX_REPLACED_BYTES = 48 * MIB;

/** A small request can name many large definitions, which are all held to report their differences. */
export function replacedLimit(): ByteLimit {
  return new ByteLimit(
    MAX_REPLACED_BYTES,
    `One request may replace ${MAX_REPLACED_BYTES} bytes of definitions. Save fewer at a time.`,
  );
}

/**
 * Stores everything first and checks references afterwards. So order does not matter, and a tool can change
 * together with the agent that overrides it. With `draft`, agents are saved as drafts, and nothing that serves may change.
 */
export async function saveBatch(
  rows: AuditedRows,
  vault: Vault,
  histories: DefinitionHistory[],
  draft = false,
): Promise<Omit<ImportReport, 'dry_run'>> {
  const writer = new HistoryWriter(rows, vault, draft);
  const written: Written[] = [];
  const replaced = replacedLimit();
  for (const history of histories) {
    const one = await writer.write(history);
    written.push(one);
    replaced.spend(one.before?.bytes ?? 0);
    if (!one.asDraft) await recordUses(rows, one.item.kind.name, one.item.name, []);
  }
  if (written.some(addsCustomTool)) checkCustomToolCount(rows.plan, await countCustomTools(rows));

  const missing = new Set<string>();
  for (const one of written) {
    for (const name of await locating(one.item.field, () => link(rows, one))) missing.add(name);
  }
  if (draft) await checkServingUntouched(rows, written);
  for (const kind of new Set(written.map(({ item }) => item.kind))) {
    const changed = written
      .filter(({ item, isChanged, asDraft }) => item.kind === kind && isChanged && !asDraft)
      .map(({ item, before, after }) => ({ name: item.name, before: before?.body, after: after.body }));
    await kind.checkStored?.(rows, changed);
    await kind.activate?.(rows, changed);
  }
  const changes: DefinitionChange[] = written.map(describeChange);
  const notes = written.flatMap(noteDroppedCases);
  return { changes, missing_secrets: [...missing].sort(), ...(notes.length > 0 && { notes }) };
}

function addsCustomTool({ item: { kind, body }, before }: Written): boolean {
  return Boolean(kind.isCustomTool?.(body) && !(before && kind.isCustomTool(before.body)));
}

/** Gives the names of the secrets that are still to be set. */
async function link(rows: LockedRows, { item: { kind, name, body }, asDraft }: Written): Promise<string[]> {
  const uses = await kind.link(body, name, rows);
  await checkConnectorsExist(rows, uses);
  const missing = await missingSecretsOf(rows, uses);
  const unfit = missing.find((use) => !SECRET_NAME.test(use.name) || isLiteralName(use.name));
  if (unfit)
    throw invalidField(unfit.field, `needs the secret "${unfit.name}", a name that no secret can have`);
  if (!asDraft) await recordUses(rows, kind.name, name, uses);
  return missing.map((use) => use.name);
}

const NEW_CREDENTIAL = `${REDACTED} (new)`;

function describeChange({ item: { kind, name }, before, after, isChanged }: Written): DefinitionChange {
  const subject = { kind: kind.name, name, version: after.version, ...(after.draft && { draft: true }) };
  if (!before) return { ...subject, action: 'created', differences: [] };
  if (!isChanged) return { ...subject, action: 'unchanged', differences: [] };

  const held = credentialSlotsOf(kind, before.body);
  const was = kind.mapCredentials(before.body, redactLiteral);
  const is = kind.mapCredentials(after.body, ({ slot, value }) => {
    if (!literalNameIn(value)) return value;
    return held.get(slot) === value ? REDACTED : NEW_CREDENTIAL;
  });
  return { ...subject, action: 'updated', differences: differencesOf(was as Json, is as Json) };
}
