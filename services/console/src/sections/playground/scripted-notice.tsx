import type { ReactNode } from 'react';
import type { Agent, Model } from '#contracts';
import { path, useAll } from '../../api';
import { useModels } from '../../definitions/library';
import { ButtonLink, Notice } from '../../kit';
import { ConnectModelButton } from './connect-model';

export function isReal({ provider }: Model): boolean {
  return provider !== 'scripted';
}

interface NoticeProps {
  agent?: string | null;
  model?: string | null;
}

/** Warns that the replies are scripted, so that they are not mistaken for a real model's. */
export function ScriptedNotice({ agent, model }: NoticeProps): ReactNode {
  const { data: agents } = useAll<Agent>('/v1/agents');
  const { data: models = [] } = useModels();
  const name = model ?? agents?.find((each) => each.name === agent)?.model;
  const used = models.find((each) => each.name === name);
  if (!used || isReal(used)) return null;
  const action = !models.some(isReal) ? (
    <ConnectModelButton size="small" />
  ) : (
    agent && (
      <ButtonLink to={path`/agents/${agent}`} size="small">
        Change its model
      </ButtonLink>
    )
  );
  return (
    <Notice tone="warning" action={action}>
      The model <strong>{used.name}</strong> is scripted. It plays fixed replies and calls in order, whatever
      you write.
    </Notice>
  );
}
