import { Injectable } from '@nestjs/common';
import { ToolbusError } from '#contracts';
import {
  type EarlierNode,
  EarlierNodes,
  type EarlierOutcome,
  outcomesOf,
  READ_TOGETHER,
} from './earlier-nodes';
import { InnerRuns } from './inner-runs';

const NAMED_CALLS = 20;

interface Doubt {
  /** Such as `nodes.pay`, `nodes.send[7]` or `nodes.order.pay`. */
  field: string;
  callId: string;
  isOpen: boolean;
}

function refusalFor(doubts: Doubt[]): ToolbusError {
  const named = doubts.slice(0, NAMED_CALLS);
  const errors = named.map(({ field, callId, isOpen }) => ({
    field,
    message: `The call ${callId} ${isOpen ? 'has not ended' : 'may have taken effect'}.`,
    call_id: callId,
  }));
  const listed = named.map(({ field, callId }) => `${callId} (${field})`).join(', ');
  const more = doubts.length > named.length ? `, and ${doubts.length - named.length} more` : '';
  const advice = doubts.every(({ isOpen }) => isOpen)
    ? 'Wait for these calls to end'
    : 'Resolve or retry these calls, which are unknown or have had an effect, and let any retry end';
  return new ToolbusError('conflict', `Resuming now could repeat an effect. ${advice}: ${listed}${more}.`, {
    errors,
  });
}

/** Finds the calls that keep a run from being resumed, also inside the workflows that it has called. */
@Injectable()
export class DoubtfulCalls {
  constructor(
    private readonly earlierNodes: EarlierNodes,
    private readonly innerRuns: InnerRuns,
  ) {}

  async requireNoneIn(tenantId: string, nodes: EarlierNode[]): Promise<void> {
    const doubts = await this.findIn(tenantId, nodes, 'nodes');
    if (doubts.length > 0) throw refusalFor(doubts);
  }

  private async findIn(tenantId: string, nodes: EarlierNode[], path: string): Promise<Doubt[]> {
    const all = nodes.flatMap((node) =>
      outcomesOf(node).map((earlier, index) => ({
        earlier,
        field: `${path}.${node.id}${node.list ? `[${index}]` : ''}`,
      })),
    );
    const doubts: Doubt[][] = [];
    for (let start = 0; start < all.length; start += READ_TOGETHER) {
      const some = all.slice(start, start + READ_TOGETHER);
      doubts.push(
        ...(await Promise.all(some.map(({ earlier, field }) => this.of(tenantId, earlier, field)))),
      );
    }
    return doubts.flat();
  }

  private async of(tenantId: string, { fate }: EarlierOutcome, field: string): Promise<Doubt[]> {
    if (fate?.outcome === 'open') return [{ field, callId: fate.call_ids[0] as string, isOpen: true }];
    if (fate?.outcome !== 'ended' || fate.doubtful_ids.length === 0) return [];
    // A workflow is resumed in turn, so only its own calls can be in doubt.
    const inner = await this.innerRuns.lastOf(tenantId, fate.call_ids);
    // An erased call cannot be resolved. The new run makes a repeat of it, which sends nothing and can be.
    const own = fate.doubtful_ids.filter((id) => id !== inner?.callId && !fate.erased_ids.includes(id));
    const inside = inner ? await this.findIn(tenantId, await this.earlierNodes.of(inner.record), field) : [];
    return [...own.map((callId) => ({ field, callId, isOpen: false })), ...inside];
  }
}
