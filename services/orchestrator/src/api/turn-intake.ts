import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { type Caller, CheckBudget, conversationOpenedBy, type CreateTurn, hasMonthlyLimit } from '#contracts';
import { invalidField, type PayloadOf, type ReplyOf, type Setup, ToolbusError } from '#contracts';
import type { ToolChoice, TurnInput } from '#contracts';
import type { OperationRequest, Scope, Turn, WorkflowSetup } from '#contracts';
import type { JsonObject } from '#json';
import { currentTraceparent } from '#telemetry';
import { CallOrders } from '../calls/call-orders';
import { Setups } from '../definitions/setups';
import { acceptTurn, requireChat, type TurnRequest } from '../machine/accept-turn';
import type { Change } from '../machine/change';
import { blankConversation, openConversation, openRun } from '../machine/new-conversation';
import { openTurnView } from '../machine/turn-view';
import type { Run } from '../machine/workflow/run-state';
import { everyOfferedName } from '../planning/offers';
import { requirePossibleChoice } from '../planning/tool-choice';
import { Conversations } from '../storage/conversations';
import { TurnRows } from '../storage/turn-rows';
import { refOf, requireUndeleted } from './access';
import { type Earlier, repeatable } from './repeatable';

type RunRequest = OperationRequest<readonly Scope[], unknown, unknown, { variables?: JsonObject }>;
export type Accepted = ReplyOf<typeof CreateTurn>['body'];

/** Accepts turns. A turn is accepted once its row has committed. */
@Injectable()
export class TurnIntake {
  constructor(
    private readonly conversations: Conversations,
    private readonly turns: TurnRows,
    private readonly setups: Setups,
    private readonly orders: CallOrders,
    private readonly bus: Bus,
  ) {}

  accept({ request_id: id, fingerprint, caller, body }: PayloadOf<typeof CreateTurn>): Promise<Accepted> {
    if ((body.agent === undefined) === (body.conversation_id === undefined)) {
      throw invalidField('agent', 'or conversation_id must be given, and not both.');
    }
    const { input, tool_choice: toolChoice, interrupt } = body;
    const request = {
      id,
      fingerprint,
      input,
      toolChoice,
      interrupt,
      parentTraceparent: currentTraceparent(),
    };
    return repeatable(
      fingerprint,
      () => this.findEarlier(caller, id),
      async () => {
        await this.requireBudget(caller);
        if (body.conversation_id === undefined) return this.open(caller, body, request);
        return this.add(caller, body.conversation_id, { ...request, variables: body.variables });
      },
    );
  }

  async acceptRun(
    { request_id: id, fingerprint, caller, body }: RunRequest,
    workflow: string,
    plan: (setup: WorkflowSetup) => Run,
  ): Promise<Turn> {
    const { turn } = await repeatable(
      fingerprint,
      () => this.findEarlier(caller, id),
      async () => {
        await this.requireBudget(caller);
        const run = plan(await this.setups.workflow(caller.tenant_id, workflow));
        return this.conversations.create(
          blankConversation({ id: conversationOpenedBy(id), caller }, new Date()),
          (change) =>
            openRun(
              change,
              { id, fingerprint, run, parentTraceparent: currentTraceparent() },
              body.variables,
            ),
          (change) => acceptedIn(change, id),
        );
      },
    );
    return turn;
  }

  async requireBudget({ tenant_id, limits }: Caller): Promise<void> {
    if (hasMonthlyLimit(limits)) await this.bus.request(CheckBudget, { tenant_id, limits });
  }

  private async open(
    caller: Caller,
    { agent, variables }: TurnInput,
    firstTurn: TurnRequest,
  ): Promise<Accepted> {
    const setup = await this.setups.current({ tenantId: caller.tenant_id, agent }, caller.revision);
    requirePossible(firstTurn.toolChoice, setup);
    const { id, parentTraceparent } = firstTurn;
    return this.conversations.create(
      blankConversation({ id: conversationOpenedBy(id), caller }, new Date()),
      (change) => openConversation(change, setup, { variables }, { firstTurn, parentTraceparent }),
      (change) => acceptedIn(change, id),
    );
  }

  private add(caller: Caller, conversationId: string, request: TurnRequest): Promise<Accepted> {
    const apply = async (change: Change): Promise<void> => {
      const { state } = change;
      requireUndeleted(change);
      requireChat(state);
      if (openTurnView(state, request.id))
        throw new ToolbusError('conflict', 'The turn has been accepted already.');
      const setup = await this.setups.current(state, caller.revision);
      requirePossible(request.toolChoice, setup);
      await this.orders.catchUpOnDecisions(change);
      state.limits = caller.limits;
      state.terms = caller.billing;
      // A turn that has to wait looks its definitions up when it starts, as the agent may change until then.
      acceptTurn(change, { ...request, setupDigest: state.turn ? undefined : setup.digest });
    };
    return this.conversations.change(refOf(caller, conversationId), apply, (change) =>
      acceptedIn(change, request.id),
    );
  }

  async findEarlier({ tenant_id }: Caller, id: string): Promise<Earlier<Accepted> | undefined> {
    const stored = await this.turns.find(tenant_id, id);
    return stored && { ...stored, answer: { turn: stored.turn, events_after: stored.eventsAfter } };
  }
}

export function acceptedIn({ state, turns }: Change, id: string): Accepted {
  const { accepted, finished } = turns.get(id) ?? {};
  const turn = finished?.turn ?? openTurnView(state, id);
  if (!accepted || !turn) throw new Error(`The turn ${id} was not accepted.`);
  return { turn, events_after: accepted.eventsAfter };
}

export function requirePossible(
  choice: ToolChoice | undefined,
  setup: Setup,
  clientNames: string[] = [],
): void {
  if (choice === undefined) return;
  const names = new Set([...everyOfferedName(setup), ...clientNames]);
  requirePossibleChoice(choice, names);
}
