export { requiredMaxTokens } from './anthropic';
export { generate } from './generate';
export { wireNames } from './request/wire-names';
export type * from './types';
export { upgradeAssistantMessage } from './upgrade-message';
export { telemetryNameOf } from './vendors';
