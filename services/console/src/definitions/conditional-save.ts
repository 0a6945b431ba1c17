import { api, hasCode } from '../api';
import type { Query } from '../api/client';
import type { Versioned } from './kinds';

/** Somebody else has saved or deleted the definition since the edits began. */
export class SaveConflict<D extends Versioned = Versioned> extends Error {
  /** @param current Absent if it has been deleted. */
  constructor(readonly current: D | undefined) {
    super(
      `Nothing was saved, because somebody else has ${current ? 'saved another version' : 'deleted this'}.`,
    );
  }
}

/** Saves only over the version that has this ETag, or with null only what is new. Throws `SaveConflict`. */
export async function saveOver<D extends Versioned>(
  address: string,
  body: object,
  etag: string | null,
  queries: { save?: Query; read?: Query } = {},
): Promise<D> {
  try {
    return await api.put<D>(address, body, {
      query: queries.save,
      ...(etag ? { ifMatch: etag } : { ifNoneMatch: '*' }),
    });
  } catch (error) {
    if (!hasCode(error, 'version_conflict')) throw error;
    throw new SaveConflict(await readCurrent<D>(address, queries.read));
  }
}

/** Gives nothing if it has been deleted. */
export async function readCurrent<D extends Versioned>(
  address: string,
  query?: Query,
): Promise<D | undefined> {
  return api.get<D>(address, { query }).catch((cause: unknown) => {
    if (hasCode(cause, 'not_found')) return undefined;
    throw cause;
  });
}

export function conflictIn<D extends Versioned>(error: unknown): SaveConflict<D> | undefined {
  return error instanceof SaveConflict ? (error as SaveConflict<D>) : undefined;
}
