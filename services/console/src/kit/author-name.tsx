import type { ReactNode } from 'react';

interface AuthorProps {
  /** A null key is the operator's. */
  author: { key_id: string | null; key_name?: string | null; actor?: string };
}

/** Who did something. The key is always named, since anybody who holds it can give any actor. */
export function AuthorName({ author: { key_id, key_name, actor } }: AuthorProps): ReactNode {
  const key = key_id === null ? 'the operator' : key_name ? `key “${key_name}”` : `key ${key_id.slice(-8)}`;
  return (
    <span title={key_id ?? undefined}>
      {actor ? (
        <>
          <bdi>{actor}</bdi> <span className="muted">({key})</span>
        </>
      ) : (
        key
      )}
    </span>
  );
}
