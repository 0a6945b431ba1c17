import { LIMITS, ToolbusError, ToolInput } from '#contracts';
import { parseJson, stringifyJson } from '#json';
import { DEFINITION_FORMAT } from '../../definitions/definition-format';
import { checkShape } from '../../definitions/field-checks';
import { normaliseTool } from '../../tools/normalise-tool';
import { DocumentNotes } from '../openapi/notes';
import { openApiOperations } from '../openapi/openapi-operations';
import { Rules, UnfitRule } from '../rules/apply-rules';
import { checkRules, idleRuleNotes } from '../rules/check-rules';
import { mcpOperations } from './mcp-operations';
import { checkPatternsMatch, isChosen } from './operation-filter';
import { type OperationLabel, type Source, type SourceOperation, Unsupported } from './source';
import { toolTags } from './tool-tags';

const MAX_TEXT_CHARS = 500;
const MAX_NOTES = 50;
const ORIGIN = /^(?:[^/?#]*\/\/)?[^/?#]*/;

export interface ConversionJob {
  source: Source;
  text: string;
  /** A pattern may outlive the operations that it was written for. */
  isRefresh: boolean;
}

interface Candidate extends OperationLabel {
  /** The normalised tool as JSON text, which crosses between threads exactly. */
  generated: string;
  origin: string;
  rules?: number[];
  notes: string[];
}

export interface Conversion {
  candidates: Candidate[];
  skipped: (OperationLabel & { reason: string })[];
  notChosen: string[];
  /** The skipped operations that a rule does not fit. */
  unfit: string[];
  /** About the import as a whole. */
  notes: string[];
}

/** Turns a source's text into checked tools. It can take long, so it runs in a worker thread. */
export async function convert({ source, text, isRefresh }: ConversionJob): Promise<Conversion> {
  checkRules(source.settings.rules);
  const documentNotes = new DocumentNotes();
  const operations =
    source.type === 'mcp'
      ? mcpOperations(text, source.settings)
      : await openApiOperations(text, source.settings, documentNotes);
  if (!isRefresh) checkPatternsMatch(operations, source.settings);
  const chosen = new Set(operations.filter((each) => isChosen(each, source.settings)));
  if (chosen.size > LIMITS.importOperations)
    throw tooMany(`${LIMITS.importOperations} operations, and this has ${chosen.size}`);

  const notChosen = operations.filter((each) => !chosen.has(each)).map(({ operation }) => operation);
  const conversion: Conversion = { candidates: [], skipped: [], notChosen, unfit: [], notes: [] };
  const rules = new Rules(source.settings.rules);
  const seen = new Set<string>();
  let bytes = 0;
  for (const each of chosen) {
    const label = {
      operation: each.operation,
      id: cut(each.id),
      tags: each.tags.slice(0, LIMITS.tagsPerTool).map(cut),
    };
    try {
      if (seen.has(each.operation)) throw new Unsupported('It is listed twice.');
      seen.add(each.operation);
      const candidate = { ...label, ...generate(each, rules) };
      conversion.candidates.push(candidate);
      bytes += Buffer.byteLength(candidate.generated + candidate.notes.join(''));
    } catch (error) {
      conversion.skipped.push({ ...label, reason: cut(reasonOf(error)) });
      if (error instanceof UnfitRule) conversion.unfit.push(each.operation);
    }
    // The report lists them, and YAML's aliases can make them far longer than the document.
    bytes += Buffer.byteLength(label.tags.join(''));
    if (bytes > LIMITS.importBytes) throw tooMany(`${LIMITS.importBytes} bytes of tools`);
  }
  conversion.notes = [
    ...shortened(idleRuleNotes(source.settings.rules, rules, [...chosen], isRefresh)),
    ...shortened(documentNotes.list()),
  ];
  return conversion;
}

function generate(each: SourceOperation, rules: Rules): Omit<Candidate, keyof OperationLabel> {
  const notes: string[] = [];
  const tags = toolTags(each.tags, notes);
  const input = { ...each.toTool(notes), ...(tags.length > 0 && { tags }) };
  checkShape(ToolInput, input, 'tool');
  // What is nested too deeply for a PUT could not be saved again after an edit.
  parseJson(stringifyJson(input));
  const matching = rules.matching(each);
  const tool = rules.apply(matching, normaliseTool(input, each.id), each.id);
  checkShape(ToolInput, tool, 'tool');
  const origin = ORIGIN.exec((tool.target as { url: string }).url)![0];
  return {
    generated: DEFINITION_FORMAT.write(tool),
    origin,
    notes: shortened(notes),
    ...(matching.length > 0 && { rules: matching }),
  };
}

function reasonOf(error: unknown): string {
  if (error instanceof Unsupported) return error.message;
  if (error instanceof RangeError) return 'Its schemas or references are nested too deeply, or loop.';
  return `It does not make a valid tool: ${(error as Error).message}`;
}

function cut(text: string): string {
  return text.length > MAX_TEXT_CHARS ? `${text.slice(0, MAX_TEXT_CHARS - 1).toWellFormed()}…` : text;
}

function shortened(notes: string[]): string[] {
  const distinct = [...new Set(notes)];
  const others = distinct.length > MAX_NOTES ? [`There are ${distinct.length - MAX_NOTES} more notes.`] : [];
  return [...distinct.slice(0, MAX_NOTES).map(cut), ...others];
}

function tooMany(limit: string): ToolbusError {
  return new ToolbusError('too_large', `An import takes at most ${limit}. Choose fewer with include.`);
}
