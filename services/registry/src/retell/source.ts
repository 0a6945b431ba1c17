import type { RetellImportInput } from '#contracts';
import type { ConfigReader } from './config-reader';
import type { Variables } from './variables';

/** A tool or an edge of the configuration, with all that its conversion needs. */
export interface Source {
  part: ConfigReader;
  state?: string;
  variables: Variables;
  options: Pick<RetellImportInput, 'retell_api_key' | 'retell_agent_id' | 'tool_prefix'>;
}
