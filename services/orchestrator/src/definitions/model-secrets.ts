import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Bus } from '#bus';
import { type Model, RevealSecrets, type Setup } from '#contracts';
import { fillStrictText, secretNamesIn } from '#placeholders';
import type { ModelRequest } from '../providers';

/** Bounds how long a turn that is under way goes on with a replaced key. A new turn has a new digest. */
const KEEP_MS = 1000;

type Revealed = Pick<ModelRequest, 'model' | 'secrets'>;

/** Fills in the secrets of a model's key and headers. */
@Injectable()
export class ModelSecrets {
  private readonly revealed = new LRUCache<string, Revealed>({ max: 10_000, ttl: KEEP_MS });

  constructor(private readonly bus: Bus) {}

  async reveal(tenantId: string, { digest }: Setup, model: Model): Promise<Revealed> {
    const { name, api_key, headers } = model;
    if (api_key === undefined && headers === undefined) return { model };
    // A setup holds the fallbacks too, and one provider's key must never go to another.
    const cacheKey = `${tenantId} ${digest} ${name}`;
    const known = this.revealed.get(cacheKey);
    if (known) return known;
    const names = secretNamesIn([api_key ?? '', headers ?? {}]);
    const { secrets } = await this.bus.request(RevealSecrets, { tenant_id: tenantId, names });
    const fill = (text: string): string => fillStrictText(text, { secrets });
    const filled = {
      ...model,
      api_key: api_key && fill(api_key),
      headers:
        headers && Object.fromEntries(Object.entries(headers).map(([header, text]) => [header, fill(text)])),
    };
    const revealed = { model: filled, secrets: Object.values(secrets) };
    this.revealed.set(cacheKey, revealed);
    return revealed;
  }
}
