import type { EffectiveTool } from '#contracts';
import { secretsUsedIn, type Use } from '../definitions/uses';

/** A tool as it is stored: `parameters` is a checked JSON Schema. */
export type ToolBody = Omit<EffectiveTool, 'name' | 'version'>;

export function secretsOfTool({ target, inputs }: ToolBody): Use[] {
  return [...secretsUsedIn(target, 'target'), ...secretsUsedIn(inputs, 'inputs')];
}
