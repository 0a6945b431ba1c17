export { checkValue, checkValueAsync, isUndecided } from './checking/check-value';
export { contractChecker } from './checking/contract-checker';
export { withSchemaBudgetOf, paceSchemaWork } from './checking/time-limits';
export { describeProblems, type Problem } from './explaining/problem';
export { dropOptionalNulls } from './parameters/optional-nulls';
export { declaredParameterNames, visibleParameters } from './parameters/visible-parameters';
export { normaliseParameters } from './saving/normalise-parameters';
export { normaliseSchema } from './saving/normalise-schema';
export { mapSubschemas } from './structure/subschemas';
