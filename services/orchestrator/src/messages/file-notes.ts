import type { FileSummary } from '#contracts';
import { stringifyJson } from '#json';

const REMARKS = {
  unreadable: 'You cannot see its content.',
  leftOut: 'Its content was left out, for lack of room.',
  deleted: 'It has been deleted.',
  refused: 'Its content could not be read.',
};

/** Why a model does not get a file's content. */
export type FileOmission = keyof typeof REMARKS;

/** Names a file to a model, which needs the id to pass it to a tool. */
export function fileNote({ id, media_type, size, name }: FileSummary, omission?: FileOmission): string {
  const named = name === undefined ? '' : `, named ${stringifyJson(name)}`;
  return `[File ${id}: ${media_type}, ${size} bytes${named}.${omission ? ` ${REMARKS[omission]}` : ''}]`;
}
