import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { type CallFate, ReadCallFates } from '#contracts';
import { TurnRows } from '../../storage/turn-rows';
import { nestedTurnIdOf } from './inner-runs';

const PAGE_SIZE = 1000;

export function mayHaveEffect({ outcome, doubtful_ids }: CallFate): boolean {
  return outcome !== 'ended' || doubtful_ids.length > 0;
}

/** Tells what has become of calls since they ended. */
@Injectable()
export class CallFates {
  constructor(
    private readonly turns: TurnRows,
    private readonly bus: Bus,
  ) {}

  /** One for each id, in order. */
  async of(tenant_id: string, callIds: string[]): Promise<CallFate[]> {
    const all: CallFate[] = [];
    for (let start = 0; start < callIds.length; start += PAGE_SIZE) {
      const ids = callIds.slice(start, start + PAGE_SIZE);
      all.push(...(await this.bus.request(ReadCallFates, { tenant_id, ids })).fates);
    }
    return all;
  }

  /** A call's `took_effect` is set when it ends, and the calls inside it can be retried or resolved after that. */
  async hasEffectInside(tenantId: string, callId: string, seen = new Set<string>()): Promise<boolean> {
    // Repeats can lead in a circle.
    if (seen.has(callId)) return false;
    seen.add(callId);
    const turn = await this.turns.find(tenantId, nestedTurnIdOf(callId));
    const fates = await this.of(tenantId, turn?.calls.map(({ id }) => id) ?? []);
    if (fates.some(mayHaveEffect)) return true;
    for (const id of fates.flatMap(({ unresolved_ids }) => unresolved_ids))
      if (await this.hasEffectInside(tenantId, id, seen)) return true;
    return false;
  }
}
