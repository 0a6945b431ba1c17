export {
  type CallScope,
  type ModelView,
  modelViewOf,
  type UserView,
  userViewOf,
} from './call-result/call-views';
export { itemScope, loopItems } from './loop-items';
export * from './restricted';
export { mergeUses, variablePathsIn, variablesReadBy, variableUsesOf } from './variable-uses';
export * from './variables';
export { maskMessage } from './call-result/echoes';
export { type CallSecrecy, HiddenValues, visibleVariables } from './stand-ins/hidden-values';
export { scalarsIn, withText } from './stand-ins/scalars';
export { alternativesTo, type Random, scramble } from './stand-ins/scramble';
export { StandIns } from './stand-ins/stand-ins';
