import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import {
  type Caller,
  idempotencyMismatch,
  notFound,
  type OperationReply,
  type Plan,
  type Preconditions,
} from '#contracts';
import { Database, type Queryable, storedFormat } from '#database';
import { planOf, type PlanRow } from '../plans/plan-rows';
import { ReceiptRow } from './entities';

const RECEIPT_MS = 10 * 60_000;

export const RECEIPT_FORMAT = storedFormat<OperationReply<unknown> & { fingerprint?: string }>();

/** One tenant's rows, inside a transaction. */
export interface TenantRows {
  manager: EntityManager;
  tenant_id: string;
}

/** The same under the lock on the tenant's row, which puts all of a tenant's changes in one order. */
export interface LockedRows extends TenantRows, Queryable {
  plan: Plan;
  /** The one that this change commits. */
  revision: number;
}

/** One tenant's rows in a change to one of its users, which does not take that lock. */
export type UserRows = TenantRows & Queryable;

export interface ChangeRequest {
  request_id: string;
  fingerprint?: string;
  preconditions?: Preconditions;
  caller: Caller;
}

@Injectable()
export class Transactions {
  private readonly lastQueued = new Map<string, Promise<unknown>>();

  constructor(private readonly database: Database) {}

  /** Every statement sees the same moment, so an agent is never read without a tool that it then had. */
  read<T>(tenant_id: string, work: (rows: TenantRows) => Promise<T>): Promise<T> {
    return this.database.transaction(async ({ query, manager }) => {
      await query('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY');
      return work({ manager, tenant_id });
    });
  }

  /** Takes the tenant's lock and raises its revision, which invalidates what any replica has cached. */
  lock<T>(tenant_id: string, work: (rows: LockedRows) => Promise<T>): Promise<T> {
    // Waiting here, and not for the row, keeps one tenant's burst of saves from taking every connection.
    const run = (): Promise<T> => this.lockNow(tenant_id, work);
    const result = (this.lastQueued.get(tenant_id) ?? Promise.resolve()).then(run, run);
    this.lastQueued.set(tenant_id, result);
    return result.finally(() => {
      if (this.lastQueued.get(tenant_id) === result) this.lastQueued.delete(tenant_id);
    });
  }

  /** Makes a change once. A repeat gets the first answer, and so cannot undo what came between. */
  change<B>(
    { caller, request_id, fingerprint }: ChangeRequest,
    work: (rows: LockedRows) => Promise<OperationReply<B>>,
  ): Promise<OperationReply<B>> {
    return this.lock(caller.tenant_id, async (rows) => {
      const key = { tenant_id: caller.tenant_id, request_id };
      const receipt = await rows.manager.findOneBy(ReceiptRow, key);
      if (receipt) {
        const { fingerprint: first, ...reply } = RECEIPT_FORMAT.read(receipt.reply);
        if (first !== fingerprint) throw idempotencyMismatch();
        return reply as OperationReply<B>;
      }
      const reply = await work(rows);
      const expires_at = new Date(Date.now() + RECEIPT_MS);
      const text = RECEIPT_FORMAT.write({ ...reply, fingerprint });
      await rows.manager.insert(ReceiptRow, { ...key, reply: text, expires_at });
      return reply;
    });
  }

  private lockNow<T>(tenant_id: string, work: (rows: LockedRows) => Promise<T>): Promise<T> {
    return this.database.transaction(async ({ query, manager }) => {
      const [tenant] = await query<{ plan: string; revision: number }>(
        'UPDATE tenants SET revision = revision + 1 WHERE id = $1 AND deleted_at IS NULL RETURNING plan, revision',
        [tenant_id],
      );
      if (!tenant) throw notFound('tenant', tenant_id);
      const [plan] = await query<PlanRow>('SELECT * FROM plans WHERE name = $1', [tenant.plan]);
      return work({ manager, query, tenant_id, plan: planOf(plan!), revision: tenant.revision });
    });
  }
}
