import type { TSchema } from '@sinclair/typebox';
import { _, Ajv, type ValidateFunction } from 'ajv';
import { LIMITS, ToolbusError } from '#contracts';
import { ExactNumber, isJsonObject, isLazy, type JsonObject, memberCount } from '#json';
import { countBranchErrors } from '../explaining/branch-counts';
import { explainErrors } from '../explaining/explain-errors';
import { describeProblems, type Problem } from '../explaining/problem';
import { rewriteSchema } from '../structure/subschemas';
import { MAX_FULLY_EXPLAINED_SIZE, measure } from './large-values';

type Checker = (value: unknown) => Problem[];

/** With one of these, checking an object builds it, which takes half a second for 4 MiB of fields. */
const READING_KEYWORDS = ['properties', 'patternProperties', 'additionalProperties', 'propertyNames'];

const TOO_MANY_FIELDS: Problem = {
  field: '',
  message: `may hold no object of over ${LIMITS.fieldsPerObject} fields`,
};

class TooManyFields extends Error {}

function hasTooManyFields(value: unknown): boolean {
  return isLazy(value) && isJsonObject(value) && memberCount(value) > LIMITS.fieldsPerObject;
}

function requireFewFields(value: unknown): void {
  if (hasTooManyFields(value)) throw new TooManyFields();
}

/** For a request's body, before its fields are read. Throws `too_large`. */
export function checkFieldCount(body: JsonObject): void {
  if (hasTooManyFields(body)) throw refusalOf([TOO_MANY_FIELDS]);
}

/** The error for a request in which a contract checker has found these problems. */
export function refusalOf(errors: Problem[]): ToolbusError {
  if (errors[0] === TOO_MANY_FIELDS)
    return new ToolbusError('too_large', `The body ${TOO_MANY_FIELDS.message}.`);
  return new ToolbusError('invalid_request', describeProblems(errors), { errors });
}

const firstErrorAjv = newAjv(false);
const allErrorsAjv = newAjv(true);
const checkers = new WeakMap<TSchema, Checker>();

/** A checker for one of Toolbus's own schemas. It is compiled once, when first used. */
export function contractChecker(schema: TSchema): Checker {
  let checker = checkers.get(schema);
  if (!checker) checkers.set(schema, (checker = newChecker(schema)));
  return checker;
}

function newChecker(shape: TSchema): Checker {
  const schema = rewriteSchema(shape as JsonObject, (part) =>
    part.type === 'object'
      ? { ...part, jsonType: true, fewFields: READING_KEYWORDS.some((keyword) => keyword in part) }
      : part,
  );
  let validate: ValidateFunction | undefined;
  return (value) => {
    validate ??= firstErrorAjv.compile(schema);
    try {
      if (validate(value)) return [];
    } catch (error) {
      if (error instanceof TooManyFields) return [TOO_MANY_FIELDS];
      throw error;
    }
    let { errors } = validate;
    if (measure(value).size <= MAX_FULLY_EXPLAINED_SIZE) {
      const validateAll = allErrorsAjv.compile(schema);
      if (!validateAll(value)) errors = validateAll.errors;
    }
    return explainErrors(errors ?? [], value, { isContract: true });
  };
}

function newAjv(allErrors: boolean): Ajv {
  const ajv = new Ajv({
    allErrors,
    verbose: true,
    discriminator: true,
    strict: false,
    strictNumbers: true,
    meta: false,
    validateSchema: false,
    validateFormats: false,
    addUsedSchema: false,
  });
  countBranchErrors(ajv);
  ajv.addKeyword({
    keyword: 'fewFields',
    code: ({ gen, data, schema: isRead }) => {
      if (isRead) gen.code(_`${gen.scopeValue('func', { ref: requireFewFields })}(${data})`);
    },
  });
  // To Ajv, an ExactNumber is an object.
  return ajv.addKeyword({
    keyword: 'jsonType',
    code: (context) => {
      const exactNumber = context.gen.scopeValue('func', { ref: ExactNumber });
      context.fail(_`${context.data} instanceof ${exactNumber}`);
    },
  });
}
