import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { type PageOf, type PayloadOf, type User, USER_DATA, UserId } from '#contracts';
import { Database, mergeUserIds } from '#database';
import { listConnectedUsers } from '../connections/connected-users';
import { type Paging, readPage } from '../storage/paging';
import { limitsOf } from './user-limits';

type IdPage = PayloadOf<typeof USER_DATA.billing.listUsers>;

// The ids that have a prefix follow each other, so the limit comes first and the others are dropped afterwards.
const nextIn = (table: string, condition = 'true'): string => `(
  SELECT DISTINCT user_id FROM ${table}
  WHERE tenant_id = $1 AND user_id >= $2 AND user_id > $3 AND ${condition} ORDER BY user_id LIMIT $4)`;
const LIST_OWN = `
  SELECT user_id
  FROM (
    ${nextIn('user_limits')} UNION ${nextIn('erasures')} UNION ${nextIn('suite_users')}
    UNION ${nextIn('api_keys', 'revoked_at IS NULL')}
  ) own
  WHERE starts_with(user_id, $2)`;

const DESCRIBE = `
  SELECT id, (SELECT limits FROM user_limits WHERE tenant_id = $1 AND user_id = asked.id),
    (SELECT true FROM erasures WHERE tenant_id = $1 AND user_id = asked.id) AS erasing
  FROM unnest($2::text[]) WITH ORDINALITY AS asked (id, position) ORDER BY position`;

/** No table lists a tenant's users: they are the ids that any service holds something of. */
@Injectable()
export class UserDirectory {
  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
  ) {}

  async get(tenantId: string, id: string): Promise<User> {
    const [user] = await this.describe(tenantId, [id]);
    return user!;
  }

  list(tenant_id: string, { prefix, ...paging }: Paging & { prefix?: string }): Promise<PageOf<User>> {
    return readPage(paging, {
      position: UserId,
      positionOf: (user: User) => user.id,
      fetch: async (after, limit) =>
        this.describe(tenant_id, await this.nextIds({ tenant_id, prefix, after, limit })),
    });
  }

  /** Each source gives a full page, so the first page of their union is complete. */
  private async nextIds(page: IdPage): Promise<string[]> {
    const pages = await Promise.all([
      this.ownIds(page),
      listConnectedUsers(this.database, page),
      ...Object.values(USER_DATA).map(
        async ({ listUsers }) => (await this.bus.request(listUsers, page)).users,
      ),
    ]);
    return mergeUserIds(pages, page.limit);
  }

  private async ownIds({ tenant_id, prefix = '', after = '', limit }: IdPage): Promise<string[]> {
    const rows = await this.database.query<{ user_id: string }>(LIST_OWN, [tenant_id, prefix, after, limit]);
    return rows.map(({ user_id }) => user_id);
  }

  private async describe(tenantId: string, ids: string[]): Promise<User[]> {
    type Row = { id: string; limits: string | null; erasing: true | null };
    const rows = await this.database.query<Row>(DESCRIBE, [tenantId, ids]);
    return rows.map(({ id, limits, erasing }) => ({
      id,
      limits: limitsOf(limits),
      erasing: erasing ?? undefined,
    }));
  }
}
