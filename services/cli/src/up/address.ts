import { isIPv6 } from 'node:net';
import type { Config, Environment } from '#config';
import { freePort, listenFault, SetupError } from '#servers';

const LOOPBACK_FOR: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

/** Where a client on this machine reaches a server that listens on `host`. */
export function localAddress(host: string, port: number): string {
  const name = LOOPBACK_FOR[host] ?? host;
  return `${isIPv6(name) ? `[${name}]` : name}:${port}`;
}

export function localUrl(host: string, port: number): string {
  return `http://${localAddress(host, port)}`;
}

/** Falls back to a free port if the default is taken, so that `up` still starts for users who need no gRPC. */
export async function chooseGrpcPort({ host, port, grpcPort }: Config, env: Environment): Promise<number> {
  const isGiven = Boolean(env.TOOLBUS_GRPC_PORT?.trim());
  if (grpcPort === 0 || (!isGiven && (await listenFault(host, grpcPort)))) return freePort([port]);
  await assertCanListen(host, grpcPort, 'TOOLBUS_GRPC_PORT');
  return grpcPort;
}

/** So that a taken port is reported before the servers are set up, not after. */
export async function assertCanListen(host: string, port: number, setting = 'TOOLBUS_PORT'): Promise<void> {
  const fault = await listenFault(host, port);
  if (!fault) return;
  throw new SetupError(
    fault.code === 'EADDRINUSE'
      ? `Port ${port} is in use. Stop what listens there, or set ${setting} to another port.`
      : `Cannot listen on ${host}, port ${port} (${fault.code}). Check TOOLBUS_HOST and ${setting}.`,
  );
}
