import { entriesOf, isJsonObject, isLazy, type Json, stringifyJson } from '#json';
import type { FileSummary } from './api/files';
import { Id } from './shapes';

const FILE_ID = new RegExp(Id.pattern as string);

export function isFileId(value: unknown): value is string {
  return typeof value === 'string' && FILE_ID.test(value);
}

/** Leaves out a stored file's user and time. */
export function fileSummaryOf({ id, media_type, size, name }: FileSummary): FileSummary {
  return { id, media_type, size, ...(name !== undefined && { name }) };
}

/**
 * Each `{file: {id, media_type, size}}` in a value, once and in order. Anyone can write that shape, so it says
 * nothing of whether the file exists or may be used.
 */
export function filesIn(json: Json | undefined): FileSummary[] {
  const found = new Map<string, FileSummary>();
  const visit = (value: Json | undefined): void => {
    // A large value stays unparsed unless it can hold one.
    if (isLazy(value) && !stringifyJson(value).includes('"media_type"')) return;
    if (Array.isArray(value)) return value.forEach(visit);
    if (!isJsonObject(value)) return;
    for (const [key, member] of entriesOf(value)) {
      const file = key === 'file' ? asFileSummary(member) : undefined;
      if (!file) visit(member);
      else if (!found.has(file.id)) found.set(file.id, file);
    }
  };
  visit(json);
  return [...found.values()];
}

function asFileSummary(value: Json): FileSummary | undefined {
  if (!isJsonObject(value)) return undefined;
  const { id, media_type, size, name } = value;
  if (!isFileId(id) || typeof media_type !== 'string') return undefined;
  if (typeof size !== 'number' || !Number.isSafeInteger(size) || size < 0) return undefined;
  return { id: id.toLowerCase(), media_type, size, ...(typeof name === 'string' && { name }) };
}
