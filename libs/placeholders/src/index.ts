export { fillStrictJson, fillStrictText, fillText, fillWith, InsertBudget, MissingVariable } from './fill';
export { isOutputPath, parsePath, valueAt, EVERY_ITEM, type PathStep } from './paths';
export { placeholdersIn, secretNamesIn, solePlaceholder } from './placeholder';
export { encodedForms, HIDDEN, maskingEditor, maskText, SearchableJson } from './masking';
export { REDACTED, redactor, type Redactor } from './masking';
export { systemScope } from './system-scope';
export { needsOf, nodeIdsIn } from './node-needs';
export { originOfUrl } from './url-origin';
