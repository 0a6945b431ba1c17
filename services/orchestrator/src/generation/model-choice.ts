import { LIMITS, type Model, type Setup } from '#contracts';
import { modelsOf, patienceOf } from '../machine/outage';
import type { Job } from './job';

/** However short the patience, a model needs a moment to begin its reply. */
const SHORTEST_SILENCE_MS = 5000;

/** The models that a generation may ask, best first. Speech comes from the model that has just made the call. */
export function candidatesOf({ generation: { retry, speech }, conversation }: Job, setup: Setup): Model[] {
  const all = modelsOf(setup, conversation.context);
  const named = all.filter(({ name }) => retry?.models.includes(name) || name === speech?.model);
  return named.length > 0 ? named : all;
}

/** How long a model may send nothing. One that hangs is given up sooner while another can be asked. */
export function silenceLimitOf({ generation, conversation }: Job, setup: Setup): number {
  if (generation.retry?.isLastResort ?? modelsOf(setup, conversation.context).length === 1)
    return LIMITS.modelSilenceMs;
  const patienceMs = patienceOf(setup, conversation.phone !== undefined);
  return Math.min(Math.max(patienceMs, SHORTEST_SILENCE_MS), LIMITS.modelSilenceMs);
}
