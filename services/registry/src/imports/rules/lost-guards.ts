import type { ImportRule } from '#contracts';
import { type Json, jsonEquals, ownValue } from '#json';
import { declaredParameterNames } from '#schema';
import type { ToolBody } from '../../tools/tool-body';
import { argumentsNamed, placeOf } from './argument-names';

/** The settings by which rules protect `guarded`, and which `other` lacks. */
export function lostGuards(guarded: ToolBody, other: ToolBody, rules: ImportRule[]): string[] {
  const differs = (field: 'approval' | 'once'): boolean =>
    Boolean(guarded[field]) && !jsonEquals(guarded[field] as Json, (other[field] ?? null) as Json);
  const stillHidden = other.outputs?.hidden ?? [];
  return [
    ...(differs('approval') && other.approval !== true ? ['approval'] : []),
    ...(differs('once') ? ['once'] : []),
    ...(guarded.mode === 'dry_run' && (other.mode ?? 'live') === 'live' ? ['mode'] : []),
    ...(guarded.outputs?.hidden?.some((path) => !stillHidden.includes(path)) ? ['outputs.hidden'] : []),
    ...uncoveredInputs(guarded, other, rules).map((name) => `inputs.${name}`),
  ];
}

/** A hidden parameter that has gone is uncovered only if a new one has come, which may be it under another name. */
function uncoveredInputs(guarded: ToolBody, other: ToolBody, rules: ImportRule[]): string[] {
  const shownBefore = placesOf(guarded, false);
  if ([...placesOf(other, false)].every((place) => shownBefore.has(place))) return [];
  const hiddenNow = placesOf(other, true);
  const ruled = rules.flatMap(({ inputs = {} }) => Object.keys(inputs));
  return [...new Set(ruled.flatMap((name) => argumentsNamed(guarded, name)))].filter(
    (name) => isHidden(guarded, name) && !hiddenNow.has(keyOf(guarded, name)),
  );
}

function placesOf(tool: ToolBody, hidden: boolean): Set<string> {
  const names = declaredParameterNames(tool.parameters).filter((name) => isHidden(tool, name) === hidden);
  return new Set(names.map((name) => keyOf(tool, name)));
}

function keyOf(tool: ToolBody, name: string): string {
  return placeOf(tool, name) || name;
}

function isHidden({ inputs }: ToolBody, name: string): boolean {
  return ownValue(inputs, name)?.visible === false;
}
