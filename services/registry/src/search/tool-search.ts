import { Injectable } from '@nestjs/common';
import { assertMayUse, type Caller, type EffectiveTool, type FindAgentTools } from '#contracts';
import { matchesWildcard, notFound, patternsOf } from '#contracts';
import type { PayloadOf, ReplyOf, SearchTools, ToolMatch } from '#contracts';
import { runInSlices, type Steps } from '#json';
import type { AgentBody } from '../agents/entries';
import { applyEntry, applyPatterns } from '../agents/pattern-overrides';
import { entryFor, reachOf, type ToolScope } from '../agents/tool-scope';
import { Versions } from '../definitions/versions';
import { Resolver } from '../resolving/resolver';
import { RevisionCache } from '../resolving/revision-cache';
import { Vault } from '../secrets/vault';
import { type TenantRows, Transactions } from '../storage/transactions';
import { withVisibleExamples } from '../tools/examples';
import { filterInSlices } from '../tools/filter-in-slices';
import type { FindTool } from '../tools/load-tools';
import { bestHits } from './best-hits';
import { combineScores } from './combine-scores';
import { type EmbeddingModel, loadEmbeddingModel } from './embedding/embedding-model';
import { Similarities, type Similarity } from './embedding/similarities';
import { ALL_TOOLS, type IndexSource, indexSourceOf } from './index-source';
import { readQuery } from './query';
import type { IndexedTool, Scored, ToolIndex } from './tool-index';
import { ToolIndexes } from './tool-indexes';

const DEFAULT_LIMIT = 10;
/** How often a search is repeated without the tools that proved unfit for the agent's overrides. */
const MAX_ROUNDS = 8;

type Search = NonNullable<PayloadOf<typeof FindAgentTools>['search']>;

/** Where one request looks. */
interface Searched {
  tenantId: string;
  revision: number;
  index: ToolIndex;
  model?: EmbeddingModel;
}

/** Gives the scope in which a tool may be found, if there is one. */
type ScopeFor = (tool: IndexedTool) => ToolScope | undefined;

type Accepts = (tool: IndexedTool) => boolean;

interface Ranked {
  tool: EffectiveTool;
  score: number;
}

/** Ranks tools for a client, and finds an agent's searchable tools for its turns. */
@Injectable()
export class ToolSearch {
  constructor(
    private readonly cache: RevisionCache,
    private readonly transactions: Transactions,
    private readonly indexes: ToolIndexes,
    private readonly resolver: Resolver,
    private readonly vault: Vault,
    private readonly similarities: Similarities,
  ) {}

  async search(caller: Caller, request: PayloadOf<typeof SearchTools>['body']): Promise<ToolMatch[]> {
    const { query, agent, limit = DEFAULT_LIMIT } = request;
    if (agent !== undefined) assertMayUse(caller, 'agents', agent);
    const searched = await this.open(caller.tenant_id, agent);
    const only = agent === undefined ? patternsOf(caller, 'tools') : caller.restrictions?.tools;
    const ranked = await this.rank(searched, { query, limit, only }, (tool) =>
      searched.index.scopes.find((scope) => reachOf(scope, tool)),
    );
    return ranked.map(({ tool: { name, description = '' }, score }) => ({ name, description, score }));
  }

  async find(request: PayloadOf<typeof FindAgentTools>): Promise<ReplyOf<typeof FindAgentTools>> {
    const { tenant_id, agent, agent_version, state, names = [], search } = request;
    const searched = await this.open(tenant_id, agent, agent_version);
    const scope = searched.index.scopeOf(state);
    const scopeFor: ScopeFor = (tool) => (reachOf(scope, tool) === 'searchable' ? scope : undefined);

    const wanted = names.flatMap((name) => searched.index.find(name) ?? []).filter(scopeFor);
    const named = (await this.resolve(searched, wanted, scopeFor)).flatMap((tool) => tool ?? []);
    const ranked = search ? await this.rank(searched, search, scopeFor) : [];
    return {
      named: await Promise.all(named.map((tool) => this.complete(searched, tool))),
      ranked: await Promise.all(
        ranked.map(async ({ tool, score }) => ({ tool: await this.complete(searched, tool), score })),
      ),
    };
  }

