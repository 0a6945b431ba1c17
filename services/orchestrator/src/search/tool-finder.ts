import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Bus } from '#bus';
import { type EffectiveTool, FindAgentTools, hasCode, LIMITS, type Model, type Setup } from '#contracts';
import { SEARCH_TOOL_NAME, type ToolChoice } from '#contracts';
import { retryDuringOutage } from '#runtime';
import { withSchemaBudgetOf } from '#schema';
import { Log } from '#telemetry';
import type { Job } from '../generation/job';
import { callRepairer } from '../machine/call-repairs';
import { identityOf, type Lookup, readFoundTools, withoutDefinitions } from '../machine/found-tools';
import { readReplyParts } from '../machine/requested-calls';
import type { SearchResults } from '../machine/search-calls';
import { joinedText, unansweredParts } from '../messages/history-message';
import { callsIn } from '../messages/message';
import { canSearch, isSameReach, offersOf, reachOf, roomBeside, stateIn } from '../prompts/offers';
import { chosenNames, requirePossibleChoice } from '../prompts/tool-choice';
import type { ModelReply, OfferedTool } from '../providers';
import { Histories } from '../storage/histories';
import { type Exchange, exchangesOf } from './exchanges';
import {
  bestFitting,
  definitionsOf,
  type RankedTool,
  TOOLS_PER_MESSAGE,
  withDefinitions,
} from './found-tools';
import { withinLimits, withTools } from './found-tools';
import { queryOf, queryOfCall, SEARCHES_PER_STEP, TOOLS_PER_SEARCH } from './search-tool';

const CACHE_CHARS = 8 * 1024 * 1024;

/** Whose tools are searched. */
interface Searcher {
  tenantId: string;
  setup: Setup;
  state: string | null;
}

interface Answer {
  named: EffectiveTool[];
  ranked: RankedTool[];
}

const NOTHING: Answer = { named: [], ranked: [] };

/** Asks the registry for the tools that an agent reaches by search. */
@Injectable()
export class ToolFinder {
  /** What is worked out of a definition, such as its size, is cached by the object. */
  private readonly byDigest = new LRUCache<string, EffectiveTool>({ maxSize: CACHE_CHARS });

  constructor(
    private readonly bus: Bus,
    private readonly histories: Histories,
    private readonly log: Log,
  ) {}

  /**
   * The found tools that a generation offers. The registry is asked once in a turn, and again where its agent or
   * state changes what it can reach: for their current definitions, and for those that fit the user's message.
   */
  async lookUp(job: Job, setup: Setup): Promise<Lookup> {
    const { conversation, payloads } = job;
    const isSearching = canSearch(setup, conversation.state);
    if (!isSearching && !conversation.foundTools) return { found: [] };
    const reach = reachOf(setup, conversation.state);
    if (isSameReach(job.lookedUpFor, reach))
      return { found: await readFoundTools(payloads, conversation.foundTools) };
    if (job.generation.speech) return { found: [] };

    const known = await withoutDefinitions(payloads, conversation.foundTools);
    if (!isSearching) return { reach, found: withinLimits(known, 0) };

    const clientTools = job.clientTools ? await payloads.read(job.clientTools) : [];
    const fixed = offersOf(setup, conversation.state, clientTools);
    const isFree = ({ name }: { name: string }): boolean => !fixed.has(name);
    const chosen = chosenNames(job.toolChoice && (await payloads.read(job.toolChoice)));
    const exchanges = await this.readExchanges(job);
    const wanted = [
      ...known.map(({ name }) => name),
      ...exchanges.flatMap(({ called }) => called),
      ...chosen,
    ];
    const names = [...new Set(wanted)].filter((name) => !fixed.has(name));
    const searcher = searcherOf(job, setup);
    const answers = await Promise.all(
      exchanges.map(({ query }, index) =>
        this.find(searcher, index === exchanges.length - 1 ? names : [], query, TOOLS_PER_MESSAGE),
      ),
    );
    const named = answers.flatMap((answer) => answer.named);

    const room = roomBeside(setup) - clientTools.length;
    const among = (some: string[]): EffectiveTool[] => named.filter(({ name }) => some.includes(name));
    // Under the same patterns, a turn keeps the versions that it has offered.
    const kept =
      job.lookedUpFor?.patterns === reach.patterns
        ? await readFoundTools(payloads, conversation.foundTools)
        : [];
    const reached = [...named, ...definitionsOf(kept).filter(isFree)];
    let found = withDefinitions(known, reached);
    for (const [index, { called }] of exchanges.entries()) {
      const fitting = bestFitting(answers[index]!.ranked.filter(({ tool }) => isFree(tool)));
      found = withinLimits(withTools(withTools(found, fitting), among(called), { isRequested: true }), room);
    }
    return { reach, found: withinLimits(withTools(found, among(chosen), { isRequested: true }), room) };
  }

