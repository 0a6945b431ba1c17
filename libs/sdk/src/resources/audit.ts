import type { AuditEntry } from '#contracts';
import type { Transport } from '../http/transport';

type Filter = Partial<Record<'action' | 'target' | 'key_id' | 'actor' | 'user' | 'from' | 'to', string>>;

export class Audit {
  constructor(private readonly transport: Transport) {}

  /** Newest first. */
  list(filter: Filter = {}): AsyncGenerator<AuditEntry> {
    return this.transport.pages('/v1/audit', filter);
  }
}
