import type { ErrorObject } from 'ajv';
import type { Json } from '#json';
import { memberOf, unescapePointer } from '../structure/schema-document';
import type { Place } from '../structure/subschemas';
import { type ErrorTree, nestErrors } from './branch-counts';
import { fieldAt, type Problem } from './problem';
import { expecting, type Fault, faultOf, listed } from './wording';

const MAX_PROBLEMS = 20;

/** These only repeat that something inside them failed. */
const WRAPPERS = new Set(['if', 'propertyNames']);

interface ExplainOptions {
  /** The value is checked against one of Toolbus's own schemas. */
  isContract?: boolean;
  /** The path of the value itself. */
  field?: string;
}

/** One problem for each faulty field, in words that a person or a model can act on. */
export function explainErrors(
  errors: ErrorObject[],
  value: unknown,
  options: ExplainOptions = {},
): Problem[] {
  const problems = new Map<string, Problem>();
  for (const fault of faultsOf(nestErrors(errors), options.isContract ?? false)) {
    const field = fieldAt(placeOf(fault, value as Json), options.field);
    if (!problems.has(field)) problems.set(field, { field, message: fault.message });
  }
  return problems.size > 0 ? [...problems.values()] : [{ field: options.field ?? '', message: 'is invalid' }];
}

function faultsOf(trees: ErrorTree[], isContract: boolean): Fault[] {
  const specific = trees.filter(({ error }) => !WRAPPERS.has(error.keyword)).slice(0, MAX_PROBLEMS);
  const faults = specific.flatMap(({ error, branches }): Fault[] => {
    if ((error.keyword === 'anyOf' || error.keyword === 'oneOf') && !error.params.passing) {
      const faultsByBranch = branches.map((branch) => faultsOf(branch, isContract));
      return likeliestFaults(error.instancePath, faultsByBranch);
    }
    const fault = faultOf(error, isContract);
    if (error.propertyName === undefined) return [fault];
    const message = `has a name that ${fault.message}`;
    return [{ pointer: fault.pointer, key: error.propertyName, kind: 'other', message }];
  });
  return faults.slice(0, MAX_PROBLEMS);
}

/** A pointer does not tell an index from a key such as "0"; the value does. */
function placeOf({ pointer, key }: Fault, root: Json): Place {
  let value: Json | undefined = root;
  const steps = pointer.split('/').slice(1).map(unescapePointer);
  const place = steps.map((step) => {
    const isIndex = Array.isArray(value);
    value = memberOf(value, step);
    return isIndex ? Number(step) : step;
  });
  return key === undefined ? place : [...place, key];
}

/** Of a union that nothing matched: the faults of the variant that was most likely meant. */
function likeliestFaults(pointer: string, branches: Fault[][]): Fault[] {
  const wrongValue = (fault: Fault): boolean => !!fault.expected && pathOf(fault) === pointer;
  const rightType = branches.filter((faults) => !faults.some(wrongValue));
  if (rightType.length === 0) return [merged(branches.flatMap((faults) => faults.find(wrongValue) ?? []))];

  const isTag = (fault: Fault): boolean => fault.kind === 'choice' && parentOf(pathOf(fault)) === pointer;
  const [tag] = (rightType[0] ?? []).filter(isTag).flatMap((first) => {
    const same = rightType.map((faults) => faults.find((other) => pathOf(other) === pathOf(first)));
    return same.every((fault): fault is Fault => !!fault && isTag(fault)) ? [merged(same)] : [];
  });
  if (tag && rightType.length > 1) return [tag];

  const rightTag = rightType.filter((faults) => !faults.some(isTag));
  const candidates = rightTag.length > 0 ? rightTag : rightType;
  return oneMissingOf(pointer, candidates) ?? candidates.reduce((a, b) => (b.length < a.length ? b : a));
}

/** For variants that each lack one field and nothing else. */
function oneMissingOf(pointer: string, branches: Fault[][]): Fault[] | undefined {
  const lacksOne = (faults: Fault[]): boolean =>
    faults.length === 1 && faults[0]?.kind === 'missing' && faults[0].pointer === pointer;
  const keys = [...new Set(branches.map((faults) => faults[0]?.key ?? ''))];
  if (keys.length < 2 || !branches.every(lacksOne)) return undefined;
  return [{ pointer, kind: 'other', message: `must have ${listed(keys, 'or')}` }];
}

function merged(faults: Fault[]): Fault {
  const kind = faults.some((fault) => fault.kind === 'choice') ? 'choice' : 'type';
  const expected = new Set(faults.flatMap((fault) => fault.expected ?? []));
  return expecting(faults[0] ?? { pointer: '' }, kind, [...expected]);
}

function pathOf({ pointer, key }: Fault): string {
  return key === undefined ? pointer : `${pointer}/${key}`;
}

function parentOf(pointer: string): string {
  return pointer.slice(0, pointer.lastIndexOf('/'));
}
