import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { type ConnectionKey, type ConnectionObstacle, hasCode, type WantedConnections } from '#contracts';
import { ownValue } from '#json';
import { Lifecycle, resultWithin } from '#runtime';
import { isShared, type LoadedConnector } from '../connectors/connectors';
import { isPossibleName } from '../definitions/versions';
import { Vault } from '../secrets/vault';
import { ConnectionReader, type FoundConnection } from './connection-reader';
import { hasPassed, NO_USER, openTokens } from './connection-rows';
import { ConnectionWriter } from './connection-writer';
import { Links } from './links';
import type { Tokens } from './oauth/oauth-client';
import { Refresher } from './refresher';

/** Half of the time for which the executor waits for the reply. */
const WAIT_MS = 1500;
/** A token that is still valid is worth less of a wait. Some services end it as soon as it is refreshed. */
const WAIT_WITH_TOKEN_MS = 500;
const POLL_MS = 50;
/** Every call that was refused with a token asks within this time, and needs no refresh of its own. */
const REISSUE_HOLDS_MS = 10_000;
const REFRESHING: ConnectionObstacle = { type: 'refreshing', retry_after_ms: 100 };
/** The first is the one that matters most. */
const OBSTACLES: ConnectionObstacle['type'][] = ['failed', 'unconnected', 'unavailable', 'refreshing'];

export interface CurrentTokens {
  /** By the connector's name. With an `obstacle`, some are missing. */
  connections: Record<string, string>;
  obstacle?: ConnectionObstacle;
  tenantRevision?: number;
}

type Outcome = string | ConnectionObstacle;

interface Request {
  key: ConnectionKey;
  /** The digest of a token that got a 401. */
  rejected?: unknown;
  atOnce?: boolean;
  startedAt: number;
  first: FoundConnection;
}

/** Gives the tokens for a request that is about to be sent, after a refresh where one is due. */
@Injectable()
export class ConnectionTokens {
  constructor(
    private readonly reader: ConnectionReader,
    private readonly refresher: Refresher,
    private readonly writer: ConnectionWriter,
    private readonly links: Links,
    private readonly vault: Vault,
    private readonly lifecycle: Lifecycle,
  ) {}

  async current(tenant_id: string, wanted: WantedConnections): Promise<CurrentTokens> {
    const { names, user = NO_USER, rejected = {}, at_once: atOnce, as_stored } = wanted;
    const startedAt = Date.now();
    let tenantRevision: number | undefined;
    const outcomeOf = async (connector: string): Promise<Outcome | undefined> => {
      if (!isPossibleName(connector)) return as_stored ? undefined : missingConnector(connector);
      const key = { tenant_id, user, connector };
      const first = await this.reader.find(key);
      tenantRevision = first.tenantRevision;
      if (first.connector && !isShared(first.connector) && user === NO_USER)
        return missingUser(first.connector);
      if (as_stored) return this.tokensOf(first)?.access_token;
      return this.settle({ key, rejected: ownValue(rejected, connector), atOnce, startedAt, first });
    };
    const outcomes = await Promise.all(names.map(outcomeOf));
    const tokens = outcomes.flatMap((token, index) =>
      typeof token === 'string' ? [[names[index]!, token] as const] : [],
    );
    const [obstacle] = outcomes
      .filter((outcome) => typeof outcome === 'object')
      .sort((a, b) => OBSTACLES.indexOf(a.type) - OBSTACLES.indexOf(b.type));
    return { connections: Object.fromEntries(tokens), obstacle, tenantRevision };
  }

  private tokensOf({ connector, row }: FoundConnection): Tokens | undefined {
    return connector ? openTokens(this.vault.keyring, row, connector) : undefined;
  }

  private async settle(request: Request): Promise<Outcome> {
    for (let found = request.first; ; found = await this.reader.find(request.key)) {
      const outcome = await this.step(request, found);
      if (outcome !== undefined) return outcome;
    }
  }

