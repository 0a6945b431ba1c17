import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { EndpointAnswer } from '#testing';

export const MIB = 1024 * 1024;
export const binary = { type: 'string', format: 'binary' };

export const picture = (size = 2000) =>
  Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), randomBytes(size - 8)]);

/** With exactly these headers. */
export const replying =
  (
    body: Uint8Array | string,
    headers: Record<string, string> = { 'content-type': 'image/png' },
    status = 200,
  ): EndpointAnswer =>
  (_, response) =>
    void response.writeHead(status, headers).end(Buffer.from(body));

export const lastResult = (request: any): string =>
  request.messages.findLast(({ role }: any) => role === 'tool').content;

export interface Upload {
  url: string;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
}

/** An endpoint that keeps each body's bytes. */
export async function receiver(answer?: (response: ServerResponse, index: number) => unknown) {
  const uploads: Upload[] = [];
  const server = createServer((request, response) => {
    buffer(request).then(
      async (bytes) => {
        uploads.push({ url: request.url!, headers: request.headers, bytes });
        await answer?.(response, uploads.length - 1);
        response.end();
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    uploads,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

/** As Node's own parser reads the form: a text, or a file's name, type and bytes. */
export async function partsOf({ headers, bytes }: Upload) {
  const form = await new Response(bytes, {
    headers: { 'content-type': headers['content-type']! },
  }).formData();
  return Promise.all(
    [...form].map(async ([field, value]) =>
      typeof value === 'string'
        ? [field, value]
        : [field, value.name, value.type, Buffer.from(await value.arrayBuffer())],
    ),
  );
}
