import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import {
  conversationOpenedBy,
  derivedId,
  type Failure,
  fileSummaryOf,
  FollowNested,
  LIMITS,
} from '#contracts';
import {
  type Call,
  mayHaveTakenEffect,
  type NestedReport,
  type PayloadOf,
  pendingApprovalsOf,
  pendingConnectionsOf,
  runStatusOf,
  type StopReason,
  ToolbusError,
  type Turn,
} from '#contracts';
import { textOf } from '#json';
import { currentTraceparent } from '#telemetry';
import { hideEchoes, withMarks } from '#visibility';
import { Conversations } from '../conversations/conversations';
import { Setups } from '../definitions/setups';
import { Files } from '../files/files';
import type { Change } from '../machine/change';
import { openChat, openRun } from '../machine/new-conversation';
import { cutToFit } from '../machine/output';
import type { ConversationState } from '../machine/state';
import { cancelTurn } from '../machine/stop-work';
import { checkedInput, nestingRefusal, newRun } from '../machine/workflow/run';
import { noteNestedWait } from '../machine/workflow/waits';
import { possibleFileIds } from '../messages/file-ids';
import type { ContentPart } from '../messages/history-message';
import { textOfParts, textParts } from '../messages/message';
import { checkedOutputSchema } from '../prompts/output-schema';
import { ConversationRows, unlessNotFound } from '../storage/conversation-rows';
import { Histories } from '../storage/histories';
import { TurnRows } from '../storage/turn-rows';
import { nestedTurnIdOf } from './resume/inner-runs';
import { RunResumer } from './resume/run-resumer';

type Request = PayloadOf<typeof FollowNested>;

const ERASED: NestedReport = {
  status: 'unknown',
  output: null,
  error: { code: 'conversation_deleted', message: 'The run was deleted before its outcome had been read.' },
};

/** A turn that ends for one of these reasons has no answer that later nodes can rely on. */
const UNANSWERED: Partial<Record<StopReason, Failure>> = {
  max_steps: { code: 'max_steps', message: 'The agent used up its max_steps without an answer.' },
  length: { code: 'length', message: "The model's answer was cut off at its token limit." },
  refusal: { code: 'refusal', message: 'The model refused to answer.' },
};

const NO_DATA: Failure = {
  code: 'invalid_answer',
  message: "The agent's turn ended without an answer that fits the output_schema.",
};

/** A cancelled chat turn ends at once, while its calls in flight go on. */
function hasOrMayHaveEffect(call: Call): boolean {
  return call.status === 'queued' || call.status === 'running' || mayHaveTakenEffect(call);
}

/** The calls of the run that it resumes are not among its own. */
function hasReusedEffect({ workflow }: Turn): boolean {
  return Object.values(workflow?.nodes ?? {}).some(({ status, call_id, items }) =>
    items ? items.succeeded > 0 : status === 'succeeded' && call_id !== undefined,
  );
}

function unlessEmpty(calls: Call[]): Call[] | undefined {
  return calls.length > 0 ? calls : undefined;
}

/**
 * A cancellation that overtakes the start leaves a turn that can never run. It holds no input and no user, as the
 * cause may be that user's erasure.
 */
async function openCancelled(change: Change, turnId: string): Promise<void> {
  change.state.context = { ...change.state.context, user: undefined };
  openRun(change, { id: turnId, parentTraceparent: currentTraceparent() }, {});
  await cancelTurn(change, turnId);
}

/** The work behind a call, a workflow or a node's model or agent, is a turn in a conversation of its own. */
@Controller()
export class NestedWorkController {
  constructor(
    private readonly conversations: Conversations,
    private readonly rows: ConversationRows,
    private readonly turns: TurnRows,
    private readonly histories: Histories,
    private readonly setups: Setups,
    private readonly files: Files,
    private readonly resumer: RunResumer,
  ) {}

  @MessagePattern(FollowNested.subject)
  async follow(@Payload() request: Request): Promise<NestedReport> {
    const { context, call_id, cancel } = request;
    const tenantId = context.tenant_id;
    const turnId = nestedTurnIdOf(call_id);
    const record = await this.turns.findRecord(tenantId, turnId);
    const refusal = record ? undefined : await this.start(request, turnId);
    if (record && cancel && !record.checkpoint)
      await this.conversations.change({ tenantId, id: record.conversationId }, (change) =>
        cancelTurn(change, turnId),
      );
    // Most requests are checks on work that is still running, which need not read what it has done.
    if (await this.turns.isBusy(tenantId, turnId)) return { status: 'running', output: null };

    const turn = await this.turns.find(tenantId, turnId);
    if (turn?.workflow?.wait_until) await this.tellCaller(request, turn.workflow.wait_until);
    if (turn) return this.reportOn(tenantId, turn, request);
    if (!refusal || refusal.code === 'conflict') return ERASED;
    const error = { code: refusal.code, message: refusal.message };
    return {
      status: 'failed',
      output: null,
      error,
      took_effect: request.resumes?.may_have_effect || undefined,
    };
  }

