import { Injectable } from '@nestjs/common';
import { ArrayContains, IsNull, MoreThan, Not } from 'typeorm';
import { Id, notFound, SCOPES, ToolbusError } from '#contracts';
import type { ApiKey, Caller, OperationReply, PageOf, Scope } from '#contracts';
import { Database } from '#database';
import { KeyRow } from '../storage/entities';
import { type Paging, readPage } from '../storage/paging';
import { type ChangeRequest, Transactions } from '../storage/transactions';
import { issueBearer, issueKey, keyOf } from './issue-key';

const DEFAULT_TOKEN_SECONDS = 3600;

@Injectable()
export class Keys {
  constructor(
    private readonly database: Database,
    private readonly transactions: Transactions,
  ) {}

  async create(
    caller: Caller,
    id: string,
    { name, scopes = caller.scopes }: { name?: string; scopes?: Scope[] },
  ): Promise<ApiKey & { api_key: string }> {
    checkHoldsScopes(caller, scopes, 'create');
    const key = { id, name, scopes: SCOPES.filter((scope) => scopes.includes(scope)) };
    return this.transactions.lock(caller.tenant_id, async (rows) => {
      // A request that was under way when its key was revoked must not create a new key.
      const maker = { tenant_id: caller.tenant_id, id: caller.key_id, revoked_at: IsNull() };
      if (!(await rows.manager.existsBy(KeyRow, maker))) {
        throw new ToolbusError('unauthenticated', 'This key has been revoked.');
      }
      return issueKey(rows, key);
    });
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
    return this.transactions.change(request, async ({ manager, tenant_id }) => {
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

function checkHoldsScopes(caller: Caller, scopes: Scope[], verb: string): void {
  const lacking = scopes.filter((scope) => !caller.scopes.includes(scope));
  if (lacking.length === 0) return;
  throw new ToolbusError(
    'forbidden',
    `A key cannot ${verb} one with more scopes than its own. Use a key that also has: ${lacking.join(', ')}.`,
  );
}
