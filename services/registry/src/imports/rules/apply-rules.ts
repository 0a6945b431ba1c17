import { type ImportRule, ToolbusError } from '#contracts';
import { type JsonObject, mergeObjects, ownValue } from '#json';
import { declaredParameterNames } from '#schema';
import { mergeInputs, mergeOutputs } from '../../agents/overrides';
import { normaliseTool } from '../../tools/normalise-tool';
import type { ToolBody } from '../../tools/tool-body';
import { matchesAny } from '../converting/operation-filter';
import { type OperationLabel, Unsupported } from '../converting/source';
import { objectIn } from '../openapi/api-document';
import { argumentsNamed } from './argument-names';

/** A tool cannot be made as its rules ask. Without them it could show or do what they forbid. */
export class UnfitRule extends Unsupported {}

/** The rules of one import. It remembers which of their inputs have met a parameter. */
export class Rules {
  private readonly metInputs: Set<string>[];

  constructor(private readonly rules: ImportRule[] = []) {
    this.metInputs = rules.map(() => new Set());
  }

  /** The indexes of the rules that match. */
  matching(label: OperationLabel): number[] {
    return this.rules.flatMap(({ match }, index) => (matchesAny([match].flat(), label) ? index : []));
  }

  /** The tool with these rules applied, in order. Throws `UnfitRule`. */
  apply(matching: number[], tool: ToolBody, id: string): ToolBody {
    if (matching.length === 0) return tool;
    const ruled = matching.reduce((result, index) => this.withRule(result, index), tool);
    try {
      return normaliseTool(ruled, id);
    } catch (error) {
      if (!(error instanceof ToolbusError)) throw error;
      const fields = matching.map((index) => `rules[${index}]`).join(', ');
      throw new UnfitRule(`It does not fit ${fields}: ${error.message}`);
    }
  }

  /** The names in a rule's `inputs` that no tool has had so far. */
  unmetInputs(index: number): string[] {
    return Object.keys(this.rules[index]!.inputs ?? {}).filter((name) => !this.metInputs[index]!.has(name));
  }

  private withRule(tool: ToolBody, index: number): ToolBody {
    const { match, inputs = {}, outputs, speech, retry, tags, ...replaced } = this.rules[index]!;
    const ruled: ToolBody = { ...tool, ...replaced };
    if (outputs) ruled.outputs = mergeOutputs(tool.outputs ?? {}, outputs);
    if (speech) ruled.speech = { ...tool.speech, ...speech };
    if (retry) ruled.retry = { ...tool.retry, ...retry };
    if (tags) ruled.tags = [...new Set([...(tool.tags ?? []), ...tags])];
    for (const [name, input] of Object.entries(inputs)) {
      const isInBody = input.visible === false && wholeBodyFields(tool).includes(name);
      const names = argumentsNamed(tool, name);
      if (isInBody || names.length > 0) this.metInputs[index]!.add(name);
      if (isInBody) {
        throw new UnfitRule(
          `rules[${index}] hides "${name}", which here lies inside the one parameter that holds the body.`,
        );
      }
      for (const each of names) ruled.inputs = mergeInputs(ruled.inputs ?? {}, { [each]: input });
    }
    return ruled;
  }
}

/** The fields of a body that is one parameter, or of its items. `inputs` cannot reach them. */
function wholeBodyFields({ target, parameters }: ToolBody): string[] {
  const template = target?.type === 'webhook' ? target.body : undefined;
  if (typeof template !== 'string') return [];
  const body = objectIn(ownValue(objectIn(parameters.properties), template.slice('{input.'.length, -1)));
  const namesIn = (schema: JsonObject): string[] =>
    declaredParameterNames(mergeObjects(schema, { $defs: objectIn(parameters.$defs) }));
  return [body, objectIn(body.items)].flatMap(namesIn);
}
