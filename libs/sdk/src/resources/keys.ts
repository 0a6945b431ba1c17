import type { ApiKey } from '#contracts';
import type { Transport } from '../http/transport';

type KeyInput = Partial<Pick<ApiKey, 'name' | 'scopes' | 'tools' | 'agents' | 'user'>>;

export class Keys {
  constructor(private readonly transport: Transport) {}

  /** It is not tried again, because a repeat would make a second key. */
  create(body: KeyInput = {}): Promise<ApiKey & { api_key: string }> {
    return this.transport.json({ method: 'POST', path: '/v1/keys', body, patienceMs: 0 });
  }

  list(): AsyncGenerator<ApiKey> {
    return this.transport.pages('/v1/keys');
  }

  delete(id: string): Promise<void> {
    return this.transport.json({ method: 'DELETE', path: `/v1/keys/${encodeURIComponent(id)}` });
  }
}
