// A definition with large schemas is checked in a thread, since compiling them can take seconds.
import type { EffectiveTool, OwnTool } from '#contracts';
import { isSlowToCompile, SchemaThread } from '#schema';
import type { DefinitionKind } from './definition-kind';
import { checkPlaceholderCount } from './field-checks';
import { NORMALISE_TASKS } from './normalise-tasks';

const thread = new SchemaThread(NORMALISE_TASKS, require.resolve('./normalise.worker'));

export async function normaliseAsync<Input, Body extends object>(
  kind: DefinitionKind<Input, Body>,
  input: Input,
  name: string,
): Promise<Body> {
  checkPlaceholderCount(input);
  return (await thread.run('normalise', [kind.name, input, name], {
    isSlow: isSlowToCompile(input),
  })) as Body;
}

export function resolveOwnToolAsync(tool: OwnTool, field: string): Promise<EffectiveTool> {
  return thread.run('resolveOwnTool', [tool, field], { isSlow: isSlowToCompile(tool) });
}
