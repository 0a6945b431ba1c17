import type { Author } from '#contracts';
import { path } from '../api';

export type Kind = 'agent' | 'workflow' | 'connector';

export interface Versioned {
  name: string;
  version: number;
  created_at: string;
  created_by?: Author;
}

export type BodyOf<Definition> = Omit<Definition, keyof Versioned>;

export function bodyOf<D extends Versioned>({
  name,
  version,
  created_at,
  created_by,
  ...body
}: D): BodyOf<D> {
  return body;
}

export function pageOf(kind: Kind, name: string): string {
  return path`/${kind}s/${name}`;
}

export function resourceOf(kind: Kind, name: string): string {
  return `/v1${pageOf(kind, name)}`;
}
