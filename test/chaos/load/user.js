/** One of a tenant's users, who may be several visitors at once. Other tenants have users of the same id. */
class User {
  #consent;

  constructor(tenantName, id, provider) {
    Object.assign(this, { id, provider, account: `${tenantName}/${id}` });
  }

  /** Stores tokens, as a tenant does that already has them. */
  async importConnection(tenant) {
    await tenant.put(
      `/v1/users/${this.id}/connections/mail`,
      await this.provider.server.issueTokens(this.account),
    );
    this.isImported = true;
  }

  /** Follows the link, unless they are connected or already on their way. It may fail without a word. */
  connect(api, link) {
    this.#consent ??= this.#followLink(api, link).finally(() => (this.#consent = undefined));
    return this.#consent;
  }

  async #followLink(api, link) {
    const { data } = await api.get(`/v1/users/${this.id}/connections`);
    if (data[0]?.status === 'connected') return;
    // A page fails when a fault strikes it. The user's call then still waits, and they try again.
    await this.provider.server.consent(link, this.account).catch(() => undefined);
  }
}

module.exports = { User };
