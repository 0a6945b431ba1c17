import { Injectable } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { Bus } from '#bus';
import { Config } from '#config';
import { isOutage } from '#contracts';
import { Database } from '#database';
import { Lifecycle, retryDuringOutage } from '#runtime';
import { Log, Metrics } from '#telemetry';
import { isShared, type LoadedConnector } from '../connectors/connectors';
import { Vault } from '../secrets/vault';
import {
  type ConnectionRow,
  IS_KEY,
  keyOf,
  keyParams,
  openTokens,
  SET_TOKENS,
  tokenParams,
} from './connection-rows';
import { ConnectionWriter } from './connection-writer';
import type { IssuedTokens, OAuthClient, Tokens } from './oauth/oauth-client';
import { OAuthClients } from './oauth/oauth-clients';
import { OAuthError } from './oauth/oauth-error';
import { RefreshLease } from './refresh-lease';

/** A new token serves for this long, and as long again as its refresh took, so that those who waited can use it. */
const LEAST_REST_MS = 1000;
const LEAST_PAUSE_MS = 500;
const LONGEST_OWN_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 60_000;

const STORE = `
  UPDATE connections SET ${SET_TOKENS}, scopes = coalesce($11, scopes) WHERE ${IS_KEY} AND revision = $12 RETURNING 1`;

/** Gets a connection's next token, once for any number of calls and replicas. The outcome is in its row. */
@Injectable()
export class Refresher {
  private readonly running = new Map<string, Promise<void>>();
  private readonly outcomes: Counter<'outcome'>;

  constructor(
    private readonly database: Database,
    private readonly clients: OAuthClients,
    private readonly writer: ConnectionWriter,
    private readonly vault: Vault,
    private readonly bus: Bus,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    const help = 'Attempts to refresh a connection, or to get a token with client credentials';
    this.outcomes = metrics.counter('toolbus_token_refreshes_total', help, ['outcome']);
  }

  /** It goes on when the caller stops waiting, and shutdown waits for it. */
  start(connector: LoadedConnector, row: ConnectionRow): Promise<void> {
    const running = this.running.get(row.revision);
    if (running) return running;
    const started = this.refresh(connector, row).finally(() => this.running.delete(row.revision));
    this.running.set(row.revision, started);
    this.lifecycle.track(started);
    return started;
  }

  private async refresh(connector: LoadedConnector, row: ConnectionRow): Promise<void> {
    const tokens = openTokens(this.vault.keyring, row, connector);
    const key = keyParams(keyOf(connector, row.user_id));
    const lease = new RefreshLease(this.database, key, row.revision, 2 * this.config.leaseMs);
    if (!(await this.persistently(() => lease.claim()))) return;
    await lease.keepDuring(async () => {
      const startedAt = Date.now();
      let client: OAuthClient | undefined;
      let issued: IssuedTokens;
      try {
        client = await this.persistently(() =>
          this.clients.clientOf(connector, isShared(connector) ? undefined : tokens?.origin),
        );
        // Discovery may have taken long.
        if (!(await this.persistently(() => lease.renew()))) return;
        issued = await this.requestTokens(client, connector, tokens);
      } catch (error) {
        if (isOutage(error)) throw error;
        const refusal = error instanceof OAuthError ? error : this.unexpected(error);
        await this.recordFailure(connector, row, lease, refusal, Date.now() - startedAt);
        return this.clients.noteRefusal(connector, client?.origin, refusal);
      }
      this.outcomes.inc({ outcome: 'succeeded' });
      await this.store(connector, row, issued);
    });
  }

  private requestTokens(
    client: OAuthClient,
    connector: LoadedConnector,
    tokens?: Tokens,
  ): Promise<IssuedTokens> {
    return isShared(connector) ? client.requestOwnToken() : client.refresh(tokens!.refresh_token!);
  }

  private async store(connector: LoadedConnector, row: ConnectionRow, issued: IssuedTokens): Promise<void> {
    const { keyring } = this.vault;
    const isReissued = issued.access_token === openTokens(keyring, row, connector)?.access_token;
    const stored = await this.persistently(() => {
      const tokens = isReissued ? { ...issued, reissuedAt: Date.now() } : issued;
      const restMs = LEAST_REST_MS + Math.min(Date.now() - issued.askedAt, LONGEST_OWN_PAUSE_MS);
      const params = tokenParams(keyring, connector, row.user_id, tokens, restMs);
      return this.database.query(STORE, [...params, row.revision]);
    });
    if (stored.length > 0) return this.bus.hint(connector.tenant_id, 'users');
    // Beside a replacement they are only dropped, since some services revoke all of a user's tokens with one.
    const key = keyParams(keyOf(connector, row.user_id));
    const replacements = await this.database.query(`SELECT FROM connections WHERE ${IS_KEY}`, key);
    if (replacements.length === 0) await this.clients.revoke(connector, issued);
  }

  private async recordFailure(
    connector: LoadedConnector,
    row: ConnectionRow,
    lease: RefreshLease,
    { code, message, retryAfterMs = 0 }: OAuthError,
    tookMs: number,
  ): Promise<void> {
    const hasEnded = code === 'invalid_grant' && !isShared(connector);
    this.outcomes.inc({ outcome: hasEnded ? 'ended' : 'failed' });
    const fields = { tenant_id: connector.tenant_id, connector: connector.name, reason: message };
    this.log.warn(fields, hasEnded ? 'A service has ended a connection' : 'A token could not be refreshed');
    if (hasEnded) return this.persistently(() => this.writer.end(row, 'invalid_grant'));
    const pauseMs = Math.max(
      LEAST_PAUSE_MS,
      Math.min(tookMs, LONGEST_OWN_PAUSE_MS),
      Math.min(retryAfterMs, LONGEST_PAUSE_MS),
    );
    await this.persistently(() => lease.releaseAfterFailure(message, pauseMs));
  }

  private unexpected(error: unknown): OAuthError {
    this.log.error({ err: error }, 'A refresh failed unexpectedly');
    return new OAuthError("Toolbus failed unexpectedly. The registry's log has the cause");
  }

  private persistently<T>(work: () => Promise<T>): Promise<T> {
    return retryDuringOutage(this.lifecycle.stopping, work);
  }
}
