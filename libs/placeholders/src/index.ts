export { fillStrictJson, fillStrictText, fillText, fillWith, InsertBudget, MissingVariable } from './fill';
export { isOutputPath, parsePath, valueAt, EVERY_ITEM, type PathStep } from './paths';
export { placeholdersIn, secretNamesIn, solePlaceholder } from './placeholder';
export { REDACTED, redactor, type Redactor } from './redactor';
export { encodedForms, HIDDEN, maskJson, maskText } from './masking';
export { systemScope } from './system-scope';
export { needsOf, nodeIdsIn } from './node-needs';
export { originOfUrl } from './url-origin';
