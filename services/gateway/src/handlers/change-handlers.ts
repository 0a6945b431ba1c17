import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { CHANGE_KINDS, type ChangeEvent, FollowChanges, TenantChanged } from '#contracts';
import { type Client, type EventSink, type EventStream, handle } from '../requests/api-request';
import { Authenticator } from '../requests/authenticator';
import type { Wait } from '../waiting/wait';
import { Waits } from '../waiting/waits';

/** Nothing depends on it: a hint wakes the stream. */
const IDLE_MS = 3_600_000;

@Injectable()
export class ChangeHandlers {
  readonly handlers = [
    handle(FollowChanges, ({ caller }, client) => Promise.resolve(this.follow(caller.tenant_id, client))),
  ];
  private readonly streams = new Set<ChangeStream>();

  constructor(
    private readonly authenticator: Authenticator,
    private readonly bus: Bus,
    private readonly waits: Waits,
  ) {
    // Whatever was hinted meanwhile is lost.
    bus.onReconnect(() => this.streams.forEach((stream) => stream.add(CHANGE_KINDS)));
  }

  private follow(tenantId: string, client: Client): ChangeStream {
    const wait = this.waits.begin('endless', { tenantId }, client.signal);
    const stream = new ChangeStream(wait);
    this.streams.add(stream);
    wait.onEnd(() => this.streams.delete(stream));
    wait.onEnd(this.bus.listen(TenantChanged, tenantId, ({ kinds }) => stream.add(kinds)));
    wait.onEnd(this.authenticator.watch(client, (reason) => wait.end(reason)));
    return stream;
  }
}

/** Hints that come while the client is slow are merged, so it holds no more than one of each kind. */
class ChangeStream implements EventStream<ChangeEvent> {
  private readonly unsent = new Set<string>();

  constructor(private readonly wait: Wait) {}

  add(kinds: readonly string[]): void {
    for (const kind of kinds) this.unsent.add(kind);
    this.wait.wake();
  }

  async pipeTo(sink: EventSink<ChangeEvent>): Promise<void> {
    const { wait, unsent } = this;
    let isWriting = false;
    // Never awaited, so that a client which has stopped reading cannot put off the stream's end.
    const send = (event: ChangeEvent): void => {
      const draining = sink(event);
      isWriting = draining !== undefined;
      void draining?.then(() => {
        isWriting = false;
        wait.wake();
      });
    };
    send({ name: 'ready', data: {} });
    while (!wait.isOver) {
      if (unsent.size > 0 && !isWriting) {
        send({ name: 'changed', data: { kinds: [...unsent] } });
        unsent.clear();
      }
      await wait.pause(IDLE_MS);
    }
    if (wait.reason) throw wait.reason;
  }
}
