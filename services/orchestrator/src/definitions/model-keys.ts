import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Bus } from '#bus';
import { type Model, RevealSecrets, type Setup } from '#contracts';
import { fillStrictText, secretNamesIn } from '#placeholders';

/** Bounds how long a turn that is under way goes on with a replaced key. A new turn has a new digest. */
const KEEP_MS = 1000;

/** Fills in the keys of models. */
@Injectable()
export class ModelKeys {
  private readonly keys = new LRUCache<string, string>({ max: 10_000, ttl: KEEP_MS });

  constructor(private readonly bus: Bus) {}

  async withKey(tenantId: string, { digest }: Setup, model: Model): Promise<Model> {
    if (model.api_key === undefined) return model;
    const cacheKey = `${tenantId} ${digest}`;
    let key = this.keys.get(cacheKey);
    if (key === undefined) {
      const names = secretNamesIn(model.api_key);
      const { secrets } = await this.bus.request(RevealSecrets, { tenant_id: tenantId, names });
      this.keys.set(cacheKey, (key = fillStrictText(model.api_key, { secrets })));
    }
    return { ...model, api_key: key };
  }
}
