import { fileNotStored, fileSummaryOf, LIMITS } from '#contracts';
import { ToolbusError } from '../errors';
import { type Bytes, detailsOf, isBytes } from './file-source';
import type { Files, UploadOptions } from './files';

/** Uploads the bytes at any depth of a function's output, and gives it with `{file}` in their places. */
export async function withUploadedFiles(
  files: Files,
  output: unknown,
  { idempotencyKey, user }: Pick<UploadOptions, 'idempotencyKey' | 'user'>,
): Promise<{ output: unknown; ids: string[] }> {
  const places = new Map<Bytes, object>();
  const replaced = replaceBytes(output, (bytes) => places.get(bytes) ?? places.set(bytes, {}).get(bytes));
  const ids: string[] = [];
  for (const [index, [bytes, place]] of [...places].entries()) {
    try {
      if (index >= LIMITS.filesPerCall)
        throw new ToolbusError('too_large', `A call may give at most ${LIMITS.filesPerCall} files.`);
      const file = await files.upload(bytes, { user, idempotencyKey: `${idempotencyKey} ${index}` });
      Object.assign(place, { file: fileSummaryOf(file) });
      ids.push(file.id);
    } catch (error) {
      // The function has had its effect, so the call must not fail for this.
      if (!(error instanceof ToolbusError)) throw error;
      Object.assign(place, fileNotStored(detailsOf(bytes), error));
    }
  }
  return { output: replaced, ids };
}

/** Copies only what holds bytes. A cycle is left for the JSON writer to report. */
function replaceBytes(
  value: unknown,
  replace: (bytes: Bytes) => unknown,
  outer = new Set<object>(),
): unknown {
  if (typeof value !== 'object' || value === null || outer.has(value)) return value;
  if (isBytes(value)) return replace(value);
  if (typeof (value as { toJSON?: unknown }).toJSON === 'function') return value;
  let copy: Record<string, unknown> | undefined;
  outer.add(value);
  for (const [key, member] of Object.entries(value)) {
    const changed = replaceBytes(member, replace, outer);
    if (Object.is(changed, member)) continue;
    copy ??= (Array.isArray(value) ? [...(value as unknown[])] : { ...value }) as Record<string, unknown>;
    copy[key] = changed;
  }
  outer.delete(value);
  return copy ?? value;
}
