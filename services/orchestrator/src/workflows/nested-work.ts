import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { conversationOpenedBy, derivedId, type FollowNested, hasTurnEnded } from '#contracts';
import { NestedChanged, type NestedReport, type PayloadOf, pendingApprovalsOf } from '#contracts';
import { runStatusOf, ToolbusError, type Turn } from '#contracts';
import { textOf } from '#json';
import { echoMask } from '#visibility';
import { Lifecycle } from '#runtime';
import { currentTraceparent } from '#telemetry';
import { Setups } from '../definitions/setups';
import type { Change } from '../machine/change';
import { blankConversation, openConversation, openRun } from '../machine/new-conversation';
import { cancelTurn } from '../machine/stop-work';
import { isWaiting } from '../machine/turn-view';
import { nestingRefusal } from '../machine/workflow/nesting';
import { newRun } from '../machine/workflow/run-state';
import { ConversationRows } from '../storage/conversation-rows';
import { Conversations } from '../storage/conversations';
import { Histories } from '../storage/histories';
import { TurnRows } from '../storage/turn-rows';
import { checkedInput } from './run-input';

type Request = PayloadOf<typeof FollowNested>;

const ERASED: NestedReport = {
  status: 'unknown',
  output: null,
  error: { code: 'conversation_deleted', message: 'The run was deleted before its outcome had been read.' },
};

const NO_ANSWER: NestedReport = {
  status: 'failed',
  output: null,
  error: { code: 'max_steps', message: 'The agent used up its max_steps without an answer.' },
};

/** The work behind a call, a workflow or a node's model or agent, is a turn in a conversation of its own. */
@Injectable()
export class NestedWork {
  constructor(
    private readonly conversations: Conversations,
    private readonly rows: ConversationRows,
    private readonly turns: TurnRows,
    private readonly histories: Histories,
    private readonly setups: Setups,
    bus: Bus,
    lifecycle: Lifecycle,
  ) {
    conversations.onCommit(({ state, turns, wasWaiting }) => {
      const { parent, tenantId } = state;
      const hasFinished = [...turns.values()].some(({ finished }) => finished);
      if (!parent || !(hasFinished || wasWaiting || isWaiting(state))) return;
      lifecycle.track(bus.publish(NestedChanged, { tenant_id: tenantId, call_id: parent.callId }));
    });
  }

  async follow(request: Request): Promise<NestedReport> {
    const {
      context: { tenant_id: tenantId },
      call_id,
      cancel,
    } = request;
    const turnId = derivedId(call_id, 'nested');
    const ref = { tenantId, id: conversationOpenedBy(turnId) };
    let stored = await this.turns.find(tenantId, turnId);
    const refusal = stored ? undefined : await this.start(request, turnId);
    if (stored && cancel && !hasTurnEnded(stored.turn.status)) {
      await this.conversations.change(ref, (change) => cancelTurn(change, turnId));
    }
    if (!stored || cancel) stored = await this.turns.find(tenantId, turnId);
    if (stored) return this.reportOn(tenantId, stored.turn, request);
    return refusal && refusal.code !== 'conflict'
      ? { status: 'failed', output: null, error: { code: refusal.code, message: refusal.message } }
      : ERASED;
  }

  /** Gives the reason where it cannot start. */
  private async start(
    request: Request,
    turnId: string,
  ): Promise<{ code: string; message: string } | undefined> {
    const {
      context,
      call_id,
      speaker,
      workflow,
      scope: { system },
    } = request;
    const name = speaker ? (speaker.agent ? `agent ${speaker.agent}` : 'model') : `workflow ${workflow}`;
    const above = system.nested_in ?? [];
    const refusal = nestingRefusal(above, name);
    if (refusal) return refusal;
    const blank = blankConversation({ id: conversationOpenedBy(turnId), caller: context }, new Date());
    blank.parent = { callId: call_id, conversationId: system.conversation_id };
    blank.nestedIn = speaker ? [...above, name] : above;
    blank.hiddenVariables = request.scope.hidden_variables ?? [];
    if (system.from !== undefined && system.to !== undefined)
      blank.phone = { from: system.from, to: system.to };
    try {
      await this.conversations.create(
        blank,
        (change) => this.open(change, request, turnId),
        () => undefined,
      );
      return undefined;
    } catch (error) {
      if (error instanceof ToolbusError && error.code !== 'unavailable') return error;
      throw error;
    }
  }

  private async open(change: Change, request: Request, id: string): Promise<void> {
    const {
      context: { tenant_id: tenantId },
      speaker,
      input,
      scope: { variables, hidden_values, system },
    } = request;
    const parentTraceparent = currentTraceparent();
    if (speaker) {
      const setup = await this.setups.current({ tenantId, ...speaker });
      const firstTurn = { id, input: textOf(input.prompt ?? ''), parentTraceparent };
      openConversation(
        change,
        setup,
        { model: speaker.model, variables, phone: change.state.phone },
        { firstTurn, parentTraceparent },
      );
    } else {
      const setup = await this.setups.workflow(tenantId, request.workflow);
      // A retry by hand keeps its key, and so do the nodes.
      const keySeed = derivedId(request.idempotency_key, 'nested');
      const checked = checkedInput(setup, input);
      const visibleInput = hidden_values?.length ? echoMask(hidden_values)(checked) : undefined;
      const run = { ...newRun(setup, checked), visibleInput, keySeed, timeZone: system.time_zone };
      openRun(change, { id, run, parentTraceparent }, variables);
    }
    // A cancellation that overtakes the start leaves a turn that can never run.
    if (request.cancel) for (const queued of change.state.queue) cancelTurn(change, queued.id);
  }

  private async reportOn(tenantId: string, turn: Turn, { speaker }: Request): Promise<NestedReport> {
    const status = runStatusOf(turn);
    if (status === 'awaiting_approval')
      return { status, output: null, pending_approvals: turn.calls.flatMap(pendingApprovalsOf) };
    if (status !== 'succeeded') return { status, output: null, error: turn.error };
    if (turn.stop_reason === 'max_steps') return NO_ANSWER;
    return {
      status,
      output: speaker ? await this.visibleText(tenantId, turn) : (turn.workflow?.output ?? null),
    };
  }

  /** The turn's own `output` may hold direct results, with what is hidden from models. */
  private async visibleText(tenantId: string, { id, conversation_id }: Turn): Promise<string> {
    const { state } = await this.rows.get({ tenantId, id: conversation_id });
    const said = (await this.histories.read(state)).filter(
      ({ role, turn_id }) => role === 'assistant' && turn_id === id,
    );
    return said.flatMap(({ content }) => content || []).join('\n\n');
  }
}
