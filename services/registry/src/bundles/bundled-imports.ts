import { BundledImport, type BundledTool, invalidField, McpSettings, OpenApiSettings } from '#contracts';
import {
  ToolbusError,
  ToolInput,
  type DefinitionChange,
  type ImportReport,
  type ImportRule,
} from '#contracts';
import { differencesOf, type Json, jsonEquals, type JsonObject, stringifyJson } from '#json';
import { paceSchemaWork } from '#schema';
import type { AuditedRows } from '../audit/audited';
import { locating } from '../batches/check-batch';
import { DEFINITION_FORMAT } from '../definitions/definition-format';
import { checkShape } from '../definitions/field-checks';
import { checkConnectorsExist, credentialsUsedIn, missingSecretsOf } from '../definitions/uses';
import { Versions } from '../definitions/versions';
import type { Source } from '../imports/converting/source';
import { checkRules } from '../imports/rules/check-rules';
import { lostGuards } from '../imports/rules/lost-guards';
import { ImportRows, type OwnedTool, type StoredImport } from '../imports/saving/import-rows';
import { lastGenerated } from '../imports/saving/merge-edits';
import { checkSettings } from '../imports/sources/check-settings';
import type { ByteLimit } from '../storage/byte-limit';
import type { TenantRows } from '../storage/transactions';
import type { ToolBody } from '../tools/tool-body';
import { packGenerated, unpackGenerated } from './generated-fields';

/** `tools` has the newest body of every tool, by name. */
export async function exportImports(
  rows: TenantRows,
  tools: Map<string, JsonObject>,
  limit: ByteLimit,
): Promise<BundledImport[]> {
  const imports = new ImportRows(rows);
  const bundled: BundledImport[] = [];
  for (const name of await imports.names()) {
    const { type, settings, origins } = (await imports.find(name))!;
    const owned: BundledTool[] = [];
    for await (const { generated, ...tool } of imports.scanOwned(name)) {
      owned.push({ ...tool, ...packGenerated(fieldsOf(generated), tools.get(tool.name)!) });
    }
    bundled.push({ name, type, settings: settings as JsonObject, origins, tools: owned });
    limit.spend(Buffer.byteLength(stringifyJson(bundled.at(-1))));
  }
  return bundled;
}

const fieldAt = (index: number): string => `bundle.imports[${index}]`;

/** Runs every check that needs nothing of the tenant's. */
export async function checkImports(given: JsonObject[]): Promise<BundledImport[]> {
  const names = new Map<string, number>();
  for (const [index, item] of given.entries()) {
    await paceSchemaWork();
    await locating(fieldAt(index), async () => {
      checkShape(BundledImport, item, '');
      const { name, type, settings, tools = [] } = item as BundledImport;
      if (names.has(name))
        throw invalidField(
          'name',
          `is "${name}", as is that of ${fieldAt(names.get(name)!)}; keep one of them`,
        );
      names.set(name, index);
      const owned = new Set<string>();
      for (const [at, tool] of tools.entries()) {
        if (owned.has(tool.name))
          throw invalidField(`tools[${at}].name`, `is "${tool.name}" again; keep one`);
        owned.add(tool.name);
        checkShape(ToolInput, tool.original ?? {}, `tools[${at}].original`);
      }
      await locating('settings', async () => {
        checkShape(type === 'mcp' ? McpSettings : OpenApiSettings, settings, '');
        const source = { type, settings } as Source;
        checkSettings(source);
        checkRules(source.settings.rules);
      });
    });
  }
  return given as BundledImport[];
}

type Saved = Required<Omit<ImportReport, 'dry_run'>>;

