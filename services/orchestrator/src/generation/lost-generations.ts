import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { isOutage } from '#contracts';
import type { UsageEntry } from '#contracts';
import { Lifecycle } from '#runtime';
import { Log, withTraceparent } from '#telemetry';
import { Conversations } from '../conversations/conversations';
import { Setups } from '../definitions/setups';
import { PromptBuilder } from '../prompts/prompt-builder';
import { ToolFinder } from '../search/tool-finder';
import { ConversationRows } from '../storage/conversation-rows';
import { type Job, jobOf } from './job';
import { type ExpiredLease, Leases } from './leases';
import { ModelBudget } from './model-budget';
import { candidatesOf } from './model-choice';
import { PromptMemory } from './prompt-memory';
import { noUsage, usageOfLost } from './usage';

const BATCH = 100;
const CHECKS_PER_LEASE = 6;

/** Takes over the turns of a replica that has died or frozen. */
@Injectable()
export class LostGenerations {
  constructor(
    private readonly rows: ConversationRows,
    private readonly conversations: Conversations,
    private readonly setups: Setups,
    private readonly prompts: PromptBuilder,
    private readonly finder: ToolFinder,
    private readonly memory: PromptMemory,
    private readonly budget: ModelBudget,
    private readonly log: Log,
    leases: Leases,
    lifecycle: Lifecycle,
    config: Config,
  ) {
    lifecycle.every('recover generations', config.leaseMs / CHECKS_PER_LEASE, async () => {
      const expired = await leases.claimExpired(BATCH);
      for (const lease of expired) lifecycle.track(this.recover(lease));
      return expired.length === BATCH;
    });
  }

  private async recover({ id, tenant_id, conversation_id }: ExpiredLease): Promise<void> {
    const key = { tenantId: tenant_id, id: conversation_id };
    const stored = await this.rows.find(key);
    const generation = stored?.state.generations.find((each) => each.id === id);
    if (!stored || !generation) return;
    await withTraceparent(generation.traceparent, async () => {
      this.log.warn({ turn_id: generation.turnId }, 'A generation has lost its lease');
      const usage = await this.estimate(jobOf(stored, generation));
      const { agent, model } = usage ?? {};
      const request = model === undefined ? undefined : { agent, model, errorCode: 'generation_lost' };
      await this.conversations.reportGeneration(key, { id, outcome: { type: 'lost' }, usage, request });
    });
  }

  private async estimate(job: Job): Promise<UsageEntry | undefined> {
    // It was still backing off, so it has asked nothing.
    if ((job.generation.retry?.notBefore ?? 0) > Date.now()) return noUsage(job);
    const freeMemory = await this.memory.reserve(job);
    try {
      const setup = await this.setups.forTurn(job.conversation, job.payloads, job.setup);
      const [model] = candidatesOf(job, setup);
      const limits = await this.budget.limitsOf(job.conversation.context);
      const { found } = await this.finder.lookUp(job, setup);
      return model && usageOfLost(job, await this.prompts.build(job, setup, model, found), limits);
    } catch (error) {
      if (isOutage(error)) throw error;
      // Its agent or model has been deleted, so there is nothing to estimate from.
      return noUsage(job);
    } finally {
      freeMemory();
    }
  }
}
