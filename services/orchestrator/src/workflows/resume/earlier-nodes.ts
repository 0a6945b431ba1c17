import { Injectable } from '@nestjs/common';
import type { CallFate } from '#contracts';
import { type ItemRecord, type NodeRecord, type RunRecord, RunRecords } from '../../storage/run-records';
import { CallFates } from './call-fates';

const PAGE_SIZE = 1000;
export const READ_TOGETHER = 64;

/** What a finished run did for a node or an item. */
export type EarlierOutcome = (NodeRecord | ItemRecord) & {
  /** Set where it has not succeeded, and it or a run before it has made a call. */
  fate?: CallFate;
};

export interface EarlierNode extends NodeRecord {
  fate?: CallFate;
  /** Set once a loop had its list. */
  list?: (ItemRecord & EarlierOutcome)[];
}

/** Its own call, or else the one that it would have taken the place of. */
export function lastCallOf({ callId, resumes }: EarlierOutcome): string | undefined {
  return callId ?? resumes;
}

export function outcomesOf(node: EarlierNode): EarlierOutcome[] {
  return node.list ?? [node];
}

/** Reads a finished run's nodes and items, with what has become of their calls since. */
@Injectable()
export class EarlierNodes {
  constructor(
    private readonly records: RunRecords,
    private readonly fates: CallFates,
  ) {}

  async of(record: RunRecord): Promise<EarlierNode[]> {
    const nodes: EarlierNode[] = await this.records.nodes(record);
    for (const node of nodes) if (node.items) node.list = await this.itemsOf(record, node.id);
    const unsuccessful = nodes
      .flatMap(outcomesOf)
      .filter((work) => work.status !== 'succeeded' && lastCallOf(work));
    const { tenant_id } = record.state.context;
    const fates = await this.fates.of(
      tenant_id,
      unsuccessful.flatMap((work) => lastCallOf(work) ?? []),
    );
    unsuccessful.forEach((work, place) => (work.fate = fates[place]));
    for (let start = 0; start < fates.length; start += READ_TOGETHER)
      await Promise.all(
        fates.slice(start, start + READ_TOGETHER).map((fate) => this.addLaterDoubts(tenant_id, fate)),
      );
    return nodes;
  }

  private async addLaterDoubts(tenantId: string, fate: CallFate): Promise<void> {
    if (fate.outcome !== 'ended') return;
    for (const id of fate.unresolved_ids)
      if (!fate.doubtful_ids.includes(id) && (await this.fates.hasEffectInside(tenantId, id)))
        fate.doubtful_ids.push(id);
  }

  private async itemsOf(record: RunRecord, nodeId: string): Promise<ItemRecord[]> {
    const all: ItemRecord[] = [];
    for (let from: number | undefined = 0; from !== undefined;) {
      const { items, next } = await this.records.items(record, nodeId, { from, limit: PAGE_SIZE });
      all.push(...items);
      from = next;
    }
    return all;
  }
}
