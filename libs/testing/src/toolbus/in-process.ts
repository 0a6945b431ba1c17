/* eslint-disable @typescript-eslint/no-require-imports -- loaded on demand, so that other tests do not pay for Nest */
import { existsSync } from 'node:fs';
import { extname, join } from 'node:path';
import { SERVICES, type ServiceName } from '#contracts';
import { freePort } from '#servers';
import { CODE_ROOT } from '../project';
import type { Deployment, DeployOptions, Env } from './deployment';

function indexOf(service: ServiceName): string {
  return join(CODE_ROOT, 'services', service, 'src', `index${extname(__filename)}`);
}

export function existingServices(): ServiceName[] {
  return SERVICES.filter((service) => existsSync(indexOf(service)));
}

export async function deployInProcess(
  services: ServiceName[],
  env: Env,
  write: (text: string) => void,
  { gatewayPort = 0 }: DeployOptions,
): Promise<Deployment> {
  const { startServices } = require('#runtime') as typeof import('#runtime');
  const definitions = services.map((service) => require(indexOf(service))[service]);
  const settings = { TOOLBUS_PORT: String(gatewayPort), TOOLBUS_GRPC_PORT: String(await freePort()), ...env };
  const running = await startServices(definitions, settings, { logDestination: { write } });
  const refuse = (): never => {
    throw new Error('To control one service, start Toolbus with `processes: true`.');
  };
  return {
    urlsOf: () => [`http://127.0.0.1:${running.port}`],
    grpcAddresses: [`127.0.0.1:${settings.TOOLBUS_GRPC_PORT}`],
    controls: {
      kill: refuse,
      terminate: refuse,
      freeze: refuse,
      resume: refuse,
      start: refuse,
      restart: refuse,
      pid: () => process.pid,
    },
    stop: () => running.stop(),
  };
}
