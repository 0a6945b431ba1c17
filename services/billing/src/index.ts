import type { ServiceDefinition } from '#runtime';
import { BillingModule } from './billing.module';
import { migrations } from './migrations';

export const billing: ServiceDefinition = {
  name: 'billing',
  module: BillingModule,
  database: { migrations },
};
