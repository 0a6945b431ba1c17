import type { Provider, Type } from '@nestjs/common';

export const USERS: { controllers: Type[]; providers: Provider[]; entities: Type[] } = {
  controllers: [],
  providers: [],
  entities: [],
};
