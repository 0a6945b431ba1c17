import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { type JsonObject, stringifyJson } from '#json';
import { mcpClientSdk } from './client-sdk';
import type { Dialect } from './dialect';
import { type Ask, Session } from './session';
import type { McpFailure } from './session-http';
import { isMisunderstanding, type McpServer, SessionOpener } from './session-opener';

export type McpOutcome =
  | { type: 'result'; result: JsonObject }
  /** `asked` is false if no session opened, so that the server got no request to act on. */
  | (McpFailure & { asked: boolean })
  /** The server turned the request away unread, as it now speaks another dialect. */
  | { type: 'changed' };

/** What is remembered of one server between calls. */
interface DialectMemory {
  dialect?: Dialect;
  set(dialect: Dialect | undefined): void;
}

/** The dialect of each server that this process has reached in the last hour. */
export class KnownServers {
  private readonly dialects = new LRUCache<string, Dialect>({ max: 10_000, ttl: 3_600_000 });

  /** Headers may choose the server behind a URL. Both may hold secrets, so only their hash is kept. */
  memoryOf(url: string, headers: Record<string, string>): DialectMemory {
    const key = createHash('sha256')
      .update(stringifyJson([url, headers]))
      .digest('base64');
    return { dialect: this.dialects.get(key), set: (dialect) => void this.dialects.set(key, dialect) };
  }
}

/** Opens a session in the server's dialect, does the work in it once, and ends it. Never throws. */
export async function askMcpServer(
  server: McpServer & { memory?: DialectMemory },
  work: (ask: Ask) => Promise<JsonObject>,
): Promise<McpOutcome> {
  const { memory } = server;
  // Before the deadline starts.
  mcpClientSdk();
  const opener = new SessionOpener(server);
  try {
    const session = await opener.open(memory?.dialect);
    if (!(session instanceof Session)) return { ...session, asked: false };
    if (session.dialect !== memory?.dialect) memory?.set(session.dialect);
    try {
      return { type: 'result', result: await Promise.race([work(session.ask), session.http.stopped]) };
    } catch {
      const failure = session.failure();
      // Only a stateless server is asked without a word from it first.
      const wasAssumed = session.dialect === 'stateless' && memory?.dialect === 'stateless';
      if (wasAssumed && isMisunderstanding(failure)) {
        memory.set(undefined);
        // Whether to ask again is left to the caller, which records each attempt.
        if (await opener.hasLeftStateless(failure)) return { type: 'changed' };
      }
      return { ...failure, asked: true };
    }
  } finally {
    opener.close();
  }
}
