import { once } from 'node:events';
import { createServer, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Config } from '#config';
import { ERROR_STATUS, type ErrorCode } from '#contracts';
import { listenOn } from './listen';

export interface HealthServer {
  port: number;
  close(): Promise<void>;
}

interface HealthOptions {
  isReady(): Promise<boolean>;
  /** The server only holds the port until the gateway has started. */
  holdsGatewayPort: boolean;
}

/** Answers probes from the first moment, so that a process that waits for its servers is not taken for dead. */
export async function startHealthServer(config: Config, options: HealthOptions): Promise<HealthServer> {
  async function answer(path: string | undefined, response: ServerResponse): Promise<void> {
    if (path === '/healthz' || (path === '/readyz' && (await options.isReady()))) {
      send(response, 200, 'application/json', { status: path === '/readyz' ? 'ready' : 'alive' });
    } else if (path === '/readyz' || options.holdsGatewayPort) {
      refuse(response, 'unavailable', 'Toolbus is starting, stopping or cut off from its servers.');
    } else {
      refuse(
        response,
        'not_found',
        'This process serves only /healthz and /readyz. The gateway has the API.',
      );
    }
  }

  const server = createServer((request, response) => void answer(request.url?.split('?')[0], response));
  return {
    port: await listenOn(config, server, () => once(server.listen(config.port, config.host), 'listening')),
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

function refuse(response: ServerResponse, code: ErrorCode, detail: string): void {
  const status = ERROR_STATUS[code];
  send(response, status, 'application/problem+json', { title: STATUS_CODES[status], status, code, detail });
}

function send(response: ServerResponse, status: number, type: string, body: object): void {
  response.writeHead(status, { 'content-type': type, connection: 'close' }).end(JSON.stringify(body));
}
