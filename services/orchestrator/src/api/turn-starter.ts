import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { type Caller, CheckBudget, conversationOpenedBy, type CreateTurn, hasMonthlyLimit } from '#contracts';
import { type ReplyOf, ToolbusError, withCurrentBilling, workContextOf } from '#contracts';
import { currentTraceparent } from '#telemetry';
import { Conversations } from '../conversations/conversations';
import { requireChat, type TurnRequest } from '../machine/accept';
import type { Change } from '../machine/change';
import { findOpenTurn, turnView } from '../machine/turn-view';
import { TurnRows } from '../storage/turn-rows';
import { keyFor, requireUndeleted } from './access';
import { type Earlier, idempotent } from './idempotent';

type Accepted = ReplyOf<typeof CreateTurn>['body'];

interface Request {
  request_id: string;
  fingerprint?: string;
  caller: Caller;
}

/** Queues the turn in a change. `identity` is what the turn takes from its request. */
type AddTurn = (
  change: Change,
  identity: Pick<TurnRequest, 'id' | 'fingerprint' | 'parentTraceparent'>,
) => Promise<void>;

/** Accepts turns of every type, each once for its request's id. A turn is accepted once its row has committed. */
@Injectable()
export class TurnStarter {
  constructor(
    private readonly conversations: Conversations,
    private readonly turns: TurnRows,
    private readonly bus: Bus,
  ) {}

  inNewConversation(request: Request, addTurn: AddTurn): Promise<Accepted> {
    const { request_id: id, fingerprint, caller } = request;
    const identity = { id, fingerprint, parentTraceparent: currentTraceparent() };
    return this.acceptOnce(request, () =>
      this.conversations.create(
        conversationOpenedBy(id),
        workContextOf(caller),
        (change) => addTurn(change, identity),
        (change) => acceptedIn(change, id),
      ),
    );
  }

  inConversation(request: Request, conversationId: string, addTurn: AddTurn): Promise<Accepted> {
    const { request_id: id, fingerprint, caller } = request;
    const identity = { id, fingerprint, parentTraceparent: currentTraceparent() };
    const command = (change: Change): Promise<void> => {
      const { state } = change;
      requireUndeleted(change);
      requireChat(state);
      if (findOpenTurn(state, id)) throw new ToolbusError('conflict', 'The turn has been accepted already.');
      state.context = withCurrentBilling(state.context, caller);
      return addTurn(change, identity);
    };
    return this.acceptOnce(request, () =>
      this.conversations.change(keyFor(caller, conversationId), command, (change) => acceptedIn(change, id)),
    );
  }

  async requireBudget({ tenant_id, limits }: Caller): Promise<void> {
    if (hasMonthlyLimit(limits)) await this.bus.request(CheckBudget, { tenant_id, limits });
  }

  private acceptOnce(
    { request_id: id, fingerprint, caller }: Request,
    accept: () => Promise<Accepted>,
  ): Promise<Accepted> {
    return idempotent(
      fingerprint,
      () => this.findEarlier(caller.tenant_id, id),
      async () => {
        await this.requireBudget(caller);
        return accept();
      },
    );
  }

  private async findEarlier(tenantId: string, id: string): Promise<Earlier<Accepted> | undefined> {
    const record = await this.turns.findRecord(tenantId, id);
    const turn = record && (await this.turns.find(tenantId, id));
    return turn && { fingerprint: record.fingerprint, answer: { turn, events_after: record.eventsAfter } };
  }
}

async function acceptedIn(change: Change, id: string): Promise<Accepted> {
  const { accepted, finished } = change.turns.get(id) ?? {};
  const open = findOpenTurn(change.state, id);
  const turn = open ? await turnView(change, open.turn, open.status) : finished?.turn;
  if (!accepted || !turn) throw new Error(`The turn ${id} was not accepted.`);
  return { turn, events_after: accepted.eventsAfter };
}
