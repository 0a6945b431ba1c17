import { invalidField, LIMITS, type Suite, type SuiteInput, ToolbusError } from '#contracts';
import { isJsonObject, stringifyJson } from '#json';
import { normaliseSchemaAsync } from '#schema';
import type { BodyOf } from '../definitions/definition-kind';
import { normaliseCase } from './normalise-case';

export type SuiteBody = BodyOf<Suite>;

/** Leaves room for the name, version and author that a read adds, so that what was read can be sent back. */
const MAX_SUITE_BYTES = LIMITS.requestBytes - 4096;

/** In the request that imports a bundle, a case stands this far down. */
const MAX_CASE_DEPTH = LIMITS.jsonDepth - 5;

/** Each is compiled while the tenant's definitions are locked. */
const MAX_OUTPUT_SCHEMAS = 100;

export function normaliseSuite({ description, agent, cases }: SuiteInput): SuiteBody {
  const positions = new Map<string, number>();
  cases.forEach(({ name }, index) => {
    const first = positions.get(name);
    if (first !== undefined)
      throw invalidField(`cases[${index}].name`, `is "${name}", as is that of cases[${first}]; rename one`);
    positions.set(name, index);
  });
  const suite = {
    ...(description !== undefined && { description }),
    agent,
    cases: cases.map((each, index) => normaliseCase(each, `cases[${index}]`)),
  };
  checkSize(suite);
  const tooDeep = suite.cases.findIndex((each) => isDeeperThan(MAX_CASE_DEPTH, each));
  if (tooDeep >= 0) throw invalidField(`cases[${tooDeep}]`, `may nest ${MAX_CASE_DEPTH} levels of JSON`);
  return suite;
}

/** Apart from the other checks, since a large schema is compiled in a thread. */
export async function checkOutputSchemas({ cases }: SuiteBody): Promise<void> {
  const checked = new Set<string>();
  for (const [caseIndex, { turns = [] }] of cases.entries()) {
    for (const [index, { output_schema }] of turns.entries()) {
      if (!output_schema || checked.has(stringifyJson(output_schema))) continue;
      const field = `cases[${caseIndex}].turns[${index}].output_schema`;
      if (checked.add(stringifyJson(output_schema)).size > MAX_OUTPUT_SCHEMAS)
        throw invalidField(field, `is one too many: a suite may have ${MAX_OUTPUT_SCHEMAS} different ones`);
      await normaliseSchemaAsync(output_schema, field);
    }
  }
}

function checkSize(suite: SuiteBody): void {
  const bytes = Buffer.byteLength(stringifyJson(suite));
  if (bytes <= MAX_SUITE_BYTES) return;
  const message = `bring the suite to ${bytes} bytes as JSON, and it may have ${MAX_SUITE_BYTES}; put some in another suite`;
  throw new ToolbusError('too_large', `cases ${message}`, { errors: [{ field: 'cases', message }] });
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (!Array.isArray(value) && !isJsonObject(value)) return false;
  return levels === 0 || Object.values(value).some((member) => isDeeperThan(levels - 1, member));
}
