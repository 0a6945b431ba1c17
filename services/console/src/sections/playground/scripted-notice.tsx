import type { ReactNode } from 'react';
import type { Model } from '#contracts';
import { path } from '../../api';
import { useModels } from '../../definitions/library';
import { ButtonLink, Notice } from '../../kit';
import { ConnectModelButton } from './connect-model';
import { isOnTrial } from './try-model';
import { type Answerer, useAnsweringModel } from './use-answering-model';

export function isReal(model: Model): boolean {
  return model.provider !== 'scripted' && !isOnTrial(model);
}

/** Warns that the replies are scripted, so that they are not mistaken for a real model's. */
export function ScriptedNotice(answerer: Answerer): ReactNode {
  const { agent } = answerer;
  const { data: models = [] } = useModels();
  const used = useAnsweringModel(answerer);
  if (used?.provider !== 'scripted') return null;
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
