// Keeps the tools that searches have found. Each definition is a payload of its own, written again only once changed.
import { hash } from 'node:crypto';
import type { EffectiveTool, Setup } from '#contracts';
import { stringifyJson } from '#json';
import { variableUsesOf } from '#visibility';
import { isSameReach, type Reach, reachOf } from '../prompts/offers';
import type { FoundTool } from '../search/found-tools';
import type { Change } from './change';
import type { Payloads, Ref } from './payloads';
import type { ActiveTurn, Conversation, StoredFoundTool } from './state';
import { markVariables } from './variables';

/** The found tools that a generation offers. */
export interface Lookup {
  found: FoundTool[];
  /** Set where they have just been looked up. */
  reach?: Reach;
}

const identities = new WeakMap<EffectiveTool, { digest: string; size: number }>();

export function identityOf(tool: EffectiveTool): { digest: string; size: number } {
  let identity = identities.get(tool);
  if (identity) return identity;
  const text = stringifyJson(tool);
  identities.set(
    tool,
    (identity = { digest: hash('sha256', text, 'base64url').slice(0, 22), size: text.length }),
  );
  return identity;
}

export async function readFoundTools(
  payloads: Payloads,
  ref: Ref<StoredFoundTool[]> | undefined,
): Promise<FoundTool[]> {
  const stored = ref ? await payloads.read(ref) : [];
  return Promise.all(
    stored.map(async ({ definition, ...rest }) => ({
      ...rest,
      definition: definition && (await payloads.read(definition.tool)),
    })),
  );
}

/** Gives none until the turn has looked them up, as their definitions may be those of another state or agent. */
export async function foundToolsOf(
  { state, payloads }: Conversation,
  turn: ActiveTurn,
  setup: Setup,
): Promise<FoundTool[]> {
  const isCurrent = state.foundTools && isSameReach(turn.lookedUpFor, reachOf(setup, state.state));
  return isCurrent ? readFoundTools(payloads, state.foundTools) : [];
}

export async function applyLookup(change: Change, turn: ActiveTurn, { found, reach }: Lookup): Promise<void> {
  if (reach === undefined) return;
  turn.lookedUpFor = reach;
  const before = await withoutDefinitions(change.payloads, change.state.foundTools);
  const tools = found.map(({ name }) => name).filter((name) => !before.some((known) => known.name === name));
  if (tools.length > 0) change.emit('tools.found', turn.id, { tools });
  await keepFoundTools(change, found);
}

export async function keepFoundTools(conversation: Conversation, found: FoundTool[]): Promise<void> {
  const { state, payloads } = conversation;
  const before = state.foundTools ? await payloads.read(state.foundTools) : [];
  const written = new Map(before.map(({ definition }) => [definition?.digest, definition?.tool]));
  const stored: StoredFoundTool[] = [];
  for (const { name, isRequested, recency, definition } of found) {
    const entry: StoredFoundTool = { name, isRequested, recency };
    stored.push(entry);
    if (!definition) continue;
    const { digest } = identityOf(definition);
    const tool = written.get(digest);
    if (tool) payloads.prime(tool, definition);
    else await markVariablesOf(conversation, definition);
    entry.definition = { digest, tool: tool ?? payloads.store('tool', definition) };
  }
  if (stringifyJson(stored) === stringifyJson(before)) return;
  payloads.release(state.foundTools);
  state.foundTools = stored.length > 0 ? payloads.store('found_tools', stored) : undefined;
}

/** For a turn that is to look the definitions up, which may be another conversation's. */
export async function withoutDefinitions(
  payloads: Payloads,
  ref: Ref<StoredFoundTool[]> | undefined,
): Promise<Omit<FoundTool, 'definition'>[]> {
  return (ref ? await payloads.read(ref) : []).map(({ definition, ...rest }) => rest);
}

/** The setup's marks lack those of a tool that was saved after the turn had begun. */
async function markVariablesOf(conversation: Conversation, tool: EffectiveTool): Promise<void> {
  const { hidden_inputs, credentials } = variableUsesOf(tool);
  if (hidden_inputs ?? credentials) await markVariables(conversation, { hidden_inputs, credentials });
}
