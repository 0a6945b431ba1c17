import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import { ConversationFeed, ReadEvents } from '#contracts';
import { Authenticator } from '../requests/authenticator';
import type { Client, EventStream } from '../requests/api-request';
import { ServiceClient } from '../requests/service-client';
import { type WaitKind, Waits } from '../waiting/waits';
import { EventReader, type StartingPoint } from './event-reader';

interface Followed {
  tenant_id: string;
  conversation_id: string;
}

@Injectable()
export class EventStreams {
  constructor(
    private readonly authenticator: Authenticator,
    private readonly bus: Bus,
    private readonly config: Config,
    private readonly services: ServiceClient,
    private readonly waits: Waits,
  ) {}

  followConversation(followed: Followed, after: number, client: Client): Promise<EventStream> {
    return this.open('endless', followed, client, async () => ({
      after,
      page: await this.services.request(ReadEvents, { ...followed, after }, client.signal),
    }));
  }

  followTurn(followed: Followed, client: Client, start: () => Promise<StartingPoint>): Promise<EventStream> {
    return this.open('finite', followed, client, start);
  }

  /** The feed knows no tenants. Nothing received from it goes out unless `start`, which asks the owner, succeeds. */
  private async open(
    kind: WaitKind,
    followed: Followed,
    client: Client,
    start: () => Promise<StartingPoint>,
  ): Promise<EventStream> {
    const waiter = { tenantId: followed.tenant_id, conversationId: followed.conversation_id };
    const wait = this.waits.begin(kind, waiter, client.signal);
    const reader = new EventReader(
      wait,
      (after) => this.bus.request(ReadEvents, { ...followed, after }),
      this.config.sweepMs,
    );
    try {
      wait.onEnd(
        this.bus.listen(ConversationFeed, followed.conversation_id, ({ events, read_up_to }) =>
          reader.receive(events, read_up_to),
        ),
      );
      reader.startAt(await start());
    } catch (error) {
      wait.end();
      throw error;
    }
    wait.onEnd(this.authenticator.watch(client, (reason) => wait.end(reason)));
    return reader;
  }
}
