import { _, Ajv, type CodeKeywordDefinition, Name, type Options } from 'ajv';
import { fullFormats } from 'ajv-formats/dist/formats';
import { Ajv2019 } from 'ajv/dist/2019';
import { Ajv2020 } from 'ajv/dist/2020';
import type AjvCore from 'ajv/dist/core';
import { countBranchErrors } from '../explaining/branch-counts';
import type { Dialect } from '../structure/schema-document';
import { useExactKeywords } from './exact-keywords';

const AJV_CLASSES = { 'draft-07': Ajv, '2019-09': Ajv2019, '2020-12': Ajv2020 };

const { date, duration, email, hostname, ipv4, ipv6, uri, uuid } = fullFormats;

/** Any other format is an annotation. Pydantic and Zod mean a time of day, with no zone, by `time`. */
export const CHECKED_FORMATS = {
  ...{ date, duration, email, hostname, ipv4, ipv6, uri, uuid },
  'date-time': fullFormats['date-time'],
  time: fullFormats['iso-time'],
};

/** An Ajv for what users write. It has no `loadSchema`, so it cannot fetch a reference. */
export function newUserAjv(dialect: Dialect, options: Options): AjvCore {
  const ajv = new AJV_CLASSES[dialect]({
    strict: false,
    logger: false,
    allErrors: true,
    verbose: true,
    messages: false,
    ownProperties: true,
    validateSchema: false,
    // These keep the generated code, and the time to generate it, in proportion to the schema.
    inlineRefs: false,
    loopRequired: 8,
    ...options,
    code: { optimize: false, ...options.code },
  });
  // Ajv refuses draft-04's `id`, which is only a name here.
  ajv.removeKeyword('id');
  useExactKeywords(ajv);
  countBranchErrors(ajv);
  initialiseEvaluatedProperties(ajv);
  return ajv;
}

/** `patternProperties` writes to the set of evaluated properties, which a union or a condition may have left unset. */
function initialiseEvaluatedProperties(ajv: AjvCore): void {
  const definition = ajv.getKeyword('patternProperties') as CodeKeywordDefinition;
  const generate = definition.code;
  definition.code = (context, ruleType) => {
    const { props } = context.it;
    if (props instanceof Name) context.gen.assign(props, _`${props} || {}`);
    generate(context, ruleType);
  };
}
