import { LIMITS, ToolbusError, ToolInput } from '#contracts';
import { parseJson, stringifyJson } from '#json';
import { DEFINITION_FORMAT } from '../../definitions/definition-format';
import { checkShape } from '../../definitions/field-checks';
import { normaliseTool } from '../../tools/normalise-tool';
import { openApiOperations } from '../openapi/openapi-operations';
import { mcpOperations } from './mcp-operations';
import { checkPatternsMatch, isChosen } from './operation-filter';
import { type OperationLabel, type Source, type SourceOperation, Unsupported } from './source';

const MAX_TEXT_CHARS = 500;
const MAX_LISTED = 20;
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
  notes: string[];
}

export interface Conversion {
  candidates: Candidate[];
  skipped: (OperationLabel & { reason: string })[];
  notChosen: string[];
}

/** Turns a source's text into checked tools. It can take long, so it runs in a worker thread. */
export async function convert({ source, text, isRefresh }: ConversionJob): Promise<Conversion> {
  const operations =
    source.type === 'mcp'
      ? mcpOperations(text, source.settings)
      : await openApiOperations(text, source.settings);
  if (!isRefresh) checkPatternsMatch(operations, source.settings);
  const chosen = new Set(operations.filter((each) => isChosen(each, source.settings)));
  if (chosen.size > LIMITS.importOperations)
    throw tooMany(`${LIMITS.importOperations} operations, and this has ${chosen.size}`);

  const notChosen = operations.filter((each) => !chosen.has(each)).map(({ operation }) => operation);
  const conversion: Conversion = { candidates: [], skipped: [], notChosen };
  const seen = new Set<string>();
  let bytes = 0;
  for (const each of chosen) {
    const label = {
      operation: each.operation,
      id: cut(each.id),
      tags: each.tags.slice(0, MAX_LISTED).map(cut),
    };
    try {
      if (seen.has(each.operation)) throw new Unsupported('It is listed twice.');
      seen.add(each.operation);
      const candidate = { ...label, ...generate(each) };
      conversion.candidates.push(candidate);
      bytes += Buffer.byteLength(candidate.generated + candidate.notes.join(''));
    } catch (error) {
      conversion.skipped.push({ ...label, reason: cut(reasonOf(error)) });
    }
    // The report lists them, and YAML's aliases can make them far longer than the document.
    bytes += Buffer.byteLength(label.tags.join(''));
    if (bytes > LIMITS.importBytes) throw tooMany(`${LIMITS.importBytes} bytes of tools`);
  }
  return conversion;
}

function generate(each: SourceOperation): Omit<Candidate, keyof OperationLabel> {
  const notes: string[] = [];
  const input = each.toTool(notes);
  checkShape(ToolInput, input, 'tool');
  // What is nested too deeply for a PUT could not be saved again after an edit.
  parseJson(stringifyJson(input));
  const tool = normaliseTool(input, each.id);
  const origin = ORIGIN.exec((tool.target as { url: string }).url)![0];
  return { generated: DEFINITION_FORMAT.write(tool), origin, notes: notes.slice(0, MAX_LISTED).map(cut) };
}

function reasonOf(error: unknown): string {
  if (error instanceof Unsupported) return error.message;
  if (error instanceof RangeError) return 'Its schemas or references are nested too deeply, or loop.';
  return `It does not make a valid tool: ${(error as Error).message}`;
}

function cut(text: string): string {
  return text.slice(0, MAX_TEXT_CHARS);
}

function tooMany(limit: string): ToolbusError {
  return new ToolbusError('too_large', `An import takes at most ${limit}. Choose fewer with include.`);
}