  /** The conversation that made the call can then rest until that time too. */
  private async tellCaller({ context, call_id, scope }: Request, waitUntil: string): Promise<void> {
    const id = scope.system.conversation_id;
    if (id === undefined) return;
    await this.conversations
      .change({ tenantId: context.tenant_id, id }, (change) => noteNestedWait(change, call_id, waitUntil))
      .catch(unlessNotFound);
  }

  /** Gives the reason where it cannot start. */
  private async start(request: Request, turnId: string): Promise<Failure | undefined> {
    const { context, call_id, speaker, workflow, scope } = request;
    const { conversation_id, from, to, nested_in: above = [] } = scope.system;
    const name = speaker ? (speaker.agent ? `agent ${speaker.agent}` : 'model') : `workflow ${workflow}`;
    const refusal = nestingRefusal(above, name);
    if (refusal) return refusal;

    const input = async (change: Change): Promise<void> => {
      const { state } = change;
      state.parent = { callId: call_id, conversationId: conversation_id };
      if (request.cancel) return openCancelled(change, turnId);
      state.origin = request.origin;
      state.nestedIn = speaker ? [...above, name] : above;
      if (from !== undefined && to !== undefined) state.phone = { from, to };
      await this.open(change, request, turnId);
    };
    try {
      return await this.conversations.create(conversationOpenedBy(turnId), context, input, () => undefined);
    } catch (error) {
      if (error instanceof ToolbusError && error.code !== 'unavailable') return error;
      throw error;
    }
  }

  private async open(change: Change, request: Request, id: string): Promise<void> {
    const { context, speaker, input, scope } = request;
    const parentTraceparent = currentTraceparent();
    if (speaker) {
      const { model, agent, output_schema } = speaker;
      const setup = await this.setups.current({ tenantId: context.tenant_id, model, agent });
      const firstTurn = {
        id,
        type: 'message',
        input: await this.withNamedFiles(change.state, textOf(input.prompt ?? '')),
        outputSchema: await checkedOutputSchema(output_schema, setup),
        parentTraceparent,
      } as const;
      const settings = { ...scope, model, phone: change.state.phone };
      return openChat(change, setup, settings, { firstTurn, parentTraceparent });
    }
    const { workflow, resumes } = request;
    if (resumes && (await this.resumer.openInner(change, { id, parentTraceparent }, workflow, resumes)))
      return;
    const setup = await this.setups.workflow(context.tenant_id, workflow);
    const runInput = hideEchoes(await checkedInput(setup, input), scope.hidden_values);
    const run = newRun(change.payloads, setup, runInput, { timeZone: scope.system.time_zone });
    // A retry by hand keeps its key, and so do the nodes.
    run.keySeed = derivedId(request.idempotency_key, 'nested');
    openRun(change, { id, run, parentTraceparent }, withMarks(scope, setup.marks));
  }

  /** A node's model gets the files of the run that its prompt names. */
  private async withNamedFiles(
    { context, origin }: ConversationState,
    prompt: string,
  ): Promise<string | ContentPart[]> {
    if (!origin) return prompt;
    const access = { tenant_id: context.tenant_id, conversation_id: origin.conversation_id };
    const files = await this.files.describe(access, possibleFileIds(prompt));
    if (files.length === 0) return prompt;
    const parts = files.map((file) => ({ type: 'file' as const, file: fileSummaryOf(file) }));
    return [...textParts(prompt), ...parts].slice(0, LIMITS.partsPerMessage);
  }

  private async reportOn(tenantId: string, turn: Turn, { speaker }: Request): Promise<NestedReport> {
    const status = runStatusOf(turn);
    if (turn.status === 'waiting') {
      const pending_approvals = unlessEmpty(turn.calls.flatMap(pendingApprovalsOf));
      const pending_connections = unlessEmpty(turn.calls.flatMap(pendingConnectionsOf));
      return { status, output: null, pending_approvals, pending_connections };
    }
    if (status === 'running') return { status, output: null, wait_until: turn.workflow?.wait_until };
    const hasEffect = turn.calls.some(hasOrMayHaveEffect) || hasReusedEffect(turn);
    const took_effect = (status !== 'unknown' && hasEffect) || undefined;
    if (status !== 'succeeded') return { status, output: null, error: turn.error, took_effect };
    if (turn.data !== undefined) return { status, output: turn.data };
    const error = (turn.stop_reason && UNANSWERED[turn.stop_reason]) ?? (speaker?.output_schema && NO_DATA);
    if (error) return { status: 'failed', output: null, error, took_effect };
    return {
      status,
      output: speaker ? await this.visibleText(tenantId, turn) : (turn.workflow?.output ?? null),
    };
  }

  /** The turn's own `output` may hold direct results, with what is hidden from models. */
  private async visibleText(tenantId: string, { id, conversation_id }: Turn): Promise<string> {
    const { state } = await this.rows.get({ tenantId, id: conversation_id });
    const said = (await this.histories.recent(state)).filter(
      ({ message }) => message.role === 'assistant' && message.turnId === id,
    );
    const texts = said.flatMap(({ message }) => textOfParts(message.parts) || []);
    return cutToFit(texts.join('\n\n'), LIMITS.turnOutputBytes);
  }
}