  /** Runs the searches that a reply asks for. An outage is waited out, and one that fails otherwise is left out. */
  async search(
    job: Job,
    { setup, model }: { setup: Setup; model: Model },
    reply: ModelReply,
    signal: AbortSignal,
  ): Promise<SearchResults | undefined> {
    if (!canSearch(setup, job.conversation.state)) return undefined;
    const results = new Map<string, EffectiveTool[]>();
    const searcher = searcherOf(job, setup);
    const queries = await withSchemaBudgetOf(searcher.tenantId, () => queriesIn(reply, job, setup, model));
    const searches = queries.map((query) =>
      retryDuringOutage(signal, () => this.find(searcher, [], query, TOOLS_PER_SEARCH)).then(
        ({ ranked }) =>
          results.set(
            query,
            ranked.map(({ tool }) => tool),
          ),
        (error: unknown) => this.log.info({ err: error }, 'Could not search for tools'),
      ),
    );
    await Promise.all(searches);
    return results;
  }

  /** Throws unless each tool that a client has chosen is offered in some state, or can be found in the present one. */
  async checkChoice(
    choice: ToolChoice | undefined,
    searcher: Searcher,
    clientTools?: OfferedTool[],
  ): Promise<void> {
    const { setup, state } = searcher;
    const { named } = canSearch(setup, state) ? await this.find(searcher, chosenNames(choice)) : NOTHING;
    requirePossibleChoice(
      choice,
      setup,
      named.map(({ name }) => name),
      clientTools,
    );
  }

  /** A completion has no conversation to remember its tools, so they are found again from its client's history. */
  private async readExchanges({ conversation, isCompletion }: Job): Promise<Exchange[]> {
    const history = (await this.histories.recent(conversation)).map(({ message }) => message);
    if (isCompletion && !conversation.foundTools) return exchangesOf(history);
    return [{ query: queryOf(joinedText(unansweredParts(history))), called: [] }];
  }

  private async find(
    { tenantId, setup, state }: Searcher,
    names: string[],
    query = '',
    limit = 0,
  ): Promise<Answer> {
    if (!setup.agent || (names.length === 0 && query === '')) return NOTHING;
    try {
      const { named, ranked } = await this.bus.request(FindAgentTools, {
        tenant_id: tenantId,
        agent: setup.agent.name,
        agent_version: setup.agent.version,
        state: stateIn(setup, state)?.name,
        names,
        search: query === '' ? undefined : { query, limit },
      });
      return {
        named: named.map((tool) => this.interned(tool)),
        ranked: ranked.map(({ tool, score }) => ({ tool: this.interned(tool), score })),
      };
    } catch (error) {
      // The agent has been deleted, and its running turns go on with what they have.
      if (hasCode(error, 'not_found')) return NOTHING;
      throw error;
    }
  }

  private interned(tool: EffectiveTool): EffectiveTool {
    const { digest, size } = identityOf(tool);
    const known = this.byDigest.get(digest);
    if (!known) this.byDigest.set(digest, tool, { size });
    return known ?? tool;
  }
}

function searcherOf({ conversation }: Job, setup: Setup): Searcher {
  return { tenantId: conversation.context.tenant_id, setup, state: conversation.state };
}

/** Reads the calls as the machine will, with the same repairs. */
async function queriesIn(reply: ModelReply, job: Job, setup: Setup, model: Model): Promise<string[]> {
  const all = callsIn(reply.parts);
  if (all.length > LIMITS.callsPerStep) return [];
  const offers = offersOf(setup, job.conversation.state);
  const parts = all.filter(({ name }) => name === SEARCH_TOOL_NAME || (model.repair && !offers.has(name)));
  if (parts.length === 0) return [];
  const repair = model.repair ? callRepairer(offers, setup) : undefined;
  const turn = { id: job.generation.turnId, steps: 0 };
  const { calls } = await readReplyParts({ ...reply, parts }, turn, job.conversation.id, repair);
  const queries = calls.flatMap((call) => (call.name === SEARCH_TOOL_NAME && queryOfCall(call)) || []);
  return [...new Set(queries)].slice(0, SEARCHES_PER_STEP);
}
