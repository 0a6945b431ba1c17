import { type EffectiveTool, LIMITS } from '#contracts';
import { stringifyJson } from '#json';
import { offeredParameters } from '#schema';
import { textTokens } from '../prompts/context/text-tokens';

/** A tool that a search has added to a conversation. Their list is in the order in which they are offered. */
export interface FoundTool {
  name: string;
  /** Absent while it is not offered, as the present agent and state do not reach it by search. */
  definition?: EffectiveTool;
  /** The model has searched for it or called it, or a client has chosen it. */
  isRequested?: boolean;
  /** Higher for one that was found or used later, and for the better fit of one search. */
  recency: number;
}

export interface RankedTool {
  tool: EffectiveTool;
  score: number;
}

export const TOOLS_PER_MESSAGE = 5;
/** Keeps a first request under 4,000 tokens of tools. */
const TOKENS_PER_MESSAGE = 3000;
const UNASKED_TOKENS = 2 * TOKENS_PER_MESSAGE;
/** Of the best score, for a tool to be offered unasked. */
const GOOD_FIT = 0.5;

const measured = new WeakMap<EffectiveTool, number>();

function tokensOf(tool: EffectiveTool): number {
  const { name, description, examples, parameters, inputs } = tool;
  const tokens =
    measured.get(tool) ??
    textTokens(stringifyJson([name, description, examples, offeredParameters(parameters, inputs)]));
  measured.set(tool, tokens);
  return tokens;
}

export function definitionsOf(found: readonly FoundTool[]): EffectiveTool[] {
  return found.flatMap(({ definition }) => definition ?? []);
}

export function mostRecentFirst(found: readonly FoundTool[]): FoundTool[] {
  return found.toSorted((a, b) => b.recency - a.recency);
}

/** Those of a ranking that a user's message adds unasked. */
export function bestFitting(ranked: readonly RankedTool[]): EffectiveTool[] {
  const least = (ranked[0]?.score ?? 0) * GOOD_FIT;
  let room = TOKENS_PER_MESSAGE;
  return ranked.slice(0, TOOLS_PER_MESSAGE).flatMap(({ tool, score }) => {
    if (score < least || tokensOf(tool) > room) return [];
    room -= tokensOf(tool);
    return tool;
  });
}

/** `tools` has the best first. New ones are appended, and one that is offered keeps its place and its definition. */
export function withTools(
  found: readonly FoundTool[],
  tools: readonly EffectiveTool[],
  { isRequested }: Pick<FoundTool, 'isRequested'> = {},
): FoundTool[] {
  const names = new Set(tools.map(({ name }) => name));
  const latest = Math.max(0, ...found.map(({ name, recency }) => (names.has(name) ? 0 : recency)));
  const byName = new Map(found.map((each) => [each.name, each]));
  for (const [rank, tool] of tools.entries()) {
    const known = byName.get(tool.name);
    byName.set(tool.name, {
      name: tool.name,
      definition: known?.definition ?? tool,
      isRequested: known?.isRequested ?? isRequested,
      recency: latest + tools.length - rank,
    });
  }
  return [...byName.values()];
}

/** Gives each its definition among `reached`, and takes it from the others. */
export function withDefinitions(found: readonly FoundTool[], reached: readonly EffectiveTool[]): FoundTool[] {
  const byName = new Map(reached.map((tool) => [tool.name, tool]));
  return found.map((each) => ({ ...each, definition: byName.get(each.name) }));
}

/**
 * Leaves at most `room` on offer. Those that nobody asked for give way first, and then the least recent.
 * A requested one that is out of reach is remembered, for a return to its state or agent.
 */
export function withinLimits(found: readonly FoundTool[], room: number): FoundTool[] {
  const recent = mostRecentFirst(found);
  const requested = recent.filter(({ isRequested }) => isRequested);
  const offered = requested.filter(({ definition }) => definition).slice(0, Math.max(room, 0));
  const remembered = requested.filter(({ definition }) => !definition).slice(0, LIMITS.toolsPerStep);
  let tokens = 0;
  const unasked = recent
    .filter(({ isRequested, definition }) => {
      return !isRequested && definition && (tokens += tokensOf(definition)) <= UNASKED_TOKENS;
    })
    .slice(0, Math.max(Math.min(LIMITS.unaskedTools, room - offered.length), 0));
  const kept = new Set([...offered, ...remembered, ...unasked]);
  return found.filter((each) => kept.has(each));
}
