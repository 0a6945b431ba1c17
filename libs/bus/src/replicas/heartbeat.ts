import { Empty } from 'nats';
import { INTERNAL_PREFIX, newId, type ServiceName } from '#contracts';
import type { BrokerConnection } from '../connection/broker-connection';

export const HEARTBEAT_MS = 500;
/** Followed by `.<service>.<replica>.<state>`. */
export const HEARTBEAT_SUBJECT = `${INTERNAL_PREFIX}.pulse`;
export type ReplicaState = 'serving' | 'draining';

/** Where one replica, and no other, takes a request. */
export function replicaSubject(subject: string, replica: string): string {
  return `${subject}.${replica}`;
}

/** Tells the other services that this replica is running. */
export class Heartbeat {
  readonly replica = newId();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly connection: BrokerConnection,
    private readonly service: ServiceName,
  ) {}

  announce(state: ReplicaState): void {
    const subject = `${HEARTBEAT_SUBJECT}.${this.service}.${this.replica}.${state}`;
    const send = (): void => {
      if (this.connection.isConnected) this.connection.send(subject, { data: Empty });
    };
    this.stop();
    this.timer = setInterval(send, HEARTBEAT_MS).unref();
    send();
  }

  stop(): void {
    clearInterval(this.timer);
  }
}
