import type { ValidateFunction } from 'ajv';
import type { JsonObject } from '#json';
import { validateExactly } from '../checking/exact-keywords';
import { compilePattern } from '../checking/patterns';
import { newUserAjv } from '../checking/user-ajv';
import { explainErrors } from '../explaining/explain-errors';
import { fieldAt, type Problem } from '../explaining/problem';
import { type Dialect, dialectOf, isMetaSchema, META_SCHEMAS } from '../structure/schema-document';
import { type SchemaDocument } from '../structure/schema-document';
import { listIn, membersOf, type Place } from '../structure/subschemas';

/** How many schemas one value may be tried against, once references are followed. */
const MAX_APPLIED = 10_000;

/** Ajv nests the code of each branch in that of the one before, and 2,000 overflow the stack. */
const MAX_BRANCHES = 600;

const metaValidators = new Map<Dialect, ValidateFunction>();

export function metaValidatorFor(dialect: Dialect): ValidateFunction {
  let validate = metaValidators.get(dialect);
  if (!validate) {
    const ajv = newUserAjv(dialect, { validateFormats: false });
    metaValidators.set(dialect, (validate = ajv.compile({ $ref: META_SCHEMAS[dialect] })));
  }
  return validate;
}

/** Why a schema cannot be used, each problem with its place under `field`. */
export function schemaProblems(document: SchemaDocument, field: string): Problem[] {
  const validate = metaValidatorFor(dialectOf(document));
  if (!validateExactly(validate, document.root)) {
    return explainErrors(validate.errors ?? [], document.root, { field }).map(withAdvice);
  }
  const found = [...document.places].flatMap(([schema, place]) => [
    ...unionProblems(schema, place),
    ...patternProblems(schema, place),
    ...referenceProblems(document, schema, place),
  ]);
  const problems = found.length > 0 ? found : expansionProblems(document);
  return problems.map(([place, message]) => ({ field: fieldAt(place, field), message }));
}

type Located = [Place, message: string];

function withAdvice({ field, message }: Problem): Problem {
  const isRequiredFlag = field.endsWith('.required') && message === 'must be an array';
  const advice = ' of names: list a required property in the `required` of the object that holds it';
  return { field, message: isRequiredFlag ? message + advice : message };
}

function unionProblems(schema: JsonObject, place: Place): Located[] {
  const tooWide = ['anyOf', 'oneOf'].filter((keyword) => listIn(schema[keyword]).length > MAX_BRANCHES);
  const message = `must have at most ${MAX_BRANCHES} branches: list plain choices in an \`enum\``;
  return tooWide.map((keyword) => [[...place, keyword], message]);
}

function patternProblems(schema: JsonObject, place: Place): Located[] {
  const patterns = membersOf(schema.patternProperties).map(([source]): [Place, string] => [
    [...place, 'patternProperties', source],
    source,
  ]);
  if (typeof schema.pattern === 'string') patterns.push([[...place, 'pattern'], schema.pattern]);
  return patterns.flatMap(([at, source]): Located[] => {
    try {
      compilePattern(source);
      return [];
    } catch (error) {
      return [[at, `is not a regular expression (${(error as Error).message.split(': ').at(-1)})`]];
    }
  });
}

function referenceProblems(document: SchemaDocument, schema: JsonObject, place: Place): Located[] {
  const { $ref } = schema;
  if (typeof $ref !== 'string' || isMetaSchema($ref) || document.targetOf(schema) !== undefined) return [];
  const message = $ref.startsWith('#')
    ? 'points to nothing in this schema'
    : 'points outside this schema, and nothing is fetched: copy what it names into `$defs`';
  return [[[...place, '$ref'], message]];
}

/** References that loop, or multiply, without ever going deeper into the value. */
function expansionProblems(document: SchemaDocument): Located[] {
  const counts = new Map<JsonObject, number>();
  let problem: Located | undefined;
  const count = (schema: JsonObject): number => {
    const known = counts.get(schema);
    const place = document.places.get(schema) ?? [];
    if (known === Infinity) problem ??= [place, 'refers back to itself with no property or item in between'];
    if (known !== undefined) return known;
    counts.set(schema, Infinity);
    const total = document.appliedBy(schema).reduce((sum, applied) => sum + count(applied), 1);
    if (total > MAX_APPLIED) problem ??= [place, `expands to more than ${MAX_APPLIED} schemas for one value`];
    counts.set(schema, total);
    return total;
  };
  for (const schema of document.places.keys()) count(schema);
  return problem ? [problem] : [];
}
