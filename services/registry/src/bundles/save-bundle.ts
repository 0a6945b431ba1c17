import { Bundle, BUNDLE_FORMAT, checkNotMeantAsDraft, invalidField } from '#contracts';
import type { BundledImport, DefinitionChange, ImportReport } from '#contracts';
import { differencesOf, type JsonObject } from '#json';
import type { AuditedRows } from '../audit/audited';
import type { BatchItem } from '../batches/batch-item';
import { checkBatch, type DefinitionHistory } from '../batches/check-batch';
import { checkNoAgentSearches } from '../batches/check-serving-untouched';
import { saveBatch } from '../batches/save-batch';
import { choicesOf } from '../definitions/field-checks';
import { KINDS } from '../kinds';
import { readEmbeddingModel, setEmbeddingModel } from '../search/search-settings';
import type { Vault } from '../secrets/vault';
import { checkImports, saveImports } from './bundled-imports';
import { sectionOf } from './sections';

const SECTIONS = Object.keys(Bundle.properties).filter((name) => name !== 'format');

interface CheckedBundle {
  /** Its agents are saved as drafts. */
  draft: boolean;
  histories: DefinitionHistory[];
  imports: BundledImport[];
  /** Null asks for none, and a bundle that has no `tool_search` leaves the tenant's alone. */
  embeddingModel: string | null | undefined;
}

/** Runs every check that needs nothing of the tenant's. */
export async function checkBundle(
  { format, imports = [], tool_search, ...sections }: Bundle,
  draft: boolean,
): Promise<CheckedBundle> {
  if (format !== BUNDLE_FORMAT) {
    throw invalidField('bundle.format', `is ${format}, and this Toolbus reads format ${BUNDLE_FORMAT}`);
  }
  const items = Object.entries<JsonObject[]>(sections).flatMap(([section, definitions]): BatchItem[] => {
    const kind = KINDS.find((each) => sectionOf(each) === section);
    const field = `bundle.${section}`;
    if (!kind) throw invalidField(field, `is not known; a bundle holds ${choicesOf(SECTIONS)}`);
    return definitions.map((definition, index) => ({
      kind: kind.name,
      definition,
      field: `${field}[${index}]`,
    }));
  });
  for (const { definition, field } of draft ? [] : items)
    checkNotMeantAsDraft(definition, `${field}.draft`, 'import with draft');
  return {
    draft,
    histories: await checkBatch(items),
    imports: await checkImports(imports),
    embeddingModel: tool_search && (tool_search.embedding_model ?? null),
  };
}

export async function saveBundle(
  rows: AuditedRows,
  vault: Vault,
  { draft, histories, imports, embeddingModel }: CheckedBundle,
): Promise<Omit<ImportReport, 'dry_run'>> {
  const before = embeddingModel === undefined ? null : await readEmbeddingModel(rows);
  const definitions = await saveBatch(rows, vault, histories, draft);
  const { changes, missing_secrets, notes: importNotes } = await saveImports(rows, imports);
  const notes = [...(definitions.notes ?? []), ...importNotes];
  if (embeddingModel !== undefined) {
    if (draft && embeddingModel !== before) await checkNoAgentSearches(rows);
    await setEmbeddingModel(rows, embeddingModel, 'bundle.tool_search.embedding_model');
    changes.push(toolSearchChange(before, embeddingModel));
  }
  return {
    changes: [...definitions.changes, ...changes],
    missing_secrets: [...new Set([...definitions.missing_secrets, ...missing_secrets])].sort(),
    ...(notes.length > 0 && { notes }),
  };
}

function toolSearchChange(before: string | null, after: string | null): DefinitionChange {
  const differences = differencesOf(before, after, 'embedding_model');
  const action = differences.length > 0 ? 'updated' : 'unchanged';
  return { kind: 'tool search', name: 'settings', action, version: 0, differences };
}
