export { compareNumbers, isMultipleOf, isWholeNumber } from './decimal';
export { canonicalJson, jsonEquals } from './equality';
export { ExactNumber, isJsonNumber, isJsonObject } from './json-value';
export type { Json, JsonNumber, JsonObject } from './json-value';
export { isLazy, memberAt } from './lazy';
export { entriesOf, mapValues, mergeObjects, objectOf, ownValue, withoutKeys } from './objects';
export { MAX_JSON_DEPTH, parseJson, parseJsonAsync, parseJsonLazily, parseStoredJson } from './parse';
export { stringifyJson, textOf } from './stringify';
export { JsonError } from './tokenizer';
