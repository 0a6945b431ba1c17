import { invalidField, type Once } from '#contracts';
import { fillWith, placeholdersIn } from '#placeholders';
import { checkArgumentsExist } from './targets/webhook-target';
import type { ToolBody } from './tool-body';

const STEADY_PATH = /^(?:(?:input|vars)(?:$|[.[])|system\.(?:conversation_id|from|to|user)$)/;
const CHOICES =
  '{input.NAME}, {vars.NAME}, {system.user}, {system.from}, {system.to} or {system.conversation_id}';

/** `at` is the path of the tool or of an agent's entry: empty, or ending with a dot. */
export function checkOnce(once: Once | undefined, tool: ToolBody, at: string): void {
  if (typeof once !== 'object' || once.key === undefined) return;
  const { key } = once;
  const field = `${at}once.key`;
  if (key.trim() === '') throw invalidField(field, 'is blank; leave it out to compare whole calls');
  if (/[{}]/.test(fillWith(key, () => '')))
    throw invalidField(field, `has a brace that is no part of a placeholder; use ${CHOICES}`);
  const unfit = placeholdersIn(key).find((path) => !STEADY_PATH.test(path));
  if (unfit) throw invalidField(field, `cannot use {${unfit}}${reasonAgainst(unfit)}; use ${CHOICES}`);
  checkArgumentsExist(key, tool, field);
}

function reasonAgainst(path: string): string {
  if (path.startsWith('secrets.')) return ', since a secret plays no part in a comparison';
  if (path.startsWith('connections.')) return ', since a token changes with each refresh';
  return /^system\.(now|time|hour|calendar)$/.test(path) ? ', since the time differs for each repeat' : '';
}
