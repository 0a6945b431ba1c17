import { type ImportedTool, type ImportRule, ToolbusError, type ToolImportReport } from '#contracts';
import type { JsonObject } from '#json';
import { paceSchemaWork } from '#schema';
import { replacedLimit } from '../../batches/save-batch';
import { redactLiteral } from '../../definitions/credentials';
import { DEFINITION_FORMAT } from '../../definitions/definition-format';
import { isSameBody } from '../../definitions/same-body';
import { Versions } from '../../definitions/versions';
import type { TenantRows } from '../../storage/transactions';
import type { ToolBody } from '../../tools/tool-body';
import { toolKind } from '../../tools/tool-kind';
import type { Conversion } from '../converting/convert';
import type { OperationLabel } from '../converting/source';
import { plainName, UniqueNames } from '../converting/unique-names';
import { lostGuards } from '../rules/lost-guards';
import { ImportRows, type OwnedTool } from './import-rows';
import { lastGenerated, withUserEdits } from './merge-edits';

/** A dry run of more tools than this leaves their definitions out. */
const MAX_PREVIEWS = 100;

interface ImportPlan extends Pick<ToolImportReport, 'tools' | 'skipped' | 'gone' | 'notes'> {
  /** The tools that get a new version, by name. */
  bodies: Map<string, ToolBody>;
  /** The records of ownership that change. */
  owned: OwnedTool[];
  /** Why it cannot be saved. */
  refusals: ToolbusError[];
}

interface PlanOptions {
  name: string;
  prefix: string;
  rules: ImportRule[];
  isPreview: boolean;
  isRefresh: boolean;
}

export async function planImport(
  rows: TenantRows,
  { name: importName, prefix, rules, isPreview, isRefresh }: PlanOptions,
  { candidates, skipped, notChosen, unfit, notes: generalNotes }: Conversion,
): Promise<ImportPlan> {
  const imports = new ImportRows(rows);
  const operations = await imports.operationsOf(importName);
  const formerRules = (await imports.find(importName))?.settings.rules ?? [];
  const held = replacedLimit();
  const leftAlone = new Set([...skipped.map(({ operation }) => operation), ...notChosen]);
  const offered = new Set([...candidates.map(({ operation }) => operation), ...leftAlone]);

  const names = nameTools(candidates, prefix, operations, offered);
  const named = new Set(names);
  const gone = [...operations]
    .filter(([name, operation]) => !leftAlone.has(operation) && !named.has(name))
    .map(([name, operation]) => ({ name, operation }));
  const plan: ImportPlan = {
    tools: [],
    skipped: [...skipped],
    gone,
    notes: [...generalNotes],
    bodies: new Map(),
    owned: [],
    refusals: [],
  };
  const unreached = [...operations].filter(([name]) => !named.has(name));
  for (const [name, operation] of unreached.filter(([, each]) => unfit.includes(each))) {
    const { reason } = skipped.find((each) => each.operation === operation)!;
    const message = `The tool "${name}" would stay without its rules. ${reason} Change the rule, or delete the tool.`;
    plan.refusals.push(new ToolbusError('conflict', message));
  }
  if (rules.length > 0 && unreached.length > 0)
    plan.notes.push(unreachedNote(unreached.map(([name]) => name)));

  for (const [index, { generated, origin, notes, ...label }] of candidates.entries()) {
    const name = names[index]!;
    // One at a time, so that other work gets its turn between the tools of a large import.
    const stored = await new Versions<ToolBody>(rows, 'tool').current(name);
    const wasGenerated = operations.has(name) ? (await imports.recordOf(name))?.generated : undefined;
    if (stored && !wasGenerated) {
      const reason = `A tool named "${name}" exists, and this import does not own it. Delete it, or set another prefix.`;
      plan.skipped.push({ ...label, reason });
      continue;
    }
    const current = stored && (toolKind.mapCredentials(stored.body, redactLiteral) as ToolBody);
    let body = current ?? (DEFINITION_FORMAT.read(generated) as ToolBody);
    try {
      if (stored && wasGenerated && wasGenerated !== generated) {
        await paceSchemaWork();
        const was = lastGenerated(stored.body, wasGenerated);
        const lifted = lostGuards(was, DEFINITION_FORMAT.read(generated) as ToolBody, formerRules).join(', ');
        if (lifted && isRefresh) throw noLongerGuarded(name, lifted);
        if (lifted) notes.push(`The rules no longer set ${lifted}.`);
        body = await withUserEdits(name, stored.body, wasGenerated, generated, notes);
      }
      if (stored && rules.length > 0) {
        const lost = lostGuards(DEFINITION_FORMAT.read(generated) as ToolBody, body, rules);
        if (lost.length > 0) notes.push(`Your edit overrides what a rule sets: ${lost.join(', ')}.`);
      }
    } catch (error) {
      if (!(error instanceof ToolbusError)) throw error;
      plan.refusals.push(error);
      notes.push(error.message);
    }
    const action: ImportedTool['action'] = !current
      ? 'created'
      : isSameBody(current, body)
        ? 'unchanged'
        : 'updated';
    if (action !== 'unchanged') plan.bodies.set(name, body);
    if (wasGenerated !== generated || operations.get(name) !== label.operation)
      plan.owned.push({ name, operation: label.operation, generated });
    const version = (stored?.version ?? 0) + (action === 'unchanged' ? 0 : 1);
    const shown = isPreview && candidates.length <= MAX_PREVIEWS && { definition: body as JsonObject };
    if (shown || action === 'updated') held.spend(stored?.bytes ?? 0);
    plan.tools.push({ name, ...label, action, version, notes, ...shown });
  }
  return plan;
}

/** A refresh may run unattended, so a new id, tag or parameter name must not take a tool out of a rule's reach. */
function noLongerGuarded(name: string, lifted: string): ToolbusError {
  return new ToolbusError(
    'conflict',
    `The rules no longer set ${lifted} for the tool "${name}", as the source or the rules have changed. Import it again, with rules that fit or to accept that.`,
  );
}

const MAX_NAMED = 20;

function unreachedNote(names: string[]): string {
  const others = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '';
  return `Rules do not reach the import's tools that are gone, skipped or not chosen: ${names.slice(0, MAX_NAMED).join(', ')}${others}.`;
}

const MAX_NAME_CHARS = 128;

/**
 * Names each operation's tool. An operation keeps the tool that it has, whatever its id has become. One that
 * has moved to another path finds its tool again by its id.
 *
 * @param owned The operation of each tool that the import owns, by name.
 * @param offered Every operation of the source, chosen or not.
 */
function nameTools(
  labels: OperationLabel[],
  prefix: string,
  owned: Map<string, string>,
  offered: Set<string>,
): string[] {
  const names = new UniqueNames(MAX_NAME_CHARS);
  const held = new Map<string, string>();
  for (const [name, operation] of owned) {
    if (!offered.has(operation)) continue;
    names.take(name);
    if (name.startsWith(prefix)) held.set(operation, name);
  }
  return labels.map(
    ({ operation, id }) => held.get(operation) ?? names.take(prefix + (plainName(id) || 'tool')),
  );
}
