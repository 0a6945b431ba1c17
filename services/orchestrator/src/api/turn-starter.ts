import { Injectable } from '@nestjs/common';
import { type Caller, conversationOpenedBy, type CreateTurn, idempotencyMismatch } from '#contracts';
import { type ReplyOf, ToolbusError, withCurrentBilling, workContextOf } from '#contracts';
import { currentTraceparent } from '#telemetry';
import { Conversations } from '../conversations/conversations';
import { requireChat, type TurnRequest } from '../machine/accept';
import type { Change } from '../machine/change';
import type { ConversationState } from '../machine/state';
import { findOpenTurn, turnView } from '../machine/turn-view';
import { TurnRows } from '../storage/turn-rows';
import { keyFor, requireAccess, requireNoTest } from './access';
import { type Earlier, idempotent } from './idempotent';
import { PermittedWork } from './permitted-work';
import { RequestLimits } from './request-limits';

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
    private readonly permitted: PermittedWork,
    private readonly limits: RequestLimits,
  ) {}

  async inNewConversation(request: Request, addTurn: AddTurn): Promise<Accepted> {
    const { request_id: id, fingerprint, caller } = request;
    const identity = { id, fingerprint, parentTraceparent: currentTraceparent() };
    const checks = this.limits.checksFor(caller);
    await checks.admit(caller.user);
    return idempotent(
      fingerprint,
      async () => {
        const earlier = await this.findEarlier(request);
        if (earlier && earlier.answer.turn.user !== caller.user) throw idempotencyMismatch();
        return earlier;
      },
      async () => {
        await checks.requireBudget(caller.user);
        return this.conversations.create(
          conversationOpenedBy(id),
          workContextOf(caller),
          (change) => addTurn(change, identity),
          (change) => acceptedIn(change, id),
        );
      },
    );
  }

  /** The turn is for the conversation's user, whoever asks. `user` is the one whom the request names. */
  async inConversation(
    request: Request,
    { conversationId, user }: { conversationId: string; user?: string },
    addTurn: AddTurn,
  ): Promise<Accepted> {
    const { request_id: id, fingerprint, caller } = request;
    const identity = { id, fingerprint, parentTraceparent: currentTraceparent() };
    const checks = this.limits.checksFor(caller);
    const command = async (change: Change): Promise<void> => {
      const { state } = change;
      requireAccess(caller, state);
      requireNoTest(state, 'take a turn');
      requireChat(state);
      requireSameUser(state, user);
      if (findOpenTurn(state, id)) throw new ToolbusError('conflict', 'The turn has been accepted already.');
      await checks.admit(state.context.user);
      await checks.requireBudget(state.context.user);
      state.context = withCurrentBilling(state.context, caller);
      await addTurn(change, identity);
    };
    const accepted = await idempotent(
      fingerprint,
      () => this.findEarlier(request),
      () =>
        this.conversations.change(keyFor(caller, conversationId), command, (change) =>
          acceptedIn(change, id),
        ),
    );
    // A repeat runs no command, and has not been counted yet.
    await checks.admit(accepted.turn.user);
    return accepted;
  }

  private async findEarlier({
    request_id: id,
    fingerprint,
    caller,
  }: Request): Promise<Earlier<Accepted> | undefined> {
    const record = await this.turns.findRecord(caller.tenant_id, id);
    const turn = record && (await this.turns.find(caller.tenant_id, id));
    if (!turn) return undefined;
    if (record.fingerprint === fingerprint) await this.permitted.requireTurn(caller, turn);
    return { fingerprint: record.fingerprint, answer: { turn, events_after: record.eventsAfter } };
  }
}

function requireSameUser({ context }: ConversationState, named: string | undefined): void {
  if (named === undefined || named === context.user) return;
  const cause = context.user === undefined ? 'was opened without a user' : 'belongs to another user';
  const detail = `This conversation ${cause}, and its user never changes. Leave out user, or open a new conversation.`;
  throw new ToolbusError('conflict', detail);
}

async function acceptedIn(change: Change, id: string): Promise<Accepted> {
  const { accepted, finished } = change.turns.get(id) ?? {};
  const open = findOpenTurn(change.state, id);
  const turn = open ? await turnView(change, open.turn, open.status) : finished?.turn;
  if (!accepted || !turn) throw new Error(`The turn ${id} was not accepted.`);
  return { turn, events_after: accepted.eventsAfter };
}
