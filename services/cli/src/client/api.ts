import { writeFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import {
  FollowConversation,
  LIMITS,
  type Operation,
  type PageOf,
  type StoredFile,
  type SuiteRun,
} from '#contracts';
import type { JsonObject } from '#json';
import { resumedEvents } from '../../../../libs/sdk/src/conversations/events';
import { ToolbusError } from '../../../../libs/sdk/src/errors';
import { Files } from '../../../../libs/sdk/src/files/files';
import { type Query, Transport } from '../../../../libs/sdk/src/http/transport';
import { SuiteRuns, type SuiteWaitOptions } from '../../../../libs/sdk/src/resources/suite-runs';
import { CommandError } from './command-error';
import type { Server } from './find-server';
import { onFile } from './input';

/** A command reports quickly that the server is down, but a chat or a suite's run should outlast a restart. */
const REQUEST_PATIENCE_MS = 3000;
const STREAM_PATIENCE_MS = 60_000;

export interface ServerEvent {
  id?: number;
  name: string;
  data: JsonObject;
}

interface Input {
  params?: Record<string, string>;
  query?: Query;
  body?: object;
  idempotencyKey?: string;
  /** The answer comes when the work has ended, however long that takes. */
  waits?: boolean;
  outlastsRestart?: boolean;
  ifMatch?: string;
  signal?: AbortSignal;
}

type Route = Pick<Operation, 'method' | 'path'>;

/** The operations of the contract, over the SDK's transport. Every refusal is a CommandError. */
export class Api {
  private readonly transport: Transport;

  constructor({ url, apiKey }: Server, actor?: string) {
    this.transport = new Transport(new URL(url), apiKey, STREAM_PATIENCE_MS, actor);
  }

  async request<Reply>(operation: Route, { params, outlastsRestart, ...input }: Input = {}): Promise<Reply> {
    const patienceMs = outlastsRestart ? STREAM_PATIENCE_MS : REQUEST_PATIENCE_MS;
    const request = { ...input, ...routeOf(operation, params), patienceMs };
    return this.transport.json<Reply>(request).catch(rethrow);
  }

  /** Gives nothing for what does not exist. */
  async find<Reply>(operation: Route, input: Input): Promise<Reply | undefined> {
    try {
      return await this.request<Reply>(operation, input);
    } catch (error) {
      if (error instanceof CommandError && error.code === 'not_found') return undefined;
      throw error;
    }
  }

  waitForSuiteRun(id: string, options: SuiteWaitOptions): Promise<SuiteRun> {
    return new SuiteRuns(this.transport).wait(id, options).catch(rethrow);
  }

  upload(path: string, user: string | undefined): Promise<StoredFile> {
    return onFile(path, () => new Files(this.transport).upload(path, { user }).catch(rethrow));
  }

  download(id: string, path: string): Promise<void> {
    // A file that is there already is never replaced, and a failure leaves no part of one.
    return onFile(path, async () => {
      const bytes = await buffer(new Files(this.transport).stream(id)).catch(rethrow);
      await writeFile(path, bytes, { flag: 'wx' });
    });
  }

  async list<Item>(operation: Route, query: Query, limit: number): Promise<PageOf<Item>> {
    const data: Item[] = [];
    let cursor: string | undefined;
    do {
      const paging = { cursor, limit: Math.min(limit - data.length, LIMITS.pageSize) };
      const page = await this.request<PageOf<Item>>(operation, { query: { ...query, ...paging } });
      data.push(...page.data);
      cursor = page.next_cursor ?? undefined;
    } while (cursor && data.length < limit);
    return { data, next_cursor: cursor ?? null };
  }

  async *follow(
    id: string,
    after: number,
    signal: AbortSignal,
    onOpen: () => void,
  ): AsyncGenerator<ServerEvent> {
    const route = routeOf(FollowConversation, { id });
    try {
      const events = resumedEvents(
        this.transport,
        (last) => ({ ...route, query: { after: last }, signal }),
        after,
        onOpen,
      );
      yield* events as AsyncGenerator<ServerEvent>;
    } catch (error) {
      rethrow(error);
    }
  }
}

function routeOf({ method, path }: Route, params: Record<string, string> = {}): Route {
  return { method, path: path.replace(/{(\w+)}/g, (_, name: string) => encodeURIComponent(params[name]!)) };
}

export function rethrow(error: unknown): never {
  if (!(error instanceof ToolbusError)) throw error;
  const { code, message, errors } = error;
  throw new CommandError(
    code === 'no_connection' || code === 'bad_reply' ? 'unavailable' : code,
    message,
    errors,
  );
}