  private async open(tenantId: string, agent?: string, version?: number): Promise<Searched> {
    const { source, revision, model } = await this.cache.getAtRevision(
      tenantId,
      ['search', agent ?? null, version ?? null],
      (revision) =>
        this.transactions.read(tenantId, async (rows) => ({
          revision,
          source: agent === undefined ? ALL_TOOLS : await loadSource(rows, agent, version),
          model: await loadEmbeddingModel(rows, this.vault),
        })),
    );
    return { tenantId, revision, model, index: await this.indexes.get(tenantId, source, revision) };
  }

  private async score(
    { tenantId, index, model }: Searched,
    search: Search,
    accepts: Accepts,
  ): Promise<Scored> {
    const { text, words, isEmpty } = readQuery(search.query);
    const listed = search.only && (await namesMatching(index, search.only));
    const similarity = model && !isEmpty && (await this.similarities.to(text, tenantId, model));
    const byWords = index.scoreWords(words, listed);
    if (!similarity) return byWords;
    const mayBeFound: Accepts = (tool) => (listed?.has(tool.name) ?? true) && accepts(tool);
    const similarities = await runInSlices(compareAll(byWords, similarity, mayBeFound));
    return { tools: byWords.tools, scores: combineScores(byWords.scores, similarities) };
  }

  private async rank(searched: Searched, search: Search, scopeFor: ScopeFor): Promise<Ranked[]> {
    const { limit } = search;
    const ranked: Ranked[] = [];
    const seen = new Set<string>();
    const accepts: Accepts = (tool) => !seen.has(tool.name) && scopeFor(tool) !== undefined;
    const scored = await this.score(searched, search, accepts);
    for (let round = 0; round < MAX_ROUNDS && ranked.length < limit; round++) {
      const wanted = (limit - ranked.length) * 2 ** round;
      const hits = bestHits(scored, wanted, accepts);
      const tools = await this.resolve(
        searched,
        hits.map(({ tool }) => tool),
        scopeFor,
      );
      hits.forEach(({ tool: { name }, score }, index) => {
        seen.add(name);
        if (tools[index]) ranked.push({ tool: tools[index], score: Number(score.toPrecision(4)) });
      });
      if (hits.length < wanted) break;
    }
    return ranked.slice(0, limit);
  }

  /** Each with its scope's overrides, or nothing if it does not fit them. */
  private async resolve(
    { tenantId, index }: Searched,
    tools: IndexedTool[],
    scopeFor: ScopeFor,
  ): Promise<(EffectiveTool | undefined)[]> {
    const findTool = await this.indexes.read(tenantId, index, tools);
    return tools.map((tool) => resolveIn(scopeFor(tool)!, tool.name, findTool));
  }

  private async complete({ tenantId, revision }: Searched, tool: EffectiveTool): Promise<EffectiveTool> {
    const [completed] = await withVisibleExamples([
      await this.resolver.withNestedUses(tenantId, tool, revision),
    ]);
    return completed!;
  }
}

async function loadSource(rows: TenantRows, name: string, version?: number): Promise<IndexSource> {
  const versions = new Versions<AgentBody>(rows, 'agent');
  const numbered = version ? await versions.one({ name, version }) : undefined;
  const agent = numbered ?? (await versions.current(name));
  if (!agent) throw notFound('agent', name);
  return indexSourceOf(agent.body);
}

function resolveIn(scope: ToolScope, name: string, findTool: FindTool): EffectiveTool | undefined {
  const located = entryFor(scope, name);
  const tool = findTool(located?.entry ?? { name });
  // One that was read just now may be newer than the index, and have other tags.
  if (!tool || !reachOf(scope, tool)) return undefined;
  return located ? applyEntry(tool, scope.patterns, located) : applyPatterns(tool, scope.patterns);
}

async function namesMatching({ known }: ToolIndex, patterns: string[]): Promise<Set<string>> {
  const isListed = (name: string): boolean => patterns.some((pattern) => matchesWildcard(pattern, name));
  return new Set(await filterInSlices([...known], isListed));
}

/** A tool that may not be found gets no score of either kind, so that it does not set the scale for the others. */
function* compareAll(
  { tools, scores: ofWords }: Scored,
  similarity: Similarity,
  accepts: Accepts,
): Steps<Float32Array> {
  const similarities = new Float32Array(ofWords.length).fill(NaN);
  for (const [number, tool] of tools.entries()) {
    if (tool && accepts(tool)) similarities[number] = similarity(tool.name);
    else ofWords[number] = 0;
    if (number % 256 === 0) yield;
  }
  return similarities;
}
