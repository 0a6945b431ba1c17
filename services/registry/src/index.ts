import type { ServiceDefinition } from '#runtime';
import { migrations } from './migrations';
import { RegistryModule } from './registry.module';
import { ENTITIES } from './storage/entities';

export const registry: ServiceDefinition = {
  name: 'registry',
  module: RegistryModule,
  database: { migrations, entities: ENTITIES },
};
