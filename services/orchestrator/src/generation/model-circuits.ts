import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Model } from '#contracts';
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

/** A circuit breaker for each version of a tenant's model, in this replica. It never leaves a turn without a model. */
@Injectable()
export class ModelCircuits {
  private readonly circuits = new LRUCache<string, Circuit>({ max: 10_000, ttl: FORGET_AFTER_MS });

  /** The first model that is not being passed over, or else the first. */
  choose(tenantId: string, models: Model[], now = Date.now()): Model | undefined {
    for (const model of models) {
      const circuit = this.circuits.get(keyOf(tenantId, model));
      if (circuit && circuit.openUntil > now) continue;
      // One request tries it again, while the others still go to a fallback.
      if (circuit && circuit.failures >= FAILURES_TO_OPEN) circuit.openUntil = now + OPEN_MS;
      return model;
    }
    return models[0];
  }

  record(tenantId: string, model: Model, outcome: ModelOutcome, now = Date.now()): void {
    const key = keyOf(tenantId, model);
    if ('failure' in outcome && outcome.failure.code === 'aborted') return;
    // Any other answer, even an error, shows that the model is there.
    if ('reply' in outcome || !isUnavailable(outcome.failure)) return void this.circuits.delete(key);
    const failures = (this.circuits.get(key)?.failures ?? 0) + 1;
    const openMs = Math.max(failures >= FAILURES_TO_OPEN ? OPEN_MS : 0, outcome.failure.retryAfterMs ?? 0);
    this.circuits.set(key, { failures, openUntil: now + openMs });
  }
}

function keyOf(tenantId: string, { name, version, created_at }: Model): string {
  // A model that is deleted and saved again starts at version 1.
  return `${tenantId} ${name} ${version} ${created_at}`;
}
