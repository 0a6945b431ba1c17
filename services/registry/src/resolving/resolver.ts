import { Injectable } from '@nestjs/common';
import { notFound, SecretName } from '#contracts';
import type { EffectiveTool, PayloadOf, ReplyOf, RevealSecrets, Setup, WorkflowSetup } from '#contracts';
import { normaliseConversationTools } from '../definitions/normalise-async';
import { WEBHOOK_SECRET } from '../secrets/secret-names';
import { openSnapshot, takeSnapshot } from '../secrets/snapshots';
import { Vault } from '../secrets/vault';
import { Transactions } from '../storage/transactions';
import { loadTools } from '../tools/load-tools';
import { loadWorkflow } from '../workflows/load-workflow';
import { loadSetup, type SetupRequest } from './load-setup';
import { RevisionCache } from './revision-cache';
import { VariableUseFinder } from './variable-use-finder';

const SECRET_NAME = new RegExp(SecretName.pattern!);

/** Answers what other services ask for each turn and call. */
@Injectable()
export class Resolver {
  constructor(
    private readonly cache: RevisionCache,
    private readonly transactions: Transactions,
    private readonly vault: Vault,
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

  async secrets(request: PayloadOf<typeof RevealSecrets>): Promise<ReplyOf<typeof RevealSecrets>> {
    const { tenant_id, names, snapshot, take_snapshot } = request;
    const current = await this.currentSecrets(tenant_id, names);
    if (!snapshot && !take_snapshot) return current;
    const { keyring } = this.vault;
    const earlier = snapshot ? openSnapshot(keyring, tenant_id, snapshot) : [];
    const next = take_snapshot ? takeSnapshot(keyring, tenant_id, earlier, current.secrets) : undefined;
    return { ...current, earlier, snapshot: next };
  }

  private currentSecrets(tenantId: string, names: string[]): Promise<ReplyOf<typeof RevealSecrets>> {
    return this.cache.get(tenantId, ['secrets', names], async (rows) => {
      const values = await this.vault.read(rows, [
        WEBHOOK_SECRET,
        ...names.filter((name) => SECRET_NAME.test(name)),
      ]);
      const webhook_secret = values.get(WEBHOOK_SECRET)!;
      values.delete(WEBHOOK_SECRET);
      return { secrets: Object.fromEntries(values), webhook_secret };
    });
  }
}
