export { type CallScope, type ModelView, modelViewOf, userViewOf } from './call-result/call-views';
export { echoMask } from './call-result/echoes';
export * from './restricted';
