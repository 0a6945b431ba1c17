export {
  type CallScope,
  capturedVariables,
  type ModelView,
  modelViewOf,
  userScopeOf,
} from './call-result/call-views';
export { echoMask } from './call-result/echoes';
export * from './restricted';
