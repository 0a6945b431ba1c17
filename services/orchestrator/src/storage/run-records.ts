import { Injectable } from '@nestjs/common';
import { type ItemCounts, notFound, ToolbusError } from '#contracts';
import type { Restricted } from '#visibility';
import { jsonBytes } from '../machine/payloads';
import type { Conversation, Loop, NodeStatus, Outcome, Run, RunPlan, Variables } from '../machine/state';
import { findOpenTurn } from '../machine/turn-view';
import { readEntry } from '../machine/workflow/loops/loop-list';
import { type PlannedNode, plannedNodes } from '../machine/workflow/open-run';
import { outcomeOfNode } from '../machine/workflow/progress';
import { nodeCallId } from '../machine/workflow/run';
import { ConversationRows } from './conversation-rows';
import { ItemRows } from './item-rows';
import { PAGE_BYTES } from './paging';
import { TurnRows } from './turn-rows';

/** A run with all that the API does not show, such as what is hidden from models. */
export interface RunRecord extends Conversation {
  id: string;
  conversationId: string;
  isFinished: boolean;
  run: Run;
  plan: RunPlan;
  /** As they are now, or were at its end. */
  variables: Variables;
  /** Of its outgoing Idempotency-Keys. */
  keySeed: string;
}

export interface NodeRecord extends Outcome {
  id: string;
  resumes?: string;
  waitUntil?: string;
  /** Set once a loop has its list. */
  items?: ItemCounts;
}

export interface ItemRecord extends Outcome {
  index: number;
  item: Restricted;
  resumes?: string;
}

interface ItemQuery {
  from?: number;
  limit: number;
  status?: NodeStatus;
}

/** Reads runs node by node and item by item. It checks no access. */
@Injectable()
export class RunRecords {
  constructor(
    private readonly conversations: ConversationRows,
    private readonly turns: TurnRows,
    private readonly itemRows: ItemRows,
  ) {}

  /** Gives nothing for a run that ended before loops existed, of which only the turn was kept. */
  async find(tenantId: string, runId: string): Promise<RunRecord | undefined> {
    const first = await this.turns.findRecord(tenantId, runId);
    const stored = first && (await this.conversations.find({ tenantId, id: first.conversationId }));
    if (!stored || stored.state.deletion) return undefined;
    const { state, payloads } = stored;
    const open = findOpenTurn(state, first.id);
    // It may have finished between the two reads.
    const record = open || first.checkpoint ? first : await this.turns.findRecord(tenantId, runId);
    const run = open ? open.turn.run : record?.run;
    if (!run) return undefined;
    return {
      id: first.id,
      conversationId: state.id,
      isFinished: !open,
      state,
      payloads,
      run,
      plan: await payloads.read(run.plan),
      variables: await payloads.read((record?.checkpoint ?? state).variables),
      keySeed: run.keySeed ?? run.idSeed ?? first.id,
    };
  }

  /** In the order of the plan. */
  nodes({ id: runId, payloads, plan, run }: RunRecord): Promise<NodeRecord[]> {
    return Promise.all(
      [...plannedNodes(plan, run)].map(async ([id, node]) => {
        const { resumes, waitUntil, loop } = node.state;
        const outcome = await outcomeOfNode(payloads, run.idSeed ?? runId, node);
        return { id, ...outcome, resumes, waitUntil, items: loop?.counts };
      }),
    );
  }

  /** One page, which ends early once it is full. `next` is the `from` of the page after it. */
  async items(
    record: RunRecord,
    nodeId: string,
    { from = 0, limit, status }: ItemQuery,
  ): Promise<{ items: ItemRecord[]; next?: number }> {
    const node = plannedNodes(record.plan, record.run).get(nodeId);
    if (!node) throw notFound('node', nodeId);
    if (node.definition.for_each === undefined)
      throw new ToolbusError('not_found', `The node "${nodeId}" has no for_each, and so no items.`);
    const { loop } = node.state;
    if (!loop || from >= loop.counts.total) return { items: [] };

    const { conversationId, payloads } = record;
    const key = { turnId: record.id, position: node.position };
    const to = Math.min(loop.counts.total, status ? Infinity : from + limit + 1);
    const summaries = await this.itemRows.summaries(conversationId, key, from, to);
    const ended = new Map(summaries.map((summary) => [summary.index, summary]));
    const items: ItemRecord[] = [];
    let bytes = 0;
    let index = from;
    for (; index < to; index++) {
      const summary = ended.get(index);
      const shown = summary ? { status: summary.status } : await unendedItem(record, node, loop, index);
      if (status && shown.status !== status) continue;
      if (items.length === limit) break;
      const { item, resumes } = await readEntry(payloads, loop, index);
      bytes += jsonBytes(item) + (summary?.bytes ?? 0);
      if (bytes > PAGE_BYTES && items.length > 0) break;
      items.push({ index, item, resumes, output: { full: null }, ...shown });
    }
    const wanted = items.map((item) => item.index).filter((each) => ended.has(each));
    const outcomes = new Map(
      (await this.itemRows.at(conversationId, key, wanted)).map((row) => [row.index, row.outcome]),
    );
    return {
      items: items.map((item) => ({ ...item, ...outcomes.get(item.index) })),
      next: index < to ? index : undefined,
    };
  }
}

/** For an item without a row, which is open or was never started. */
async function unendedItem(
  { id, state, payloads, run, isFinished }: RunRecord,
  { definition }: PlannedNode,
  { next, counts }: Loop,
  index: number,
): Promise<Pick<Outcome, 'status' | 'callId'>> {
  if (index >= next) return { status: counts.pending > 0 && !isFinished ? 'pending' : 'cancelled' };
  const callId = nodeCallId(run.idSeed ?? id, definition.id, index);
  const open = isFinished ? undefined : state.calls.find((call) => call.id === callId);
  const listed = open?.wait && state.turn?.calls[open.position];
  return { status: listed ? (await payloads.read(listed)).status : 'running', callId };
}
