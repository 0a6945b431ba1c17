import { Injectable } from '@nestjs/common';
import { type PayloadOf, type ReplyOf, type RevealSecrets, SecretName } from '#contracts';
import { RevisionCache } from '../resolving/revision-cache';
import { WEBHOOK_SECRET } from '../secrets/secret-names';
import { openSnapshot, takeSnapshot } from '../secrets/snapshots';
import { Vault } from '../secrets/vault';
import { ConnectionTokens } from './connection-tokens';

const SECRET_NAME = new RegExp(SecretName.pattern!);

type Revealed = ReplyOf<typeof RevealSecrets>;

/** Gives the secrets and tokens of a request to the service that is about to send it. */
@Injectable()
export class Revealer {
  constructor(
    private readonly cache: RevisionCache,
    private readonly tokens: ConnectionTokens,
    private readonly vault: Vault,
  ) {}

  async reveal(request: PayloadOf<typeof RevealSecrets>): Promise<Revealed> {
    const { tenant_id, snapshot, take_snapshot } = request;
    const current = await this.currentValues(request);
    if (!snapshot && !take_snapshot) return current;
    const { keyring } = this.vault;
    const earlier = snapshot ? openSnapshot(keyring, tenant_id, snapshot) : [];
    const tokens = Object.entries(current.connections ?? {}).map(
      ([name, token]) => [`connections.${name}`, token] as const,
    );
    const values = { ...current.secrets, ...Object.fromEntries(tokens) };
    const next = take_snapshot ? takeSnapshot(keyring, tenant_id, earlier, values) : undefined;
    return { ...current, earlier, snapshot: next };
  }

  private async currentValues({
    tenant_id,
    names,
    connections,
  }: PayloadOf<typeof RevealSecrets>): Promise<Revealed> {
    if (!connections) return this.secrets(tenant_id, names);
    const { tenantRevision, ...tokens } = await this.tokens.current(tenant_id, connections);
    return { ...(await this.secrets(tenant_id, names, tenantRevision)), ...tokens };
  }

  private secrets(tenantId: string, names: string[], revision?: number): Promise<Revealed> {
    return this.cache.get(
      tenantId,
      ['secrets', names],
      async (rows) => {
        const values = await this.vault.read(rows, [
          WEBHOOK_SECRET,
          ...names.filter((name) => SECRET_NAME.test(name)),
        ]);
        const webhook_secret = values.get(WEBHOOK_SECRET)!;
        values.delete(WEBHOOK_SECRET);
        return { secrets: Object.fromEntries(values), webhook_secret };
      },
      revision,
    );
  }
}
