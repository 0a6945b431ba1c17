import type { Provider, Type } from '@nestjs/common';

export const CONNECTIONS: { controllers: Type[]; providers: Provider[]; entities: Type[] } = {
  controllers: [],
  providers: [],
  entities: [],
};
