import { newId, type Setup } from '#contracts';
import type { Change } from './change';
import type { ActiveTurn, Generation, PinnedSetup } from './state';

export function beginGeneration(
  change: Change,
  turn: ActiveTurn,
  fields: Pick<Generation, 'retry' | 'speech'>,
): Generation {
  const generation = { id: newId(), turnId: turn.id, traceparent: turn.traceparent, ...fields };
  change.state.generations.push(generation);
  change.effects.push({ type: 'start_generation', generation });
  return generation;
}

export function stopGenerations(change: Change, matches: (generation: Generation) => boolean): void {
  for (const generation of change.state.generations) {
    if (generation.stopped || !matches(generation)) continue;
    generation.stopped = true;
    change.effects.push({ type: 'stop_generation', id: generation.id });
  }
}

/** Definitions that include a conversation's own tools are stored with it, so that they are erased with it. */
export function pinSetup({ state, payloads }: Change, setup: Setup): PinnedSetup {
  const { digest } = setup;
  if (!state.tools) return { digest };
  if (state.lastSetup?.digest !== digest)
    state.lastSetup = { digest, stored: payloads.store('setup', setup) };
  return state.lastSetup;
}
