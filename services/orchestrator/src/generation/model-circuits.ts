import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Model, WorkContext } from '#contracts';
import { isUnavailable } from '../machine/outage';
import type { ModelOutcome } from '../providers';

const FAILURES_TO_OPEN = 3;
const OPEN_MS = 15_000;
/** Also bounds how long a `Retry-After` keeps a model from being tried. */
const FORGET_AFTER_MS = 600_000;

interface Circuit {
  /** In a row. */
  failures: number;
  openUntil: number;
}

type Asker = Pick<WorkContext, 'tenant_id' | 'test'>;

/**
 * A circuit breaker for each version of a tenant's model, in this replica. It never leaves a turn without a model.
 * A suite's run has its own, so that its load sends no real turn to a fallback.
 */
@Injectable()
export class ModelCircuits {
  private readonly circuits = new LRUCache<string, Circuit>({ max: 10_000, ttl: FORGET_AFTER_MS });

  /** The first model that is not being passed over, or else the first. */
  choose(asker: Asker, models: Model[], now = Date.now()): Model | undefined {
    for (const model of models) {
      const circuit = this.circuits.get(keyOf(asker, model));
      if (circuit && circuit.openUntil > now) continue;
      // One request tries it again, while the others still go to a fallback.
      if (circuit && circuit.failures >= FAILURES_TO_OPEN) circuit.openUntil = now + OPEN_MS;
      return model;
    }
    return models[0];
  }

  record(asker: Asker, model: Model, outcome: ModelOutcome, now = Date.now()): void {
    const key = keyOf(asker, model);
    if ('failure' in outcome && outcome.failure.code === 'aborted') return;
    // Any other answer, even an error, shows that the model is there.
    if ('reply' in outcome || !isUnavailable(outcome.failure)) return void this.circuits.delete(key);
    const failures = (this.circuits.get(key)?.failures ?? 0) + 1;
    const openMs = Math.max(failures >= FAILURES_TO_OPEN ? OPEN_MS : 0, outcome.failure.retryAfterMs ?? 0);
    this.circuits.set(key, { failures, openUntil: now + openMs });
  }
}

function keyOf({ tenant_id, test }: Asker, { name, version, created_at }: Model): string {
  // A model that is deleted and saved again starts at version 1.
  return `${tenant_id} ${test?.run_id ?? ''} ${name} ${version} ${created_at}`;
}
