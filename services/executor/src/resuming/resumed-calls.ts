import { Injectable } from '@nestjs/common';
import { type CallFate, type EarlierWork, hasCode } from '#contracts';
import { isOrFollowsUnknown } from '../admission/new-call';
import { type StoredCall, userOf } from '../calls/stored-call';
import { withProgress } from '../calls/transitions';
import { asRepeatOf } from '../repeats/repeat';
import { CallReader } from '../storage/call-reader';
import { RetryChains } from '../storage/retry-chains';
import { fateOf, isInDoubt } from './call-fate';

function runsWorkflow(call: StoredCall | undefined): boolean {
  const tool = call?.spec.tool;
  return tool?.target?.type === 'workflow' && !tool.speaker;
}

/**
 * Ties a resumed run's call to the one that its node made before, so that the two have one effect. The new call
 * becomes the old one's retry, of which there is only one, or else repeats the call that got there first.
 */
@Injectable()
export class ResumedCalls {
  constructor(
    private readonly chains: RetryChains,
    private readonly reader: CallReader,
  ) {}

  fateOf(tenantId: string, id: string): Promise<CallFate> {
    return fateOf(id, (each) => this.chains.find(tenantId, each));
  }

  /** Has `store` write the call, tied to the old one. It runs again if a retry by hand has overtaken it. */
  async storeTied<T>(
    requested: StoredCall,
    oldId: string | undefined,
    store: (call: StoredCall) => Promise<T>,
  ): Promise<T> {
    if (oldId === undefined) return store(requested);
    const call = await this.tie(requested, await this.fateOf(requested.tenantId, oldId));
    try {
      return await store(call);
    } catch (error) {
      const { retryOf } = call.spec;
      if (!hasCode(error, 'not_found') || !retryOf) throw error;
      // Where its own id is taken, it has been erased.
      if (await this.chains.find(call.tenantId, call.id)) throw error;
      if (!(await this.chains.find(call.tenantId, retryOf))?.retriedAs) throw error;
      return this.storeTied(requested, oldId, store);
    }
  }

  private async tie(call: StoredCall, fate: CallFate): Promise<StoredCall> {
    const { outcome, call_ids, doubtful_ids, erased_ids } = fate;
    const [lastId] = call_ids;
    // The order has come again, and will find its own row.
    if (lastId === undefined || call_ids.includes(call.id)) return call;
    if (outcome !== 'ended') return this.repeatOf(call, lastId);
    const last = await this.reader.find(call.tenantId, lastId);
    // The calls inside a workflow are tied one by one, so its own doubt holds nothing up.
    const goesOnInside = runsWorkflow(call) && (!last || runsWorkflow(last));
    const [doubtfulId] = doubtful_ids;
    if (doubtfulId && !goesOnInside) {
      // An erased call passes on only its status, and a person must be able to resolve it through this one.
      const tookEffect = erased_ids.includes(doubtfulId) || undefined;
      return this.repeatOf(withProgress(call, { tookEffect }), doubtfulId);
    }
    const earlierWork = goesOnInside ? await this.earlierWork(call.tenantId, lastId, last) : undefined;
    const followsUnknown = last && isOrFollowsUnknown(last);
    return { ...call, spec: { ...call.spec, retryOf: lastId, followsUnknown, earlierWork } };
  }

  /** It takes the tool and arguments that gave the output, as they decide what is hidden in it. */
  private async repeatOf(call: StoredCall, firstId: string): Promise<StoredCall> {
    const first = await this.reader.find(call.tenantId, firstId);
    if (!first?.spec.tool || userOf(first) !== userOf(call)) return asRepeatOf(call, firstId);
    const { tool, arguments: args, scope } = first.spec;
    const spec = { ...call.spec, tool, arguments: args, scope: { ...scope, system: call.spec.scope.system } };
    return asRepeatOf({ ...call, spec }, firstId);
  }

  private async earlierWork(tenantId: string, lastId: string, last?: StoredCall): Promise<EarlierWork> {
    const links = await this.chains.backFrom(tenantId, lastId);
    const resolvedAt = links.findIndex(({ resolution }) => resolution !== null);
    const unresolved = resolvedAt < 0 ? links : links.slice(0, resolvedAt);
    // Nobody can tell any more what an erased call did.
    const may_have_effect = unresolved.some(isInDoubt) || (!last && unresolved.length > 0);
    return { call_ids: links.map(({ id }) => id), may_have_effect };
  }
}
