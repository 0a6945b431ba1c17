import { type EffectiveTool, UNKNOWN_PARAMETER } from '#contracts';
import { stringifyJson } from '#json';
import { declaredPaths, type Problem } from '#schema';
import { type StoredCall, toolOf } from '../calls/stored-call';
import { withProgress } from '../calls/transitions';
import { hiddenNames } from './final-arguments';

const MAX_PATHS = 10;
const MAX_PATH_CHARS = 128;

/** The problems that are in none of the named arguments. */
export function outside<T extends Pick<Problem, 'field'>>(names: string[], problems: T[]): T[] {
  const starts = names.flatMap((name) => [`${name}.`, `${name}[`, `[${stringifyJson(name)}]`]);
  return problems.filter(({ field }) => !starts.some((start) => `${field}.`.startsWith(start)));
}

export function withRefusedParameters(call: StoredCall, problems: Pick<Problem, 'field'>[] = []): StoredCall {
  return withProgress(call, { refusedParameters: refusedParameters(toolOf(call), problems) });
}

/** The parameters that a model got wrong. Insights keep these past erasure, so they hold only the schema's words. */
function refusedParameters(tool: EffectiveTool, problems: Pick<Problem, 'field'>[]): string[] | undefined {
  const fields = outside(hiddenNames(tool), problems).flatMap(({ field }) => field || []);
  if (fields.length === 0) return undefined;
  const paths = declaredPaths(tool.parameters, fields, MAX_PATH_CHARS);
  return [...new Set(paths.map((path) => path || UNKNOWN_PARAMETER))].slice(0, MAX_PATHS);
}
