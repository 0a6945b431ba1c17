import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ConnectionObstacle, invalidField, ToolbusError } from '#contracts';
import type { ConnectionTokens } from '../../connections/connection-tokens';

const REFRESH_WAIT_MS = 30_000;

export type Tokens = Record<string, string>;

interface Wanted {
  tenant_id: string;
  user: string | undefined;
  names: string[];
  /** Those that the source has just answered with 401. */
  rejected?: Tokens;
}

/** The tokens with which a source is read. Unlike a call, an import does not wait for consent. */
export async function tokensForReading(
  tokens: ConnectionTokens,
  { tenant_id, user, names, rejected = {} }: Wanted,
): Promise<Tokens> {
  if (names.length === 0) return {};
  const digests = Object.entries(rejected).map(([name, token]) => [name, hash('sha256', token)] as const);
  const wanted = { names, user, rejected: Object.fromEntries(digests) };
  for (const deadline = Date.now() + REFRESH_WAIT_MS; ;) {
    const { connections, obstacle } = await tokens.current(tenant_id, wanted);
    if (!obstacle) return connections;
    if (obstacle.type !== 'refreshing' || Date.now() > deadline) throw refusalOf(obstacle);
    await sleep(obstacle.retry_after_ms);
  }
}

function refusalOf(obstacle: ConnectionObstacle): ToolbusError {
  const unread = (cause: string): ToolbusError =>
    new ToolbusError('conflict', `The source cannot be read. ${cause}`);
  if (obstacle.type === 'refreshing') return unread('Its token is still being refreshed. Try again shortly.');
  if (obstacle.type === 'unconnected') {
    const { connector } = obstacle;
    return unread(
      `The user is not connected to "${connector}". Send them the URL from POST /v1/users/{id}/connections/${connector}/link, or name another user.`,
    );
  }
  if (obstacle.error.code !== 'missing_user') return unread(obstacle.error.message);
  return invalidField(
    'user',
    "is required, because the source is read with a user's connection; name one who is connected",
  );
}
