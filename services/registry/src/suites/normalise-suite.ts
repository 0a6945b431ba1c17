import { invalidField, LIMITS, type Suite, type SuiteInput, ToolbusError } from '#contracts';
import { isJsonObject, stringifyJson } from '#json';
import type { BodyOf } from '../definitions/definition-kind';
import { normaliseCase } from './normalise-case';

export type SuiteBody = BodyOf<Suite>;

/** Leaves room for the name, version and author that a read adds, so that what was read can be sent back. */
const MAX_SUITE_BYTES = LIMITS.requestBytes - 4096;

/** In the request that imports a bundle, a case stands this far down. */
const MAX_CASE_DEPTH = LIMITS.jsonDepth - 5;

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
