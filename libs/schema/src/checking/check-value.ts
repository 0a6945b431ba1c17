import { type Json, type JsonObject, runAtOnce } from '#json';
import { explainErrors } from '../explaining/explain-errors';
import type { Problem } from '../explaining/problem';
import { type CompiledSchema, compileSchema } from './compile-schema';
import { validateExactly } from './exact-keywords';
import { builtForCheck, MAX_FULLY_EXPLAINED_SIZE, type Measure, measure } from './large-values';
import { TimeLimitExceeded, withinCpuBudget } from './time-limits';

/** A schema's size times a value's, below which a check is over in a few milliseconds. */
const SURELY_QUICK = 2_000_000;
const BASE_LIMIT_MS = 200;
const SIZE_PER_EXTRA_MS = 2048;

const TIMED_OUT: Problem = {
  field: '',
  message: 'takes too long to check: send a shorter one, or simplify the patterns and unions of the schema',
};

const VALIDATOR_FAILED: Problem = {
  field: '',
  message: 'cannot be checked, because the validator fails on the schema: simplify its unions and conditions',
};

/** What is wrong with a value, for a schema that `normaliseSchema` has passed. The value is left as it is. */
export function checkValue(schema: JsonObject, value: Json): Problem[] {
  const measured = measure(value);
  if (!measured.hasLazyPart) return check(schema, value, measured);
  return check(schema, runAtOnce(builtForCheck(schema, value)), measured);
}

function check(schema: JsonObject, value: Json, { size, hasExactNumber }: Measure): Problem[] {
  const problems = runBounded(schema, size, ({ validate }) => {
    try {
      if (hasExactNumber ? validateExactly(validate, value) : validate(value)) return [];
    } catch (error) {
      // A fault in the generated code recurs with each try, so work that threw it would never end.
      if ((error as Error).name === 'TypeError') return [VALIDATOR_FAILED];
      throw error;
    }
    const errors = validate.errors ?? [];
    // They hold the value, which the cache should not keep alive.
    validate.errors = null;
    return explainErrors(errors, value);
  });
  return problems ?? [TIMED_OUT];
}

/** Whether `checkValue` gave up, so that the value may match after all. */
export function isUndecided(problems: Problem[]): boolean {
  return [TIMED_OUT, VALIDATOR_FAILED].some(({ message }) => message === problems[0]?.message);
}

/** Gives nothing if the work took too long. */
export function runBounded<T>(
  schema: JsonObject,
  valueSize: number,
  work: (compiled: CompiledSchema) => T,
): T | undefined {
  return unlessTooSlow(() => {
    const ready = compileSchema(schema, valueSize <= MAX_FULLY_EXPLAINED_SIZE);
    if (!ready.mayBeSuperlinear && ready.key.length * valueSize < SURELY_QUICK) return work(ready);
    return withinCpuBudget(limitMsFor(ready, valueSize), () => work(ready), ready);
  });
}

/** As `runBounded`, for work that may be slow on any schema. Running out of time does not shorten the schema's checks. */
export function runTimed<T>(
  schema: JsonObject,
  valueSize: number,
  work: (compiled: CompiledSchema) => T,
): T | undefined {
  return unlessTooSlow(() => {
    const ready = compileSchema(schema, valueSize <= MAX_FULLY_EXPLAINED_SIZE);
    return withinCpuBudget(limitMsFor(ready, valueSize), () => work(ready), ready.document);
  });
}

function limitMsFor({ key }: CompiledSchema, valueSize: number): number {
  return BASE_LIMIT_MS + (key.length + valueSize) / SIZE_PER_EXTRA_MS;
}

function unlessTooSlow<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof TimeLimitExceeded) && (error as Error).name !== 'RangeError') throw error;
    return undefined;
  }
}
