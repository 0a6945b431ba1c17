import { Injectable } from '@nestjs/common';
import { type Caller, type Scope, ToolbusError } from '#contracts';
import { batched, Database } from '#database';
import { parseStoredJson } from '#json';
import { TENANT_CONTEXT_COLUMNS, tenantContextOf, type TenantContextRow } from '../plans/tenant-context';
import { type RestrictionColumns, restrictionsOf } from './issue-key';

interface Grant extends TenantContextRow, RestrictionColumns {
  sha256: string;
  tenant_id: string;
  key_id: string;
  /** A JSON string. */
  key_name: string | null;
  scopes: Scope[];
  revision: number;
  conversation_id: string | null;
}

const FIND_GRANTS = `
  SELECT b.sha256, k.tenant_id, b.key_id, k.name AS key_name, k.scopes, k.tools, k.agents, k.user_id,
    t.revision, ${TENANT_CONTEXT_COLUMNS}, b.conversation_id
  FROM bearers b
  JOIN api_keys k ON k.id = b.key_id
  JOIN tenants t ON t.id = k.tenant_id
  JOIN plans p ON p.name = t.plan
  WHERE b.sha256 = ANY ($1) AND k.revoked_at IS NULL AND (b.expires_at IS NULL OR b.expires_at > now())`;

/** Asks the database every time, so that a revocation holds at once on every replica. */
@Injectable()
export class Authenticator {
  private readonly find: (sha256: string) => Promise<Grant | undefined>;

  constructor(database: Database) {
    this.find = batched(async (hashes: string[]) => {
      const grants = await database.query<Grant>(FIND_GRANTS, [[...new Set(hashes)]]);
      const byHash = new Map(grants.map((grant) => [grant.sha256, grant]));
      return hashes.map((hash) => byHash.get(hash));
    });
  }

  async callerOf(sha256: string): Promise<Caller> {
    const grant = await this.find(sha256);
    if (!grant) throw new ToolbusError('unauthenticated', 'This key is unknown, revoked or expired.');
    const { tenant_id, key_id, scopes, revision, conversation_id } = grant;
    const key_name = grant.key_name === null ? undefined : parseStoredJson<string>(grant.key_name);
    const caller = { key_id, key_name, revision, ...tenantContextOf(tenant_id, grant) };
    // A browser's token has none of its key's scopes: it opens only the operations marked for browsers.
    if (conversation_id) return { scopes: [], conversation_id, ...caller };
    return { scopes, restrictions: restrictionsOf(grant), ...caller };
  }
}
