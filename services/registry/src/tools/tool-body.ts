import type { EffectiveTool } from '#contracts';
import { credentialsUsedIn, type Use } from '../definitions/uses';

/** A tool as it is stored: `parameters` is a checked JSON Schema. */
export type ToolBody = Omit<EffectiveTool, 'name' | 'version'>;

export function credentialsOfTool({ target, inputs }: ToolBody): Use[] {
  return [...credentialsUsedIn(target, 'target'), ...credentialsUsedIn(inputs, 'inputs')];
}
