import { invalidField, LIMITS, type Suite, type SuiteInput, ToolbusError } from '#contracts';
import { stringifyJson } from '#json';
import type { BodyOf } from '../definitions/definition-kind';
import { normaliseCase } from './normalise-case';

export type SuiteBody = BodyOf<Suite>;

/** Leaves room for the name, version and author that a read adds, so that what was read can be sent back. */
const MAX_SUITE_BYTES = LIMITS.requestBytes - 4096;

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
  return suite;
}

function checkSize(suite: SuiteBody): void {
  const bytes = Buffer.byteLength(stringifyJson(suite));
  if (bytes <= MAX_SUITE_BYTES) return;
  const message = `bring the suite to ${bytes} bytes as JSON, and it may have ${MAX_SUITE_BYTES}; put some in another suite`;
  throw new ToolbusError('too_large', `cases ${message}`, { errors: [{ field: 'cases', message }] });
}
