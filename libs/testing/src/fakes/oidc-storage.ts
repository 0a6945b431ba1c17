import type { Adapter, AdapterPayload } from 'oidc-provider';

/** What one oidc-provider stores. Its own storage is shared by the process, and evicts past 1,000 items. */
export class OidcStorage {
  private readonly models = new Map<string, Map<string, AdapterPayload>>();
  private readonly sessionIds = new Map<string, string>();
  private readonly deletionsByGrant = new Map<string, (() => void)[]>();

  itemsOf(model: string): Map<string, AdapterPayload> {
    if (!this.models.has(model)) this.models.set(model, new Map());
    return this.models.get(model)!;
  }

  /** Deletes the grant's codes and tokens. */
  revokeGrant(grantId: string): void {
    for (const deleteItem of this.deletionsByGrant.get(grantId) ?? []) deleteItem();
    this.deletionsByGrant.delete(grantId);
  }

  readonly adapter = (model: string): Adapter => {
    const items = this.itemsOf(model);
    return {
      upsert: async (id, payload) => {
        items.set(id, payload);
        if (model === 'Session') this.sessionIds.set(payload.uid!, id);
        if (!payload.grantId || model === 'Interaction') return;
        const deletions = this.deletionsByGrant.get(payload.grantId) ?? [];
        deletions.push(() => items.delete(id));
        this.deletionsByGrant.set(payload.grantId, deletions);
      },
      find: async (id) => items.get(id),
      findByUid: async (uid) => items.get(this.sessionIds.get(uid) ?? ''),
      findByUserCode: async () => undefined,
      consume: async (id) =>
        void Object.assign(items.get(id) ?? {}, { consumed: Math.floor(Date.now() / 1000) }),
      destroy: async (id) => void items.delete(id),
      revokeByGrantId: async (grantId) => this.revokeGrant(grantId),
    };
  };
}
