export { fillStrictJson, fillStrictText, fillText, fillWith, InsertBudget, MissingVariable } from './fill';
export { isOutputPath, parsePath, valueAt, EVERY_ITEM, type PathStep } from './paths';
export { hasMorePlaceholdersThan } from './placeholder';
export { needsOf, nodeIdsIn, placeholdersIn, secretNamesIn, solePlaceholder } from './placeholder';
export { encodedForms, HIDDEN, maskingEditor, maskText, SearchableJson } from './masking';
export { REDACTED, redactor, type Redactor } from './masking';
export { systemScope } from './system-scope';
export { originOfUrl } from './url-origin';
