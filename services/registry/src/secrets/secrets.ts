import { Injectable } from '@nestjs/common';
import { IsNull, MoreThan } from 'typeorm';
import { DeleteSecret, invalidField, notFound, SaveSecret, SecretName } from '#contracts';
import type { Caller, OperationReply, PageOf, Secret } from '#contracts';
import { audited } from '../audit/audited';
import { checkUnused } from '../definitions/uses';
import { SecretRow } from '../storage/entities';
import { type Paging, readPage } from '../storage/paging';
import { type ChangeRequest, Transactions } from '../storage/transactions';
import { isLiteralName } from './secret-names';
import { Vault } from './vault';

/** The secrets that a tenant has named. */
@Injectable()
export class Secrets {
  constructor(
    private readonly transactions: Transactions,
    private readonly vault: Vault,
  ) {}

  async save(request: ChangeRequest, name: string, value: string): Promise<OperationReply<Secret>> {
    if (isLiteralName(name))
      throw invalidField('name', 'has a form that Toolbus keeps for itself; choose another');
    const save = audited(request.caller, SaveSecret, async (rows) => {
      const before = (await this.vault.read(rows, [name])).get(name);
      const updated_at = await this.vault.write(rows, name, value);
      if (before !== value) rows.audit(name, { kind: 'secret' });
      return { status: before === undefined ? 201 : 200, body: secretOf({ name, updated_at }) };
    });
    return this.transactions.change(request, save);
  }

  list({ tenant_id }: Caller, paging: Paging): Promise<PageOf<Secret>> {
    return readPage(paging, {
      position: SecretName,
      positionOf: (secret: Secret) => secret.name,
      fetch: (after = '', take) =>
        this.transactions.read(tenant_id, async ({ manager }) => {
          const where = { tenant_id, owner: IsNull(), name: MoreThan(after) };
          const select = { name: true, updated_at: true };
          return (await manager.find(SecretRow, { select, where, order: { name: 'ASC' }, take })).map(
            secretOf,
          );
        }),
    });
  }

  delete(request: ChangeRequest, name: string): Promise<OperationReply<object>> {
    const erase = audited(request.caller, DeleteSecret, async (rows) => {
      await checkUnused(rows, 'secret', name);
      const { affected } = await rows.manager.delete(SecretRow, {
        tenant_id: rows.tenant_id,
        name,
        owner: IsNull(),
      });
      if (!affected) throw notFound('secret', name);
      rows.audit(name, { kind: 'secret' });
      return { body: {} };
    });
    return this.transactions.change(request, erase);
  }
}

function secretOf({ name, updated_at }: Pick<SecretRow, 'name' | 'updated_at'>): Secret {
  return { name, updated_at: updated_at.toISOString() };
}
