import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import {
  type Caller,
  CancelTurn,
  type ConversationEvent,
  conversationOpenedBy,
  CreateCompletionTurn,
  CreateTurn,
  GetTurn,
  hasTurnEnded,
  isLongWait,
  IsTurnBusy,
  notFound,
  type PayloadOf,
  type ReplyOf,
  type StoredEvent,
  type Turn,
  TurnSettled,
} from '#contracts';
import type { JsonObject } from '#json';
import { Lifecycle } from '#runtime';
import { EventStreams } from '../events/event-streams';
import { InlineFiles } from '../files/inline-files';
import { MemoryBudgets, REQUEST_WAIT_MS } from '../memory/memory-budgets';
import { type Answer, type Client, type EventSink, type EventStream, handle } from '../requests/api-request';
import { ServiceClient } from '../requests/service-client';
import { Waits } from '../waiting/waits';

const LAST_READ_MS = 500;
/** Older SDKs repeat a request at once after each 202, which would go on for the whole of a long wait. */
const REPEAT_PAUSE_MS = 2000;

interface AwaitedTurn {
  caller: Caller;
  conversationId: string;
  turnId: string;
}

@Injectable()
export class TurnHandlers {
  readonly handlers = [
    handle(CreateTurn, (request, client) => this.create(CreateTurn, request, client)),
    handle(CreateCompletionTurn, (request, client) => this.create(CreateCompletionTurn, request, client)),
    handle(GetTurn, async ({ caller, params }, { signal }) => ({
      status: 200,
      body: await this.readOwn(caller, params.id, signal),
    })),
    handle(CancelTurn, async (request, { signal }) => {
      if (request.caller.conversation_id) await this.readOwn(request.caller, request.params.id, signal);
      return this.services.forward(CancelTurn, request, signal);
    }),
  ];

  constructor(
    private readonly budgets: MemoryBudgets,
    private readonly bus: Bus,
    private readonly eventStreams: EventStreams,
    private readonly inlineFiles: InlineFiles,
    private readonly lifecycle: Lifecycle,
    private readonly services: ServiceClient,
    private readonly waits: Waits,
  ) {}

  /** Until the turn has ended, awaits a person, or only waits for a time that is far off. */
  async untilSettled(
    { caller, conversationId, turnId }: AwaitedTurn,
    start: () => Promise<Turn>,
    signal: AbortSignal,
  ): Promise<Turn> {
    const known = await this.waits.untilSettled<Turn>(
      {
        waiter: { tenantId: caller.tenant_id, conversationId },
        listen: (receive) => this.bus.listen(TurnSettled, turnId, ({ turn }) => receive(turn)),
        start: async () => pacedIfRepeated(await start()),
        read: (kind) =>
          kind === 'poll'
            ? this.readUnlessBusy(caller, turnId, signal)
            : this.readLarge(caller, turnId, signal),
        isSettled: needsNoWait,
      },
      signal,
    );
    if (needsNoWait(known) || !signal.aborted) return known;
    // A client that has timed out gets the turn's current state, which polls do not read while the turn is busy.
    const current = this.services.read(GetTurn, caller, turnId, signal, 0).catch(() => known);
    return Promise.race([current, sleep(LAST_READ_MS, known, { ref: false })]);
  }

  private async create(
    operation: typeof CreateTurn | typeof CreateCompletionTurn,
    request: PayloadOf<typeof CreateTurn>,
    client: Client,
  ): Promise<Answer> {
    const { caller, body, request_id: turnId } = request;
    const conversationId = body.conversation_id ?? conversationOpenedBy(turnId);
    const start = async (): Promise<ReplyOf<typeof CreateTurn>['body']> => {
      const reply = await this.inlineFiles
        .forward(operation as typeof CreateTurn, request, body.conversation_id, client)
        .finally(client.onSubmitted);
      return reply.body;
    };

    if (body.stream) {
      const key = { tenant_id: caller.tenant_id, conversation_id: conversationId };
      const follow = (signal: AbortSignal): Promise<EventStream> =>
        this.eventStreams.followTurn(key, { ...client, signal }, async () => ({
          after: (await start()).events_after,
          turnId,
        }));
      if (operation === CreateTurn) return follow(client.signal);
      // An OpenAI client cannot see the events of calls, so its stream ends when the turn awaits a person.
      const over = new AbortController();
      const events = await follow(AbortSignal.any([client.signal, over.signal]));
      const read = (): Promise<Turn> =>
        this.budgets.poll(
          GetTurn.owner,
          caller.tenant_id,
          () => this.services.read(GetTurn, caller, turnId, client.signal),
          client.signal,
        );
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
    return this.readLarge(caller, id, signal);
  }

  /** It waits for memory even after `signal` has aborted, because a wait that has run out still needs an answer. */
  private readLarge(caller: Caller, id: string, signal: AbortSignal): Promise<Turn> {
    const read = (): Promise<Turn> => this.services.read(GetTurn, caller, id, signal, 0);
    return this.budgets.read(GetTurn.owner, caller.tenant_id, read, { waitMs: REQUEST_WAIT_MS });
  }

  private async readOwn(caller: Caller, id: string, signal: AbortSignal): Promise<Turn> {
    const turn = await this.services.read(GetTurn, caller, id, signal);
    if (caller.conversation_id && caller.conversation_id !== turn.conversation_id) throw notFound('turn', id);
    return turn;
  }
}

function isSettled({ status }: Turn): boolean {
  return hasTurnEnded(status) || status === 'waiting';
}

function needsNoWait(turn: Turn): boolean {
  return isSettled(turn) || isLongWait(turn.workflow?.wait_until, new Date());
}

/** A turn that is older than the pause was started by an earlier request. */
async function pacedIfRepeated(turn: Turn): Promise<Turn> {
  const now = new Date();
  const isRepeat = turn.workflow && now.getTime() - Date.parse(turn.created_at) > REPEAT_PAUSE_MS;
  return isRepeat && isLongWait(turn.workflow?.wait_until, now) ? sleep(REPEAT_PAUSE_MS, turn) : turn;
}

/** Also ends a turn's stream once the turn awaits a person, with a `turn.finished` that holds the waiting turn. */
function untilWaiting(events: EventStream, read: () => Promise<Turn>, stop: () => void): EventStream {
  let hasWaited = false;
  const sendAndCheck = async (event: ConversationEvent, sink: EventSink): Promise<void> => {
    await sink(event);
    // In an outage the stream stays open, and so still brings the turn's true end.
    const turn = await read().catch(() => undefined);
    if (turn?.status !== 'waiting') return;
    const data = turn as unknown as JsonObject;
    await sink({ id: (event as StoredEvent).id, name: 'turn.finished', turn_id: event.turn_id, data });
    stop();
  };
  return {
    pipeTo: (sink) =>
      events.pipeTo((event) => {
        const awaits = event.name === 'call.awaiting_approval' || event.name === 'call.awaiting_connection';
        hasWaited ||= awaits;
        const mayWait = awaits || (hasWaited && event.name === 'call.finished');
        return mayWait ? sendAndCheck(event, sink) : sink(event);
      }),
  };
}
