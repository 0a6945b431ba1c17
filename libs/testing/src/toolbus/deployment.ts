import type { ServiceName } from '#contracts';

export type Env = Record<string, string>;

/** Acts on one process of a service. Replicas count from 0. It needs `processes: true`. */
export interface ProcessControls {
  /** kill -9, and waits until it has gone. */
  kill(service: ServiceName, replica?: number): Promise<void>;
  /** SIGTERM. Waits until it has drained, and gives its end, such as 'exit code 0'. */
  terminate(service: ServiceName, replica?: number): Promise<string>;
  freeze(service: ServiceName, replica?: number): void;
  resume(service: ServiceName, replica?: number): void;
  /** Starts it on its former port, and waits until it is ready. `env` holds for this start only. */
  start(service: ServiceName, replica?: number, env?: Env): Promise<void>;
  /** `kill`, then `start`. */
  restart(service: ServiceName, replica?: number, env?: Env): Promise<void>;
  pid(service: ServiceName, replica?: number): number | undefined;
}

export interface DeployOptions {
  /** The HTTP port of the first gateway. */
  gatewayPort?: number;
  startPatienceMs?: number;
}

export interface Deployment {
  /** The HTTP address of each replica of a service. */
  urlsOf(service: ServiceName): string[];
  /** The `host:port` of each gateway's gRPC API. */
  grpcAddresses: string[];
  controls: ProcessControls;
  stop(): Promise<void>;
}
