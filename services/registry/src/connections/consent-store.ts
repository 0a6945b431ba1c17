import { Injectable } from '@nestjs/common';
import type { Queryable } from '#database';
import type { LoadedConnector } from '../connectors/connectors';
import type { Sealed } from '../secrets/keyring';
import { SEALED } from '../secrets/sealed-tables';
import { Vault } from '../secrets/vault';
import { digestOfToken, type Link, newToken } from './links';
import type { IssuedTokens, Origin } from './oauth/oauth-client';

/** Each opening of a link starts one, a preview's too. The oldest gives way. */
const MAX_PER_LINK = 20;

/** What is kept at each stage of a consent. */
interface Contents {
  /** The user is at the service. Its token is the `state`. */
  started: { verifier: string; origin?: Origin };
  /** The user is at the connector's `return_url`. Its token is the `confirmation`. */
  unconfirmed: IssuedTokens;
}
type Stage = keyof Contents;

const LIFETIME_MINUTES: Record<Stage, number> = { started: 30, unconfirmed: 10 };

interface TakenConsent<S extends Stage> {
  /** The link's `sha256`. */
  link: string;
  user: string;
  content: Contents[S];
}

const ADD = `
  WITH evicted AS (
    DELETE FROM consents WHERE sha256 IN (
      SELECT sha256 FROM consents WHERE link = $2 AND stage = $3 ORDER BY expires_at DESC OFFSET ${MAX_PER_LINK - 1}
    )
  )
  INSERT INTO consents (sha256, link, stage, tenant_id, digest, key_id, sealed, expires_at)
  SELECT $1, sha256, $3, tenant_id, $4, $5, $6, now() + $7 * interval '1 minute'
  FROM connection_links WHERE sha256 = $2 FOR KEY SHARE
  RETURNING 1`;
const TAKE = `
  DELETE FROM consents c USING connection_links l
  WHERE c.sha256 = $1 AND c.stage = $2 AND l.sha256 = c.link AND l.tenant_id = $3 AND l.connector = $4
  RETURNING c.tenant_id, c.sha256, c.link, c.key_id, c.sealed, l.user_id, c.digest = $5 AND c.expires_at > now() AS is_valid`;

/** Consents that are under way. Each has a token that works once, and ends with its link. */
@Injectable()
export class ConsentStore {
  constructor(private readonly vault: Vault) {}

  /** Gives its token, or nothing if the link is gone. */
  async add<S extends Stage>(
    source: Queryable,
    connector: LoadedConnector,
    link: Link,
    stage: S,
    content: Contents[S],
  ): Promise<string | undefined> {
    const token = newToken();
    const row = { tenant_id: link.tenant_id, link: link.sha256, sha256: digestOfToken(token) };
    const { key_id, sealed } = SEALED.consents.seal(this.vault.keyring, row, JSON.stringify(content));
    const params = [row.sha256, row.link, stage, connector.digest, key_id, sealed, LIFETIME_MINUTES[stage]];
    return (await source.query(ADD, params)).length > 0 ? token : undefined;
  }

  /** Uses the token up. Gives nothing if it has expired, or the connector has had another server or client since. */
  async take<S extends Stage>(
    source: Queryable,
    { tenant_id, name, digest }: LoadedConnector,
    stage: S,
    token: string,
  ): Promise<TakenConsent<S> | undefined> {
    type Row = Sealed & Record<'tenant_id' | 'sha256' | 'link' | 'user_id', string> & { is_valid: boolean };
    const [row] = await source.query<Row>(TAKE, [digestOfToken(token), stage, tenant_id, name, digest]);
    if (!row?.is_valid) return undefined;
    const content = JSON.parse(SEALED.consents.open(this.vault.keyring, row)) as Contents[S];
    return { link: row.link, user: row.user_id, content };
  }
}