  /** Gives nothing when the connection has to be read again. */
  private async step(request: Request, found: FoundConnection): Promise<Outcome | undefined> {
    const { key, first, rejected, atOnce, startedAt } = request;
    const { connector, row } = found;
    if (!connector) return missingConnector(key.connector);
    // The user may have been erased, and a link would store their id again. A call that is still wanted asks again.
    if (first.row && !row) return REFRESHING;
    const tokens = this.tokensOf(found);
    const token = tokens?.access_token;
    if (!isShared(connector) && token === undefined)
      return key.user === NO_USER ? missingUser(connector) : this.unconnected(key, row?.revision);
    if (row?.digest !== connector.digest) {
      if (Date.now() > startedAt + WAIT_MS) return REFRESHING;
      await this.writer.prepareShared(connector);
      return undefined;
    }

    const isDue = hasPassed(row.refresh_at);
    const isRejected = tokens !== undefined && needsReplacing(tokens, rejected);
    const isNew = row.revision !== first.row?.revision;
    if (token !== undefined && (isNew || !(isDue || isRejected))) return token;
    if (!row.is_renewable) {
      if (!isDue) return token;
      await this.writer.end(row, 'expired');
      return undefined;
    }

    const fallback = isRejected || hasPassed(row.expires_at) ? undefined : token;
    const hasJustFailed = row.failures > (first.row?.failures ?? 0);
    if (row.failure !== null && (hasJustFailed || row.pause_ms > 0))
      return fallback ?? unavailable(connector, row.failure, row.pause_ms);
    // A replica that is stopping might not live to store the reply.
    const refresh =
      row.is_leased || this.lifecycle.draining ? undefined : this.refresher.start(connector, row);
    // A call holds one of its tool's slots while it waits here. Those with no token to fall back on would come
    // again and again, and keep other users' calls out, so only the one that starts the refresh waits for it.
    const isWorthWaiting = fallback ? row.failure === null : refresh !== undefined;
    const leftMs = startedAt + (fallback ? WAIT_WITH_TOKEN_MS : WAIT_MS) - Date.now();
    if (!isWorthWaiting || leftMs <= 0) return fallback ?? REFRESHING;
    if (atOnce) return REFRESHING;
    await resultWithin(leftMs, refresh ?? sleep(POLL_MS));
    return undefined;
  }

  private async unconnected(key: ConnectionKey, revision: string | undefined): Promise<Outcome | undefined> {
    const obstacle = { type: 'unconnected', connector: key.connector } as const;
    if (!this.links.canBeMade) return obstacle;
    try {
      const link = await this.links.linkWhileUnchanged(key, revision);
      return link && { ...obstacle, connect_url: link.url };
    } catch (error) {
      if (hasCode(error, 'not_found')) return missingConnector(key.connector);
      throw error;
    }
  }
}

/** Whether it is the token that got a 401, and a refresh might give another. */
function needsReplacing({ access_token, reissuedAt = 0 }: Tokens, rejected: unknown): boolean {
  if (rejected === undefined || Date.now() < reissuedAt + REISSUE_HOLDS_MS) return false;
  return hash('sha256', access_token) === rejected;
}

function missingConnector(name: string): ConnectionObstacle {
  return {
    type: 'failed',
    error: { code: 'missing_connector', message: `There is no connector "${name}".` },
  };
}

function missingUser({ name }: LoadedConnector): ConnectionObstacle {
  const message = `The tool uses a user's "${name}" account, but the call has no user. Send \`user\` with the request.`;
  return { type: 'failed', error: { code: 'missing_user', message } };
}

function unavailable({ name }: LoadedConnector, reason: string, pauseMs: number): ConnectionObstacle {
  const message = `No token for "${name}" could be had just now. ${reason}.`;
  return { type: 'unavailable', error: { code: 'connection_unavailable', message }, retry_after_ms: pauseMs };
}
