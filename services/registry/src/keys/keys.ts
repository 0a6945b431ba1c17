import { Injectable } from '@nestjs/common';
import { ArrayContains, IsNull, MoreThan, Not } from 'typeorm';
import { authorOf, CreateKey, CreateTenantKey, Id, invalidField, notFound, RevokeKey } from '#contracts';
import { SCOPES, ToolbusError } from '#contracts';
import type { ApiKey, Caller, KeyRestrictions, OperationReply, PageOf, Scope } from '#contracts';
import { Database } from '#database';
import { recordAudit } from '../audit/record-audit';
import { Vault } from '../secrets/vault';
import { createOnce, type CreationRequest } from '../storage/create-once';
import { KeyRow } from '../storage/entities';
import { type Paging, readPage } from '../storage/paging';
import { type ChangeRequest, type TenantRows, Transactions } from '../storage/transactions';
import { issueBearer, issueKey, keyOf, requireLiveKey } from './issue-key';

const DEFAULT_TOKEN_SECONDS = 3600;

type KeySettings = { name?: string; scopes?: Scope[] } & KeyRestrictions;
type IssuedKey = ApiKey & { api_key: string };

@Injectable()
export class Keys {
  constructor(
    private readonly database: Database,
    private readonly transactions: Transactions,
    private readonly vault: Vault,
  ) {}

  async create(request: ChangeRequest, settings: KeySettings): Promise<IssuedKey> {
    const { caller } = request;
    const { name, tools, agents, user } = settings;
    const scopes = scopesOfNewKey(caller, settings);
    return this.transactions.lock(caller.tenant_id, async (rows) => {
      // A request that was under way when its key was revoked must not create a new key.
      const maker = { tenant_id: caller.tenant_id, id: caller.key_id, revoked_at: IsNull() };
      if (!(await rows.manager.existsBy(KeyRow, maker))) {
        throw new ToolbusError('unauthenticated', 'This key has been revoked.');
      }
      return createOnce(rows, request, async (id, isRepeat) => {
        if (isRepeat) await requireLiveKey(rows, id);
        const entry = { action: CreateKey.id, target: id, author: authorOf(caller), user };
        if (await isNew(rows, id))
          await recordAudit(rows, { ...entry, details: { scopes, tools, agents } }, this.vault);
        return issueKey(rows, { id, name, scopes, tools, agents, user });
      });
    });
  }

  /** For the operator, whose tenant has lost its keys. */
  createForTenant(
    tenant_id: string,
    request: CreationRequest,
    name?: string,
    actor?: string,
  ): Promise<IssuedKey> {
    const scopes = [...SCOPES];
    return this.transactions.lock(tenant_id, (rows) =>
      createOnce(rows, request, async (id, isRepeat) => {
        if (isRepeat) await requireLiveKey(rows, id);
        const entry = { action: CreateTenantKey.id, target: id, author: { actor }, details: { scopes } };
        if (await isNew(rows, id)) await recordAudit(rows, entry);
        return issueKey(rows, { id, name, scopes });
      }),
    );
  }

  list({ tenant_id }: Caller, paging: Paging): Promise<PageOf<ApiKey>> {
    return readPage(paging, {
      position: Id,
      positionOf: (key: ApiKey) => key.id,
      fetch: (after, take) =>
        this.transactions.read(tenant_id, async ({ manager }) => {
          const where = { tenant_id, revoked_at: IsNull(), ...(after && { id: MoreThan(after) }) };
          return (await manager.find(KeyRow, { where, order: { id: 'ASC' }, take })).map(keyOf);
        }),
    });
  }

  revoke(request: ChangeRequest, id: string): Promise<OperationReply<object>> {
    return this.transactions.change(request, async (rows) => {
      const { manager, tenant_id } = rows;
      const live = { tenant_id, revoked_at: IsNull() };
      const key = await manager.findOneBy(KeyRow, { ...live, id });
      if (!key) throw notFound('key', id);
      checkHoldsScopes(request.caller, key.scopes, 'revoke');
      if (!(await manager.existsBy(KeyRow, { ...live, id: Not(id), scopes: ArrayContains(['define']) }))) {
        throw new ToolbusError(
          'conflict',
          'This is the last key that can make keys. Create another with the define scope first.',
        );
      }
      await manager.update(KeyRow, { tenant_id, id }, { revoked_at: new Date() });
      const entry = { action: RevokeKey.id, target: key.id, author: authorOf(request.caller) };
      await recordAudit(rows, { ...entry, user: key.user_id ?? undefined }, this.vault);
      return { body: {} };
    });
  }

  /** It takes no lock and leaves the caches alone, as every visitor of a web page may need one. */
  createBrowserToken(
    { tenant_id, key_id }: Caller,
    conversation_id: string,
    seconds = DEFAULT_TOKEN_SECONDS,
  ): Promise<{ token: string; conversation_id: string; expires_at: string }> {
    const expires_at = new Date(Date.now() + seconds * 1000);
    return this.database.transaction(async ({ manager }) => {
      const token = await issueBearer({ manager, tenant_id }, 'tbt', { key_id, conversation_id, expires_at });
      return { token, conversation_id, expires_at: expires_at.toISOString() };
    });
  }
}

async function isNew({ manager, tenant_id }: TenantRows, id: string): Promise<boolean> {
  return !(await manager.existsBy(KeyRow, { tenant_id, id }));
}

/** A key that could define would lift its own restrictions, by making another key or editing a listed agent. */
function scopesOfNewKey(caller: Caller, { scopes: asked, tools, agents, user }: KeySettings): Scope[] {
  const isRestricted = (tools ?? agents ?? user) !== undefined;
  if (isRestricted && asked?.includes('define')) {
    throw invalidField('scopes', 'cannot include define for a key with tools, agents or user; leave it out');
  }
  const scopes = asked ?? caller.scopes.filter((scope) => !isRestricted || scope !== 'define');
  if (scopes.length === 0) {
    throw new ToolbusError(
      'forbidden',
      'A key with tools, agents or user cannot have define, the only scope of this key. Use a key that also has run, approve or read.',
    );
  }
  checkHoldsScopes(caller, scopes, 'create');
  return SCOPES.filter((scope) => scopes.includes(scope));
}

function checkHoldsScopes(caller: Caller, scopes: Scope[], verb: string): void {
  const lacking = scopes.filter((scope) => !caller.scopes.includes(scope));
  if (lacking.length === 0) return;
  throw new ToolbusError(
    'forbidden',
    `A key cannot ${verb} one with more scopes than its own. Use a key that also has: ${lacking.join(', ')}.`,
  );
}
