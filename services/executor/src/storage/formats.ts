import type { BillingContext, HiddenValue, SystemContext, TenantLimits } from '#contracts';
import { storedFormat } from '#database';
import type { JsonObject } from '#json';
import type { CallProgress, CallSpec } from '../calls/stored-call';

interface SpecV1 {
  variables: JsonObject;
  hiddenVariables?: string[];
  hiddenValues?: HiddenValue[];
  system: SystemContext;
}

export const SPEC_FORMAT = storedFormat<CallSpec>([
  ({ variables, hiddenVariables, hiddenValues, system, ...spec }: SpecV1) => ({
    ...spec,
    scope: { variables, hidden_variables: hiddenVariables, hidden_values: hiddenValues, system },
  }),
]);

interface ProgressV1 {
  limits: TenantLimits;
  terms?: BillingContext;
}

export const PROGRESS_FORMAT = storedFormat<CallProgress, string>([
  ({ limits, terms, ...progress }: ProgressV1, tenantId) => ({
    ...progress,
    context: { tenant_id: tenantId, limits, billing: terms },
  }),
]);
