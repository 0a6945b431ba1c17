import { parseStoredJson, stringifyJson } from '#json';
import { EventStream } from './event-stream';

export type HeaderValues = Record<string, string>;

interface Reply {
  status: number;
  headers: HeaderValues;
  text: string;
  /** Parsed exactly, where the reply is JSON. */
  body: any;
}

type Write = (path: string, body?: unknown, headers?: HeaderValues) => Promise<any>;

/** A string or bytes is sent as it is, and any other body as JSON. The named methods throw unless 2xx. */
export interface Client {
  url: string;
  send(method: string, path: string, body?: unknown, headers?: HeaderValues): Promise<Reply>;
  get(path: string, headers?: HeaderValues): Promise<any>;
  put: Write;
  post: Write;
  patch: Write;
  delete(path: string, headers?: HeaderValues): Promise<any>;
  events(method: string, path: string, body?: unknown, headers?: HeaderValues): Promise<EventStream>;
}

export function createClient(url: string, key?: string): Client {
  const request = (
    method: string,
    path: string,
    body: unknown,
    given?: HeaderValues,
    signal?: AbortSignal,
  ) => {
    const headers = new Headers();
    if (key) headers.set('authorization', `Bearer ${key}`);
    if (body !== undefined) headers.set('content-type', 'application/json');
    for (const [name, value] of Object.entries(given ?? {})) headers.set(name, value);
    return fetch(url + path, { method, headers, body: encodeBody(body), signal, redirect: 'manual' });
  };
  const send: Client['send'] = async (method, path, body, headers) =>
    readReply(await request(method, path, body, headers));
  const succeed = async (method: string, path: string, body?: unknown, headers?: HeaderValues) => {
    const reply = await send(method, path, body, headers);
    if (reply.status >= 300) throw refusal(method, path, reply);
    return reply.body;
  };
  return {
    url,
    send,
    get: (path, headers) => succeed('GET', path, undefined, headers),
    put: (...args) => succeed('PUT', ...args),
    post: (...args) => succeed('POST', ...args),
    patch: (...args) => succeed('PATCH', ...args),
    delete: (path, headers) => succeed('DELETE', path, undefined, headers),
    async events(method, path, body, headers) {
      const connection = new AbortController();
      const response = await request(method, path, body, headers, connection.signal);
      if (response.headers.get('content-type')?.startsWith('text/event-stream')) {
        return new EventStream(response, connection);
      }
      throw refusal(method, path, await readReply(response));
    },
  };
}

export function encodeBody(body: unknown): string | Uint8Array | undefined {
  if (body === undefined || typeof body === 'string') return body;
  return ArrayBuffer.isView(body) ? (body as Uint8Array) : stringifyJson(body);
}

async function readReply(response: Response): Promise<Reply> {
  const text = await response.text();
  const headers = Object.fromEntries(response.headers);
  const isJson = text !== '' && headers['content-type']?.includes('json');
  return { status: response.status, headers, text, body: isJson ? parseStoredJson(text) : undefined };
}

function refusal(method: string, path: string, { status, text }: Reply): Error {
  return new Error(`${method} ${path} answered ${status}: ${text.slice(0, 1000)}`);
}

export async function isReady(url: string): Promise<boolean> {
  const reply = await createClient(url)
    .send('GET', '/readyz')
    .catch(() => undefined);
  return reply?.status === 200;
}
