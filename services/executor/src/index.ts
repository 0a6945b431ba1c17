import type { ServiceDefinition } from '#runtime';
import { ExecutorModule } from './executor.module';
import { migrations } from './migrations';

export const executor: ServiceDefinition = {
  name: 'executor',
  module: ExecutorModule,
  database: { migrations },
};
