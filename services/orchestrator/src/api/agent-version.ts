import { type Caller, invalidField, ToolbusError } from '#contracts';
import type { AgentPin } from '../machine/state';

interface VersionChoice {
  agent?: string;
  agent_version?: number;
  conversation_id?: string;
}

/** The version that a client wants a new conversation kept to. Throws where it may not choose one. */
export function wantedPin(
  caller: Caller,
  { agent, agent_version: version, conversation_id }: VersionChoice,
): Pick<AgentPin, 'version'> | undefined {
  if (version === undefined) return undefined;
  if (!caller.scopes.includes('define'))
    throw new ToolbusError(
      'forbidden',
      'agent_version needs a key with the scope "define". Leave it out to use the serving version.',
    );
  if (conversation_id !== undefined)
    throw invalidField(
      'agent_version',
      'is chosen when a conversation opens, so it cannot go with conversation_id. Leave it out, or give agent to open a new one.',
    );
  if (agent === undefined)
    throw invalidField('agent_version', 'needs agent: a bare model has no versions to choose from.');
  return { version };
}
