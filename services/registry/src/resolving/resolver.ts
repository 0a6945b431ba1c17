import { Injectable } from '@nestjs/common';
import { notFound } from '#contracts';
import type { EffectiveTool, Setup, WorkflowSetup } from '#contracts';
import { normaliseConversationTools } from '../definitions/normalise-async';
import { Transactions } from '../storage/transactions';
import { loadTools } from '../tools/load-tools';
import { loadWorkflow } from '../workflows/load-workflow';
import { loadSetup, type SetupRequest } from './load-setup';
import { RevisionCache } from './revision-cache';
import { VariableUseFinder } from './variable-use-finder';

/** Answers what other services ask for each turn and call. */
@Injectable()
export class Resolver {
  constructor(
    private readonly cache: RevisionCache,
    private readonly transactions: Transactions,
  ) {}

  setup(tenantId: string, request: SetupRequest): Promise<Setup> {
    return this.cache.getAtRevision(tenantId, ['setup', request], async (revision) => {
      // This may wait for the schema thread, so it must not hold a connection.
      const added = await normaliseConversationTools(request.tools);
      return this.transactions.read(tenantId, (rows) => loadSetup(rows, request, added, revision));
    });
  }

  tool(tenantId: string, name: string): Promise<EffectiveTool> {
    return this.cache.get(tenantId, ['tool', name], async (rows) => {
      const findTool = await loadTools(rows, [{ name }]);
      const tool = findTool({ name });
      if (!tool) throw notFound('tool', name);
      const [completed = tool] = await new VariableUseFinder(rows).withNestedUses([tool]);
      return completed;
    });
  }

  workflow(tenantId: string, name: string): Promise<WorkflowSetup> {
    return this.cache.get(tenantId, ['workflow', name], (rows) => loadWorkflow(rows, name));
  }
}
