import { Injectable } from '@nestjs/common';
import { FairSemaphore } from '#concurrency';
import { Config } from '#config';
import { Database, type Queryable } from '#database';

/**
 * The share of the database's connections that files may take, served to tenants in turn. The rest stay free for turns.
 *
 * Transactions lock in one order, and so cannot deadlock: conversations, files, holds, contents, usage.
 */
@Injectable()
export class FileDatabase {
  private readonly connections: FairSemaphore;

  constructor(
    private readonly database: Database,
    { databasePool }: Config,
  ) {
    const total = Math.ceil(databasePool * 0.4);
    this.connections = new FairSemaphore({ total, perTenant: Math.ceil(total / 2) });
  }

  of(tenantId: string): Queryable {
    return {
      query: (sql, params) => this.connections.run(tenantId, 1, () => this.database.query(sql, params)),
    };
  }

  transaction<T>(tenantId: string, work: (transaction: Queryable) => Promise<T>): Promise<T> {
    return this.connections.run(tenantId, 1, () => this.database.transaction(work));
  }
}
