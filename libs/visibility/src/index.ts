export {
  type CallScope,
  type ModelView,
  modelViewOf,
  type UserView,
  userViewOf,
} from './call-result/call-views';
export * from './restricted';
export { mergeUses, variablePathsIn, variablesReadBy, variableUsesOf } from './variable-uses';
export * from './variables';
export { maskMessage } from './call-result/echoes';
