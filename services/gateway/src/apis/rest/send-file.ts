import type { OutgoingHttpHeaders } from 'node:http';
import contentDisposition from 'content-disposition';
import type { FastifyReply } from 'fastify';
import type { FileSummary } from '#contracts';
import type { Download } from '../../requests/api-request';

/** A file comes from a user or an endpoint, and shares its origin with the console. It must never run as a page. */
const INERT = {
  'x-content-type-options': 'nosniff',
  'content-security-policy': "sandbox; default-src 'none'",
  'cache-control': 'private, no-store, no-transform',
};

/** The head goes with the first bytes, so that a failure to read those is still an ordinary refusal. */
export async function sendFile(reply: FastifyReply, file: FileSummary, download: Download): Promise<void> {
  const response = reply.raw;
  const start = (): void => {
    if (response.headersSent) return;
    response.writeHead(200, {
      ...(reply.getHeaders() as OutgoingHttpHeaders),
      ...INERT,
      'content-type': file.media_type,
      'content-length': download.size,
      'content-disposition': attachmentNamed(file.name ?? file.id),
    });
    reply.hijack();
  };
  await download.pipeTo((bytes) => {
    start();
    return new Promise((resolve) => response.write(bytes, () => resolve()));
  });
  start();
  response.end();
}

/** Without what could lead out of a directory, or disguise the extension. */
function attachmentNamed(name: string): string {
  const safe = name.toWellFormed().replace(/[\\/\p{Cc}\p{Bidi_Control}]/gu, '_');
  return contentDisposition(safe, { fallback: safe.replace(/[^ -~]|["%]/gu, '_') });
}
