export { fillStrictJson, fillStrictText, fillText, fillWith, InsertBudget, MissingVariable } from './fill';
export { isOutputPath, parsePath, valueAt, EVERY_ITEM, type PathStep } from './paths';
export { hasMorePlaceholdersThan, placeholderFault } from './placeholder';
export {
  connectionNamesIn,
  needsOf,
  nodeIdsIn,
  placeholdersIn,
  secretNamesIn,
  solePlaceholder,
} from './placeholder';
export { encodedForms, HIDDEN, maskingEditor, maskText, SearchableJson } from './masking';
export { REDACTED, redactor, type Redactor } from './masking';
export { basicAuthSecrets, MIN_SECRET_CHARS } from './secret-parts';
export { systemScope, TIMELESS } from './system-scope';
export { originOfUrl } from './url-origin';
