import { Injectable } from '@nestjs/common';
import { notFound } from '#contracts';
import type { EffectiveTool, Setup, VariableUses, WorkflowSetup } from '#contracts';
import { normaliseConversationTools } from '../definitions/normalise-async';
import { ToolIndexes } from '../search/tool-indexes';
import { Transactions } from '../storage/transactions';
import { loadTools } from '../tools/load-tools';
import { completeWorkflow, loadWorkflow } from '../workflows/load-workflow';
import { completeSetup, loadSetup, type SetupRequest } from './load-setup';
import { RevisionCache } from './revision-cache';
import { referencesOf, VariableUseFinder } from './variable-use-finder';

/** Answers what other services ask for each turn and call. */
@Injectable()
export class Resolver {
  constructor(
    private readonly cache: RevisionCache,
    private readonly transactions: Transactions,
    private readonly indexes: ToolIndexes,
  ) {}

  setup(tenantId: string, request: SetupRequest): Promise<Setup> {
    return this.cache.getAtRevision(tenantId, ['setup', request], async (revision) => {
      // This may wait for the schema thread, so it must not hold a connection.
      const added = await normaliseConversationTools(request.tools);
      const loaded = await this.transactions.read(tenantId, (rows) => loadSetup(rows, request, added));
      return completeSetup(loaded, this.finderFor(tenantId), revision);
    });
  }

  tool(tenantId: string, name: string): Promise<EffectiveTool> {
    return this.cache.getAtRevision(tenantId, ['tool', name], async () => {
      const findTool = await this.transactions.read(tenantId, (rows) => loadTools(rows, [{ name }]));
      const tool = findTool({ name });
      if (!tool) throw notFound('tool', name);
      const [completed = tool] = await this.finderFor(tenantId).withNestedUses([tool]);
      return completed;
    });
  }

  workflow(tenantId: string, name: string, version?: number): Promise<WorkflowSetup> {
    return this.cache.getAtRevision(tenantId, ['workflow', name, version], async () => {
      const loaded = await this.transactions.read(tenantId, (rows) => loadWorkflow(rows, name, version));
      return completeWorkflow(loaded, this.finderFor(tenantId));
    });
  }

  /** Gives the tool of a workflow or an agent its `nested_uses`. */
  async withNestedUses(tenantId: string, tool: EffectiveTool, revision: number): Promise<EffectiveTool> {
    const [reference] = referencesOf([tool]);
    if (!reference) return tool;
    const load = async (): Promise<VariableUses> =>
      (await this.finderFor(tenantId).withNestedUses([tool]))[0]!.nested_uses!;
    const nested_uses = await this.cache.getAtRevision(tenantId, ['uses', reference], load, revision);
    return { ...tool, nested_uses };
  }

  private finderFor(tenantId: string): VariableUseFinder {
    return new VariableUseFinder(tenantId, this.transactions, this.indexes);
  }
}
