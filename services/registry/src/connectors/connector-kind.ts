import { type Connector, type ConnectorInput, ConnectorName, ConnectorOperations } from '#contracts';
import type { BodyOf, DefinitionKind } from '../definitions/definition-kind';
import { secretsUsedIn } from '../definitions/uses';
import { normaliseConnector } from './normalise-connector';

export const connectorKind: DefinitionKind<ConnectorInput, BodyOf<Connector>> = {
  name: 'connector',
  nameShape: ConnectorName,
  operations: ConnectorOperations,
  normalise: normaliseConnector,
  link: ({ client_secret }) => Promise.resolve(secretsUsedIn(client_secret, 'client_secret')),

  mapCredentials(connector, replace) {
    const { client_secret: value } = connector;
    if (value === undefined) return connector;
    return { ...connector, client_secret: replace({ field: 'client_secret', slot: 'client_secret', value }) };
  },
};
