import type { DefinitionChange, Difference, ImportReport } from '#contracts';
import { stringifyJson } from '#json';
import { excerpt } from '../client/printing';

const SIGNS = { created: '+', updated: '~', unchanged: '=' } as const;
const VALUE_CHARS = 100;
const CONTEXT_CHARS = 30;

export function reportText({ dry_run, changes, missing_secrets, notes = [] }: ImportReport): string {
  const counts = Object.keys(SIGNS).map(
    (action) => `${changes.filter((change) => change.action === action).length} ${action}`,
  );
  return [
    ...changes.filter(({ action }) => action !== 'unchanged').flatMap(changeLines),
    `${counts.join(', ')}.${dry_run ? ' This was a dry run: nothing was saved.' : ''}`,
    ...notes,
    ...missing_secrets.map((name) => `A secret is missing. Set it with: toolbus secrets set ${name}`),
  ].join('\n');
}

function changeLines({ action, kind, name, version, draft, differences }: DefinitionChange): string[] {
  return [
    `${SIGNS[action]} ${kind} ${name}${version ? `, version ${version}` : ''}${draft ? ', a draft' : ''}`,
    ...differences.map(differenceLine),
  ];
}

function differenceLine({ field, before, after }: Difference): string {
  const [was, is] = [before, after].map((value) => (value === undefined ? '(none)' : stringifyJson(value)));
  // A long prompt is shown from just before the place where it changes.
  let same = 0;
  while (same < was!.length && was![same] === is![same]) same++;
  const start = Math.max(was!.length, is!.length) > VALUE_CHARS ? Math.max(0, same - CONTEXT_CHARS) : 0;
  const shown = (text: string): string => (start > 0 ? '…' : '') + excerpt(text.slice(start), VALUE_CHARS);
  return `    ${excerpt(field, VALUE_CHARS)}: ${shown(was!)} -> ${shown(is!)}`;
}
