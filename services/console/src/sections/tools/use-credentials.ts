import type { Connector, Secret } from '#contracts';
import { useAll, useCan } from '../../api';
import type { Option } from '../../kit';
import { placeholderOf } from '../connectors/services';

/** The placeholders that can stand for a credential of a tool. */
export function useCredentials(): { secrets: Secret[]; options: Option[] } {
  const enabled = useCan('define');
  const { data: secrets = [] } = useAll<Secret>('/v1/secrets', { enabled });
  const { data: connectors = [] } = useAll<Connector>('/v1/connectors', { enabled });
  const options = [
    ...secrets.map(({ name }) => ({ value: `{secrets.${name}}`, label: name })),
    ...connectors.map(({ name }) => ({ value: placeholderOf(name), label: `${name} (connection)` })),
  ];
  return { secrets, options };
}