/** Reads no source. The tools must have been stored. */
export async function saveImports(rows: AuditedRows, bundled: BundledImport[]): Promise<Saved> {
  const saved: Saved = { changes: [], missing_secrets: [], notes: [] };
  for (const [index, item] of bundled.entries()) {
    await locating(fieldAt(index), async () => {
      const uses = credentialsUsedIn(item.settings, 'settings');
      await checkConnectorsExist(rows, uses);
      saved.missing_secrets.push(...(await missingSecretsOf(rows, uses)).map(({ name }) => name));
      const change = await saveOne(rows, item);
      saved.changes.push(change);
      const hasNewSettings = change.differences.some(({ field }) => field.startsWith('settings'));
      if (hasNewSettings || (change.action === 'created' && !item.tools?.length))
        saved.notes.push(`The settings of the import "${item.name}" apply to its tools at its next refresh.`);
    });
  }
  return saved;
}

async function saveOne(rows: AuditedRows, item: BundledImport): Promise<DefinitionChange> {
  const { name, type, settings, tools = [] } = item;
  const imports = new ImportRows(rows);
  const before = await imports.find(name);
  if (before && before.type !== type)
    throw new ToolbusError(
      'conflict',
      `The import "${name}" is of the type ${before.type}. Choose another name.`,
    );
  const after = { type, settings, origins: item.origins ?? before?.origins ?? [] } as StoredImport;
  const owned = await changedRecords(rows, name, tools, standingRules(before, after));

  const subject = { kind: 'import', name, version: 0 };
  const differences = before ? differencesOf(before as Json, after as Json) : [];
  if (before && owned.length > 0) differences.push({ field: 'tools', after: owned.map((tool) => tool.name) });
  if (before && differences.length === 0) return { ...subject, action: 'unchanged', differences };
  await imports.save(name, after, owned);
  rows.audit(name, { kind: 'import' });
  return { ...subject, action: before ? 'updated' : 'created', differences };
}

/** The tenant's rules, if the bundle keeps every one. One that changes a rule may mean to lift what it set. */
function standingRules(before: StoredImport | undefined, after: StoredImport): ImportRule[] {
  const [former, given] = [before?.settings.rules ?? [], after.settings.rules ?? []];
  return former.every((rule) => given.some((each) => jsonEquals(each as Json, rule as Json))) ? former : [];
}

async function changedRecords(
  rows: TenantRows,
  importName: string,
  tools: BundledTool[],
  rules: ImportRule[],
): Promise<OwnedTool[]> {
  const imports = new ImportRows(rows);
  const changed: OwnedTool[] = [];
  for (const [index, tool] of tools.entries()) {
    const { name, operation } = tool;
    const field = `tools[${index}].name`;
    const stored = await new Versions<JsonObject>(rows, 'tool').current(name);
    if (!stored)
      throw invalidField(
        field,
        `names the tool "${name}", which does not exist; add it, or remove this entry`,
      );
    const record = await imports.recordOf(name);
    if (record && record.import !== importName)
      throw invalidField(field, `names the tool "${name}", which the import "${record.import}" owns`);
    const known = record && fieldsOf(record.generated);
    const generated = unpackGenerated(tool, stored.body, known);
    if (known && record.operation === operation && jsonEquals(known, generated)) continue;
    const owned = { name, operation, generated: DEFINITION_FORMAT.write(generated) };
    if (record && rules.length > 0) checkStillGuarded(stored.body as ToolBody, record, owned, rules);
    changed.push(owned);
  }
  return changed;
}

/** A bundle that was exported before a rule reached a tool has that tool without the rule's guards. A user's edit may lift them. */
function checkStillGuarded(tool: ToolBody, was: OwnedTool, is: OwnedTool, rules: ImportRule[]): void {
  const guarded = lastGenerated(tool, was.generated);
  const unrecorded = lostGuards(guarded, lastGenerated(tool, is.generated), rules);
  const lost = lostGuards(guarded, tool, rules).filter((guard) => unrecorded.includes(guard));
  if (lost.length === 0) return;
  throw new ToolbusError(
    'conflict',
    `The import's rules have set ${lost.join(', ')} for the tool "${is.name}", and the bundle has it without. Export again, or add that to the tool in the bundle.`,
  );
}

function fieldsOf(generated: string): JsonObject {
  return DEFINITION_FORMAT.read(generated) as JsonObject;
}
