export { requiredMaxTokens } from './anthropic';
export { generate } from './generate';
export { contentKeyOf, hasFormFor } from './request/wire-files';
export { wireNames } from './request/wire-names';
export { sentParameters } from './sent-parameters';
export type * from './types';
export { upgradeAssistantMessage } from './upgrade-message';
export { telemetryNameOf } from './vendors';
