import { type CallFate, hasCallEnded } from '#contracts';
import type { ChainLink } from '../storage/retry-chains';

type FindLink = (id: string) => Promise<ChainLink | undefined>;

export function isInDoubt({ status, tookEffect, resolution }: ChainLink): boolean {
  return !resolution && (status === 'unknown' || tookEffect === true);
}

/** Follows a call through its retries, and a repeat to its first call. `seen` keeps repeats from leading in a circle. */
export async function fateOf(id: string, find: FindLink, seen = new Set<string>()): Promise<CallFate> {
  const fate: CallFate = {
    outcome: 'ended',
    call_ids: [],
    doubtful_ids: [],
    unresolved_ids: [],
    erased_ids: [],
  };
  for (let link = await find(id); link; link = link.retriedAs ? await find(link.retriedAs) : undefined) {
    seen.add(link.id);
    fate.call_ids.unshift(link.id);
    if (link.isErased) fate.erased_ids.push(link.id);
    if (link.resolution === 'succeeded') return { ...fate, outcome: 'resolved' };
    if (link.status === 'succeeded') return { ...fate, outcome: 'succeeded' };
    if (!hasCallEnded(link.status)) return { ...fate, outcome: 'open' };
    // A person speaks for the calls before a retry too. The retry's own failure does not.
    if (link.resolution) Object.assign(fate, { doubtful_ids: [], unresolved_ids: [] });
    const first = link.repeatOf && !link.resolution ? await find(link.repeatOf) : undefined;
    if (!first) {
      if (!link.resolution) fate.unresolved_ids.unshift(link.id);
      if (isInDoubt(link)) fate.doubtful_ids.unshift(link.id);
      continue;
    }
    if (seen.has(first.id)) continue;
    const ofFirst = await fateOf(first.id, find, seen);
    if (ofFirst.outcome !== 'ended') return ofFirst;
    // An erased call is resolved through its repeat.
    const repeatId = link.id;
    fate.doubtful_ids.unshift(
      ...ofFirst.doubtful_ids.map((each) => (each === first.id && first.isErased ? repeatId : each)),
    );
    fate.unresolved_ids.unshift(...ofFirst.unresolved_ids);
    fate.erased_ids.push(...ofFirst.erased_ids);
    // A repeat is retried as its first call, unless that is another user's.
    if (first.user === link.user && !link.retriedAs) return { ...fate, call_ids: ofFirst.call_ids };
  }
  return fate;
}
