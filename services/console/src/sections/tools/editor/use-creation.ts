import { v4 as randomUUID } from 'uuid';
import { etagOf, type Tool, type ToolInput } from '#contracts';
import { api, hasCode, path } from '../../../api';
import { isTemporary } from '../../../api/client';
import { useDraft } from '../../../kit';
import { refusalOf } from '../forms/faults';

interface Attempt {
  name: string;
  body: ToolInput;
  key: string;
}

export interface Creation {
  create(name: string, body: ToolInput): Promise<Tool>;
  forget(): void;
}

/**
 * Saves a new tool. A save whose reply was lost is remembered across edits and reloads, because only its
 * Idempotency-Key can tell whether the tool that now has the name is this one.
 */
export function useCreation(): Creation {
  const unanswered = useDraft<Attempt[]>('new-tool-attempts', []);

  async function create(name: string, body: ToolInput): Promise<Tool> {
    const earlier = unanswered.value;
    const attempt = { name, body, key: randomUUID() };
    unanswered.set([...earlier, attempt]);
    try {
      const tool = (await send(attempt)) ?? (await finishEarlier(earlier, attempt));
      unanswered.discard();
      return tool;
    } catch (error) {
      if (!isTemporary(error)) unanswered.set(earlier);
      throw error;
    }
  }

  return { create, forget: unanswered.discard };
}

/** Gives nothing where the name is taken. */
async function send({ name, body, key }: Attempt): Promise<Tool | undefined> {
  try {
    return await api.put<Tool>(path`/v1/tools/${name}`, body, { ifNoneMatch: '*', idempotencyKey: key });
  } catch (error) {
    if (hasCode(error, 'version_conflict')) return undefined;
    throw error;
  }
}

async function finishEarlier(earlier: Attempt[], { name, body }: Attempt): Promise<Tool> {
  for (const attempt of earlier.filter((one) => one.name === name)) {
    const made = await send(attempt).catch((error: unknown) => {
      if (isTemporary(error)) throw error;
    });
    if (made) return api.put<Tool>(path`/v1/tools/${name}`, body, { ifMatch: etagOf(made) });
  }
  throw refusalOf([{ field: 'name', message: 'is taken by another tool' }]);
}
