import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { dirname, extname, join } from 'node:path';
import { Injectable } from '@nestjs/common';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Api } from '../api';

const BUILT = join(dirname(require.resolve('toolbus/package.json')), 'dist/console');
/** As in services/console/vite.config.mts. */
const NONCE_PLACEHOLDER = '__NONCE__';
const ASSET_NAME = /^\w[\w.-]{0,200}$/;
const ASSET_TYPES: Record<string, string> = {
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.woff2': 'font/woff2',
};
const API_PATH = /^\/(v\d+|openai|mcp|callbacks|twilio|assets|\.well-known)([/?]|$)/;

/** Serves the console's files. They hold nothing of a tenant's, so they need no key. */
@Injectable()
export class ConsoleApi implements Api {
  addRoutes(server: FastifyInstance): void {
    server.route({ method: ['GET', 'HEAD'], url: '/', handler: (_request, reply) => sendPage(reply) });
    server.get<{ Params: { name: string } }>('/assets/:name', ({ params }, reply) =>
      sendAsset(reply, params.name),
    );
    // A hook, and not a wildcard route, so that every other 404 stays as it is.
    server.addHook('onRequest', (request, reply, next) => {
      if (isForConsolePage(request)) sendPage(reply).catch(next);
      else next();
    });
  }
}

function isForConsolePage(request: FastifyRequest): boolean {
  if (!request.is404 || request.method !== 'GET') return false;
  return Boolean(request.headers.accept?.includes('text/html')) && !API_PATH.test(request.url);
}

async function sendPage(reply: FastifyReply): Promise<void> {
  const page = await readFile(join(BUILT, 'index.html'), 'utf8');
  const nonce = randomBytes(16).toString('base64');
  await reply
    .type('text/html; charset=utf-8')
    .headers({
      'cache-control': 'no-store',
      'content-security-policy': contentPolicy(nonce),
      'cross-origin-opener-policy': 'same-origin',
      'referrer-policy': 'no-referrer',
      'x-content-type-options': 'nosniff',
    })
    .send(page.replaceAll(NONCE_PLACEHOLDER, nonce));
}

async function sendAsset(reply: FastifyReply, name: string): Promise<void> {
  const type = ASSET_TYPES[extname(name)];
  const bytes = type && ASSET_NAME.test(name) && (await readAsset(name));
  if (!bytes) return reply.callNotFound();
  await reply
    .type(type)
    // Each name holds a hash of the content.
    .headers({ 'cache-control': 'public, max-age=31536000, immutable', 'x-content-type-options': 'nosniff' })
    .send(bytes);
}

function readAsset(name: string): Promise<Buffer | undefined> {
  return readFile(join(BUILT, 'assets', name)).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return undefined;
    throw error;
  });
}

/** No script runs but the console's own files, and it can talk only to the gateway that served it. */
function contentPolicy(styleNonce: string): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    // The editor and the dialogs write their own style elements.
    `style-src 'self' 'nonce-${styleNonce}'`,
    // A template result may show an image from anywhere. A stored picture is fetched with the key, into a blob.
    "img-src 'self' blob: data: https: http:",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
}
