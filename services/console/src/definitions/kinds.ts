import type { Author, Schedule } from '#contracts';
import { path } from '../api';
import { sentenceOf } from '../kit';

export type Kind = 'agent' | 'workflow' | 'connector' | 'suite' | 'schedule';

export interface Versioned {
  name: string;
  version: number;
  created_at: string;
  created_by?: Author;
  /** Of an agent's version that has never served. */
  draft?: boolean;
}

/** What the server adds to a schedule, and changes without a new version. */
type Progress = Pick<Schedule, 'in_words' | 'next_at' | 'last_run'>;

export type BodyOf<Definition> = Omit<Definition, keyof Versioned | keyof Progress>;

export function bodyOf<D extends Versioned>({
  name,
  version,
  created_at,
  created_by,
  draft,
  in_words,
  next_at,
  last_run,
  ...body
}: D & Progress): BodyOf<D> {
  return body;
}

/** The page that lists this kind. */
export function sectionOf(kind: Kind): { to: string; label: string } {
  return { to: `/${kind}s`, label: kind === 'suite' ? 'Tests' : sentenceOf(`${kind}s`) };
}

export function pageOf(kind: Kind, name: string): string {
  return path`/${kind}s/${name}`;
}

export function resourceOf(kind: Kind, name: string): string {
  return `/v1${pageOf(kind, name)}`;
}
