import type { Provider, Type } from '@nestjs/common';
import { ErasureQueue } from '../erasures/erasure-queue';
import { ErasureRunner } from '../erasures/erasure-runner';
import { ErasureSteps } from '../erasures/erasure-steps';
import { Erasures } from '../erasures/erasures';
import { ErasuresController } from '../erasures/erasures.controller';
import { UserChanges } from './user-changes';
import { UserDirectory } from './user-directory';
import { UserLimits } from './user-limits';
import { UsersController } from './users.controller';

export const USERS: { controllers: Type[]; providers: Provider[]; entities: Type[] } = {
  controllers: [UsersController, ErasuresController],
  providers: [UserChanges, UserLimits, UserDirectory, Erasures, ErasureQueue, ErasureRunner, ErasureSteps],
  entities: [],
};
