import { v4 as randomUUID } from 'uuid';
import { type Conversation, hasTurnEnded, type Model, type ModelInput, type Turn } from '#contracts';
import { api, path } from '../../api';

/** Only a saved model can be asked. Its name says that it is on trial, also to a page that is loaded meanwhile. */
const TRIAL_PREFIX = 'unchecked-';
const TRIAL_NAME = new RegExp(`^${TRIAL_PREFIX}[0-9a-f]{8}$`);
/** No model is waited for this long, so such a trial's page has gone. */
const ABANDONED_MS = 600_000;
const PAUSE_MS = 1000;

export function isOnTrial({ name }: Model): boolean {
  return TRIAL_NAME.test(name);
}

/** Rejects with the reason unless the model answers. It also removes the abandoned trials among `saved`. */
export async function tryModel(definition: ModelInput, saved: Model[]): Promise<void> {
  const abandoned = saved.filter(
    (model) => isOnTrial(model) && Date.now() - Date.parse(model.created_at) > ABANDONED_MS,
  );
  await Promise.allSettled(abandoned.map(({ name }) => api.delete(path`/v1/models/${name}`)));
  const name = TRIAL_PREFIX + randomUUID().slice(0, 8);
  // A wrong address would otherwise be waited out as an outage.
  await api.put(path`/v1/models/${name}`, { ...definition, patience_ms: 0 });
  try {
    await greet(name);
  } finally {
    await api.delete(path`/v1/models/${name}`);
  }
}

async function greet(model: string): Promise<void> {
  const { id } = await api.post<Conversation>('/v1/conversations', { model });
  const ask = (): Promise<Turn> =>
    api.post(
      '/v1/turns',
      { conversation_id: id, input: 'Reply with OK.' },
      { idempotencyKey: `greet-${id}` },
    );
  try {
    let turn = await ask();
    // A slow model outlasts the request that waits for it. A repeat joins the turn and waits again.
    while (!hasTurnEnded(turn.status)) {
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      turn = await ask();
    }
    if (turn.status !== 'completed') throw new Error(turn.error?.message ?? 'The check was cancelled.');
  } finally {
    await api.delete(path`/v1/conversations/${id}`);
  }
}
