// A definition with large schemas is checked in a thread, since compiling them can take seconds.
import type { ConversationTool, RetellImportInput } from '#contracts';
import { isSlowToCompile, SchemaThread } from '#schema';
import { locateEntries } from '../agents/entries';
import type { AddedTool } from '../resolving/conversation-tools';
import type { DefinitionKind } from './definition-kind';
import { checkPlaceholderCount } from './field-checks';
import { NORMALISE_TASKS, type RetellConversion } from './normalise-tasks';

const thread = new SchemaThread(NORMALISE_TASKS, require.resolve('./normalise.worker'));

export async function normaliseAsync<Input, Body extends object>(
  kind: DefinitionKind<Input, Body>,
  input: Input,
  name: string,
): Promise<Body> {
  if (kind.isVerbatim) return kind.normalise(input, name);
  checkPlaceholderCount(input);
  return (await thread.run('normalise', [kind.name, input, name], {
    isSlow: isSlowToCompile(input),
  })) as Body;
}

export async function normaliseConversationTools(tools: ConversationTool[] = []): Promise<AddedTool[]> {
  checkPlaceholderCount(tools);
  const added: AddedTool[] = [];
  for (const located of locateEntries(tools, 'tools')) {
    added.push(await thread.run('normaliseAddedTool', [located], { isSlow: isSlowToCompile(located) }));
  }
  return added;
}

export function convertRetellAsync(request: RetellImportInput): Promise<RetellConversion> {
  return thread.run('convertRetell', [request], { isSlow: isSlowToCompile(request) });
}
