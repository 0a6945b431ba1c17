import type { Provider, Type } from '@nestjs/common';
import { outboxGauges, UsageRelay } from '#usage';
import { Connectors } from '../connectors/connectors';
import { ConnectedUsers } from './connected-users';
import { ConnectionReader } from './connection-reader';
import { ConnectionTokens } from './connection-tokens';
import { ConnectionWriter } from './connection-writer';
import { Connections } from './connections';
import { ConnectionsController } from './connections.controller';
import { ConsentFlow } from './consent-flow';
import { ConsentStore } from './consent-store';
import { Links } from './links';
import { Discovery } from './oauth/discovery';
import { OAuthClients } from './oauth/oauth-clients';
import { Registrations } from './oauth/registrations';
import { Refresher } from './refresher';
import { Revealer } from './revealer';

export const CONNECTIONS: { controllers: Type[]; providers: Provider[]; entities: Type[] } = {
  controllers: [ConnectionsController],
  providers: [
    Connectors,
    Discovery,
    Registrations,
    OAuthClients,
    ConnectionReader,
    ConnectionWriter,
    Links,
    ConsentStore,
    ConsentFlow,
    Refresher,
    ConnectionTokens,
    Revealer,
    Connections,
    ConnectedUsers,
    UsageRelay,
    outboxGauges('registry'),
  ],
  entities: [],
};
