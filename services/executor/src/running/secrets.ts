import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Bus } from '#bus';
import { type PayloadOf, type ReplyOf, RevealSecrets } from '#contracts';

const REVEAL_TIMEOUT_MS = 3000;

type RevealOptions = Omit<PayloadOf<typeof RevealSecrets>, 'tenant_id' | 'names'>;

@Injectable()
export class Secrets {
  /** A tenant's signing secret never changes. Named secrets and tokens do, so they are asked for each time. */
  private readonly signingSecrets = new LRUCache<string, string>({ max: 10_000, ttl: 60_000 });

  constructor(private readonly bus: Bus) {}

  async reveal(
    tenantId: string,
    names: string[],
    options?: RevealOptions,
  ): Promise<ReplyOf<typeof RevealSecrets>> {
    const known = names.length === 0 && !options?.connections && this.signingSecrets.get(tenantId);
    if (known) return { secrets: {}, webhook_secret: known };
    const request = { tenant_id: tenantId, names: [...new Set(names)], ...options };
    const revealed = await this.bus.request(RevealSecrets, request, { timeoutMs: REVEAL_TIMEOUT_MS });
    this.signingSecrets.set(tenantId, revealed.webhook_secret);
    return revealed;
  }
}
