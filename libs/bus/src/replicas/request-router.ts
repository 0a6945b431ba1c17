import type { Msg } from 'nats';
import type { RequestDefinition } from '#contracts';
import type { NatsMessage } from '../messages/nats-message';
import { type BrokerConnection, NoRespondersError } from '../connection/broker-connection';
import { HEARTBEAT_MS, HEARTBEAT_SUBJECT, replicaSubject } from './heartbeat';
import { LiveReplicas } from './live-replicas';

/**
 * Sends each request to a replica whose heartbeats arrive. A queue group alone would go on giving a frozen
 * replica its share until the broker's pings fail, which by default takes minutes.
 */
export class RequestRouter {
  private readonly services = new Map<string, LiveReplicas>();

  constructor(private readonly connection: BrokerConnection) {
    connection.subscribe(`${HEARTBEAT_SUBJECT}.*.*.*`, ({ subject }) => {
      const [service, replica, state] = subject.split('.').slice(-3) as [string, string, string];
      this.replicasOf(service).recordHeartbeat(replica, state === 'serving');
    });
    const timer = setInterval(() => this.failRequestsToSilentReplicas(), HEARTBEAT_MS).unref();
    void connection.nats.closed().then(() => clearInterval(timer));
  }

  async request(
    { owner, subject }: RequestDefinition,
    message: NatsMessage,
    timeoutMs: number,
  ): Promise<Msg> {
    const name = `The ${owner} service`;
    const replicas = this.replicasOf(owner);
    const replica = replicas.pick();
    if (replica) {
      try {
        return await this.connection.request(replicaSubject(subject, replica), message, {
          name,
          replica,
          timeoutMs,
        });
      } catch (error) {
        if (!(error instanceof NoRespondersError)) throw error;
        // Nobody got the request, so sending it again cannot repeat it.
        replicas.avoid(replica);
      }
    }
    return this.connection.request(subject, message, { name, timeoutMs });
  }

  private replicasOf(service: string): LiveReplicas {
    let replicas = this.services.get(service);
    if (!replicas) this.services.set(service, (replicas = new LiveReplicas()));
    return replicas;
  }

  private failRequestsToSilentReplicas(): void {
    for (const replicas of this.services.values()) {
      for (const replica of replicas.tick()) this.connection.failRequestsTo(replica);
    }
  }
}
