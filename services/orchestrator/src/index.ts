import type { ServiceDefinition } from '#runtime';
import { migrations } from './migrations';
import { OrchestratorModule } from './orchestrator.module';

export const orchestrator: ServiceDefinition = {
  name: 'orchestrator',
  module: OrchestratorModule,
  database: { migrations },
};
