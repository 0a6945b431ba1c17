import { isFileId } from '#contracts';
import type { Issue } from './arguments';

type Container = Record<PropertyKey, unknown>;

/** Zod's `z.file()` is a binary parameter, so it arrives as an id. This puts the file wherever Zod has missed one. */
export async function withExpectedFiles(
  given: unknown,
  issues: readonly Issue[],
  readFile: (id: string) => Promise<File>,
): Promise<unknown> {
  let filled = given;
  for (const issue of issues) {
    if ((issue as { expected?: unknown }).expected !== 'file') continue;
    const path = (issue.path ?? []).map((step) => (typeof step === 'object' ? step.key : step));
    const id = path.reduce((value, key) => (value as Container | undefined)?.[key], given);
    if (isFileId(id)) filled = withValueAt(filled, path, await readFile(id));
  }
  return filled;
}

function withValueAt(container: unknown, [key, ...rest]: PropertyKey[], value: unknown): unknown {
  if (key === undefined) return value;
  const member = withValueAt((container as Container)[key], rest, value);
  if (Array.isArray(container)) return container.with(key as number, member);
  return { ...(container as Container), [key]: member };
}
