import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import {
  CancelTurn,
  conversationOpenedBy,
  CreateChatTurn,
  CreateTurn,
  GetTurn,
  IsTurnBusy,
  TurnSettled,
} from '#contracts';
import { type Caller, hasTurnEnded, notFound, type PayloadOf, type ReplyOf, type Turn } from '#contracts';
import { Lifecycle } from '#runtime';
import { type Answer, type Client, type EventStream, handle } from '../core/exchange';
import { Owners } from '../core/owners';
import { Followers } from '../events/followers';
import { untilWaiting } from '../events/until-waiting';
import { Waits } from '../waiting/waits';

const LAST_READ_MS = 500;

interface AwaitedTurn {
  caller: Caller;
  conversationId: string;
  turnId: string;
}

@Injectable()
export class TurnHandlers {
  readonly handlers = [
    handle(CreateTurn, (request, client) => this.create(CreateTurn, request, client)),
    handle(CreateChatTurn, (request, client) => this.create(CreateChatTurn, request, client)),
    handle(GetTurn, async ({ caller, params }, { signal }) => ({
      status: 200,
      body: await this.readOwn(caller, params.id, signal),
    })),
    handle(CancelTurn, async (request, { signal }) => {
      if (request.caller.conversation_id) await this.readOwn(request.caller, request.params.id, signal);
      return this.owners.forward(CancelTurn, request, signal);
    }),
  ];

  constructor(
    private readonly bus: Bus,
    private readonly followers: Followers,
    private readonly lifecycle: Lifecycle,
    private readonly owners: Owners,
    private readonly waits: Waits,
  ) {}

  /** Until the turn has ended or awaits approval. */
  async untilSettled(
    { caller, conversationId, turnId }: AwaitedTurn,
    start: () => Promise<Turn>,
    signal: AbortSignal,
  ): Promise<Turn> {
    const known = await this.waits.untilSettled<Turn>(
      {
        waiter: { tenantId: caller.tenant_id, conversationId },
        listen: (hear) => this.bus.listen(TurnSettled, turnId, ({ turn }) => hear(turn)),
        start,
        read: (cause) =>
          cause === 'poll'
            ? this.readUnlessBusy(caller, turnId, signal)
            : this.owners.read(GetTurn, caller, turnId, signal, 0),
        isSettled,
      },
      signal,
    );
    if (isSettled(known) || !signal.aborted) return known;
    // A client whose time is up is told how far the turn has come, which the polls have not read.
    const current = this.owners.read(GetTurn, caller, turnId, signal, 0).catch(() => known);
    return Promise.race([current, sleep(LAST_READ_MS, known, { ref: false })]);
  }

  private async create(
    operation: typeof CreateTurn | typeof CreateChatTurn,
    request: PayloadOf<typeof CreateTurn>,
    client: Client,
  ): Promise<Answer> {
    const { caller, body, request_id: turnId } = request;
    const conversationId = body.conversation_id ?? conversationOpenedBy(turnId);
    const start = async (): Promise<ReplyOf<typeof CreateTurn>['body']> =>
      (
        await this.owners
          .forward(operation as typeof CreateTurn, request, client.signal)
          .finally(client.onDecided)
      ).body;

    if (body.stream) {
      const followed = { tenant_id: caller.tenant_id, conversation_id: conversationId };
      const follow = (signal: AbortSignal): Promise<EventStream> =>
        this.followers.followTurn(followed, { ...client, signal }, async () => ({
          after: (await start()).events_after,
          turnId,
        }));
      if (operation === CreateTurn) return follow(client.signal);
      // A chat's client sees no events, so it could not tell that a person is being waited for.
      const over = new AbortController();
      const events = await follow(AbortSignal.any([client.signal, over.signal]));
      const read = (): Promise<Turn> => this.owners.read(GetTurn, caller, turnId, client.signal);
      return untilWaiting(events, read, () => over.abort());
    }
    if (body.wait === false) return { status: 202, body: (await start()).turn };
    const awaited = { caller, conversationId, turnId };
    const turn = await this.untilSettled(awaited, async () => (await start()).turn, client.signal);
    return { status: isSettled(turn) ? 200 : 202, body: turn };
  }

  private async readUnlessBusy(caller: Caller, id: string, signal: AbortSignal): Promise<Turn | undefined> {
    // A gateway that drains may have to answer with a turn that is still busy.
    if (!this.lifecycle.draining) {
      const { busy } = await this.bus.request(IsTurnBusy, { tenant_id: caller.tenant_id, id });
      if (busy) return undefined;
    }
    return this.owners.read(GetTurn, caller, id, signal, 0);
  }

  private async readOwn(caller: Caller, id: string, signal: AbortSignal): Promise<Turn> {
    const turn = await this.owners.read(GetTurn, caller, id, signal);
    if (caller.conversation_id && caller.conversation_id !== turn.conversation_id) throw notFound('turn', id);
    return turn;
  }
}

function isSettled({ status }: Turn): boolean {
  return hasTurnEnded(status) || status === 'waiting';
}
