import type { ReactNode } from 'react';
import { pageOf } from '../../definitions/kinds';
import { useAgentVersion } from '../../definitions/library';
import { ButtonLink, Notice } from '../../kit';
import type { Answerer } from './use-answering-model';

/** Warns that trying a draft is no test. */
export function VersionNotice({ agent, agent_version }: Answerer): ReactNode {
  const version = useAgentVersion(agent, agent_version).data;
  if (!agent || !agent_version) return null;
  const action = (
    <ButtonLink size="small" to={pageOf('agent', agent)}>
      Open the agent
    </ButtonLink>
  );
  return (
    <Notice tone="warning" action={action}>
      This chat keeps to {version?.draft ? 'draft' : 'version'} {agent_version}.{' '}
      <strong>Its calls are real:</strong> live tools run and take effect.
    </Notice>
  );
}
