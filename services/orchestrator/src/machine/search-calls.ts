import { type EffectiveTool, type Model, type Setup } from '#contracts';
import { type Offers, roomBeside } from '../prompts/offers';
import { definitionsOf, type FoundTool, withinLimits, withTools } from '../search/found-tools';
import { queryOfCall, SEARCHES_PER_STEP, searchResultText } from '../search/search-tool';
import type { Change } from './change';
import { keepFoundTools } from './found-tools';
import { NOTES } from './model-notes';
import type { RequestedCall } from './requested-calls';
import type { ActiveTurn, StepCall } from './state';
import { noteToModel } from './step-result';

/** The best tools for each query of a reply. One that could not be run is absent. */
export type SearchResults = ReadonlyMap<string, EffectiveTool[]>;

interface SearchContext {
  offers: Offers;
  found: FoundTool[];
  setup: Setup;
  model: Model;
  searchResults?: SearchResults;
}

/** Answers a reply's searches. What they find stays offered, and so do the found tools that the reply calls. */
export async function applySearches(
  change: Change,
  turn: ActiveTurn,
  entries: { call: RequestedCall; stepCall: StepCall }[],
  { offers, found: before, setup, model, searchResults }: SearchContext,
): Promise<void> {
  const searches = entries.filter(({ call }) => offers.get(call.name)?.kind === 'search');
  const offered = definitionsOf(before);
  const called = offered.filter(({ name }) => entries.some(({ call }) => call.name === name));
  if (searches.length === 0 && called.length === 0) return;

  const isSearchable = ({ name }: EffectiveTool): boolean =>
    !offers.has(name) || offered.some((tool) => tool.name === name);
  const rankings = searches.map(({ call }) => searchResults?.get(queryOfCall(call))?.filter(isSearchable));
  const requested = [...interleaved(rankings.filter((each) => each !== undefined)), ...called];
  const distinct = [...new Map(requested.map((tool) => [tool.name, tool])).values()];
  const room = roomBeside(setup) - [...offers.values()].filter(({ kind }) => kind === 'client').length;
  const found = withinLimits(withTools(before, distinct, { isRequested: true }), room);
  await keepFoundTools(change, found);

  const kept = new Map(definitionsOf(found).map((tool) => [tool.name, tool]));
  for (const [index, { call, stepCall }] of searches.entries()) {
    const tools = rankings[index]?.flatMap(({ name }) => kept.get(name) ?? []);
    if (tools) {
      change.emit('tools.found', turn.id, { query: queryOfCall(call), tools: tools.map(({ name }) => name) });
      stepCall.result = noteToModel(change, searchResultText(tools, model.provider));
    } else stepCall.result = noteToModel(change, faultOf(call, searchResults), true);
  }
}

/** The best of each search comes before the second of any, for where only some can be offered. */
function interleaved(rankings: EffectiveTool[][]): EffectiveTool[] {
  const ranked = rankings.flatMap((tools) => tools.map((tool, rank) => ({ tool, rank })));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ tool }) => tool);
}

function faultOf(call: RequestedCall, results: SearchResults | undefined): string {
  if (call.fault) return call.fault.message;
  if (queryOfCall(call) === '') return NOTES.noQuery;
  return results?.size === SEARCHES_PER_STEP ? NOTES.tooManySearches(SEARCHES_PER_STEP) : NOTES.searchFailed;
}
