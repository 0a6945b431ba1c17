import { LIMITS, type Model, type Setup } from '#contracts';
import { modelsOf, patienceOf } from '../machine/outage';
import type { Job } from './job';

/** However short the patience, a model needs a moment to begin its reply. */
const SHORTEST_SILENCE_MS = 5000;

/** The models that a generation may ask, best first. */
export function candidatesOf({ generation }: Job, setup: Setup): Model[] {
  const all = modelsOf(setup);
  const named = all.filter(({ name }) => generation.models?.includes(name));
  return named.length > 0 ? named : all;
}

/** How long a model may send nothing. One that hangs is given up sooner while another has not been asked yet. */
export function silenceLimitOf(job: Job, setup: Setup, model: Model): number {
  if (candidatesOf(job, setup).at(-1) === model) return LIMITS.modelSilenceMs;
  const patienceMs = patienceOf(setup, job.conversation.phone !== undefined);
  return Math.min(Math.max(patienceMs, SHORTEST_SILENCE_MS), LIMITS.modelSilenceMs);
}
