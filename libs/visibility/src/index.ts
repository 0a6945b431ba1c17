export { type CallScope, type ModelView, modelViewOf, userViewOf } from './call-result/call-views';
export * from './restricted';
