import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { CreateFile } from '#contracts';
import type { Upload } from '../../requests/api-request';

const uploadingSockets = new WeakSet<Socket>();

export function isUpload({ method, url = '' }: IncomingMessage): boolean {
  return method === CreateFile.method && url.split('?', 1)[0] === CreateFile.path;
}

export function carriesUpload(socket: Socket): boolean {
  return uploadingSockets.has(socket);
}

/** Node would answer `Expect: 100-continue` at once, and so invite a file that is then refused. */
export function deferContinueOfUploads(server: Server): void {
  server.on('checkContinue', (request, response) => {
    if (!isUpload(request)) response.writeContinue();
    server.emit('request', request, response);
  });
}

export function uploadOf(response: ServerResponse): Upload {
  const { req: request } = response;
  const { socket, headers } = request;
  async function* read(): AsyncIterable<Uint8Array> {
    if (headers.expect && request.httpVersion === '1.1') response.writeContinue();
    uploadingSockets.add(socket);
    try {
      // The connection must outlive a refusal, which is sent on it.
      yield* request.iterator({ destroyOnReturn: false });
    } finally {
      uploadingSockets.delete(socket);
    }
  }
  const size = headers['transfer-encoding'] ? undefined : Number(headers['content-length'] ?? 0);
  return { size, bytes: read() };
}
