import { notFound, ToolbusError, type ToolImportReport } from '#contracts';
import { type Json, jsonEquals } from '#json';
import type { AuditedRows } from '../../audit/audited';
import { saveBatch } from '../../batches/save-batch';
import { checkConnectorsExist, credentialsUsedIn, missingSecretsOf } from '../../definitions/uses';
import type { Vault } from '../../secrets/vault';
import { toolKind } from '../../tools/tool-kind';
import type { Conversion } from '../converting/convert';
import type { Source } from '../converting/source';
import { ImportRows, type StoredImport } from './import-rows';
import { planImport } from './plan-import';

export interface ImportJob {
  name: string;
  source: Source;
  isRefresh: boolean;
  dryRun: boolean;
  /** Whose connection reads the source. It is not stored. */
  user?: string;
}

/** A dry run writes too, for its caller to roll back. It reports a refusal beside the tools, to choose from. */
export async function saveImport(
  rows: AuditedRows,
  vault: Vault,
  job: ImportJob,
  conversion: Conversion,
): Promise<ToolImportReport> {
  const { name, source, dryRun, isRefresh } = job;
  const { prefix = `${name}_`, rules = [] } = source.settings;
  const { tools, skipped, gone, notes, bodies, owned, refusals } = await planImport(
    rows,
    { name, prefix, rules, isPreview: dryRun, isRefresh },
    conversion,
  );
  const uses = Object.entries(source.settings).flatMap(([field, value]) => credentialsUsedIn(value, field));
  const missing = await missingSecretsOf(rows, uses);
  const missing_secrets = missing.map((use) => use.name).sort();
  const report = {
    name,
    dry_run: dryRun,
    tools,
    skipped,
    not_chosen: conversion.notChosen.length,
    gone,
    notes,
    missing_secrets,
  };

  try {
    const imports = new ImportRows(rows);
    const stored = await imports.find(name);
    const origins = acceptedOrigins(job, stored, conversion);
    await checkConnectorsExist(rows, uses);
    if (refusals[0]) throw refusals[0];
    const items = [...bodies].map(([name, body]) => ({
      older: [],
      newest: { kind: toolKind, name, body, field: `tools.${name}` },
    }));
    await saveBatch(rows, vault, items);
    const saved = { ...stored, ...source, origins };
    await imports.save(name, saved, owned);
    if (!stored || !jsonEquals(stored as Json, saved as Json)) rows.audit(name, { kind: 'import' });
    return report;
  } catch (error) {
    if (!dryRun || !(error instanceof ToolbusError) || error.code === 'unavailable') throw error;
    return { ...report, refusal: { code: error.code, message: error.message } };
  }
}

/** A refresh may run unattended, so it must not let a document send credentials to a new server. */
function acceptedOrigins(
  { name, source, isRefresh }: ImportJob,
  stored: StoredImport | undefined,
  { candidates }: Conversion,
): string[] {
  const origins = [...new Set(candidates.map(({ origin }) => origin))];
  if (stored && stored.type !== source.type) {
    throw new ToolbusError(
      'conflict',
      `The import "${name}" is of the type ${stored.type}. Choose another name.`,
    );
  }
  if (!isRefresh) return origins;
  if (!stored) throw notFound('import', name);
  if (!jsonEquals(stored.settings as Json, source.settings as Json)) {
    throw new ToolbusError(
      'conflict',
      `The settings of the import "${name}" changed meanwhile. Refresh it again.`,
    );
  }
  // The settings then name the server themselves.
  if (source.type === 'mcp' || source.settings.base_url !== undefined) return origins;
  const added = origins.find((origin) => !stored.origins.includes(origin));
  if (added === undefined) return stored.origins;
  throw new ToolbusError(
    'conflict',
    `The source now sends calls to ${added}. To accept that, import it again under the same name.`,
  );
}
