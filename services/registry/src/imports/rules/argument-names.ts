import { ownValue } from '#json';
import { placeholdersIn } from '#placeholders';
import { declaredParameterNames } from '#schema';
import type { ToolBody } from '../../tools/tool-body';

/** The arguments that a rule means by a name: the one so called, and each that is sent under it. */
export function argumentsNamed({ parameters, target }: ToolBody, name: string): string[] {
  const placements = target?.type === 'webhook' ? target.placements : undefined;
  return declaredParameterNames(parameters).filter((argument) => {
    const { in: place, name: sentAs = argument } = ownValue(placements, argument) ?? {};
    if (argument === name || sentAs === name) return true;
    return place === 'header' && sentAs.toLowerCase() === name.toLowerCase();
  });
}

/** A new parameter can take the name of a hidden one, which would then be shown under another. */
export function placeOf({ target }: ToolBody, argument: string): string {
  if (target?.type !== 'webhook') return '';
  const placement = ownValue(target.placements, argument);
  const implied = placeholdersIn(target.url).includes(`input.${argument}`) ? 'path' : 'body';
  return `${placement?.in ?? implied} ${placement?.name ?? argument}`;
}
