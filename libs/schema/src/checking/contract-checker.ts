import type { TSchema } from '@sinclair/typebox';
import { _, Ajv, type ValidateFunction } from 'ajv';
import { ExactNumber, type JsonObject } from '#json';
import { countBranchErrors } from '../explaining/branch-counts';
import { explainErrors } from '../explaining/explain-errors';
import type { Problem } from '../explaining/problem';
import { rewriteSchema } from '../structure/subschemas';
import { MAX_FULLY_EXPLAINED_SIZE, measure } from './large-values';

type Checker = (value: unknown) => Problem[];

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
    part.type === 'object' ? { ...part, jsonType: true } : part,
  );
  let validate: ValidateFunction | undefined;
  return (value) => {
    validate ??= firstErrorAjv.compile(schema);
    if (validate(value)) return [];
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
  // To Ajv, an ExactNumber is an object.
  return ajv.addKeyword({
    keyword: 'jsonType',
    code: (context) => {
      const exactNumber = context.gen.scopeValue('func', { ref: ExactNumber });
      context.fail(_`${context.data} instanceof ${exactNumber}`);
    },
  });
}
