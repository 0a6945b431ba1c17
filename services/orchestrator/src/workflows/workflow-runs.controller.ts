import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { CancelWorkflowRun, CreateWorkflowRun, GetWorkflowRun, ListWorkflowRuns, notFound } from '#contracts';
import {
  type Caller,
  ListLoopItems,
  type PayloadOf,
  type ReplyOf,
  runOfTurn,
  TestWorkflowNode,
  type Turn,
  type WorkflowRun,
} from '#contracts';
import { encodeCursor } from '#database';
import { listFilterOf, mayOpen, requireAccess } from '../api/access';
import { ClientFiles } from '../api/client-files';
import { TurnCanceller } from '../api/turn-canceller';
import { TurnReader } from '../api/turn-reader';
import { TurnStarter } from '../api/turn-starter';
import { Setups } from '../definitions/setups';
import { openRun } from '../machine/new-conversation';
import { jsonBytes } from '../machine/payloads';
import { redactorOf } from '../machine/variables';
import { checkedInput, newRun, nodeTestRun } from '../machine/workflow/run';
import { ConversationRows } from '../storage/conversation-rows';
import { DEFAULT_PAGE_SIZE, numberIn } from '../storage/paging';
import { RunRecords } from '../storage/run-records';
import { TurnRows } from '../storage/turn-rows';

@Controller()
export class WorkflowRunsController {
  constructor(
    private readonly starter: TurnStarter,
    private readonly reader: TurnReader,
    private readonly canceller: TurnCanceller,
    private readonly rows: ConversationRows,
    private readonly turns: TurnRows,
    private readonly records: RunRecords,
    private readonly setups: Setups,
    private readonly files: ClientFiles,
  ) {}

  @MessagePattern(CreateWorkflowRun.subject)
  async create(
    @Payload() request: PayloadOf<typeof CreateWorkflowRun>,
  ): Promise<ReplyOf<typeof CreateWorkflowRun>> {
    const { workflow, input, variables } = request.body;
    const { turn } = await this.starter.inNewConversation(request, async (change, identity) => {
      const setup = await this.setups.workflow(request.caller.tenant_id, workflow);
      const run = newRun(change.payloads, setup, { full: await checkedInput(setup, input) });
      openRun(change, { ...identity, run }, { variables, ...setup.marks });
      await (await this.files.namedIn(request.caller, change.state)).hold(input, variables);
    });
    return { body: turn };
  }

  @MessagePattern(TestWorkflowNode.subject)
  async test(
    @Payload() request: PayloadOf<typeof TestWorkflowNode>,
  ): Promise<ReplyOf<typeof TestWorkflowNode>> {
    const { caller, params } = request;
    const { input = {}, nodes = {}, variables } = request.body;
    const { turn } = await this.starter.inNewConversation(request, async (change, identity) => {
      const setup = await this.setups.workflow(caller.tenant_id, params.name);
      if (!setup.definition.nodes.some(({ id }) => id === params.node)) throw notFound('node', params.node);
      const run = nodeTestRun(change.payloads, setup, params.node, input, nodes);
      openRun(change, { ...identity, run }, { variables, ...setup.marks });
      await (await this.files.namedIn(caller, change.state)).hold(input, nodes, variables);
    });
    return { body: turn };
  }

  @MessagePattern(GetWorkflowRun.subject)
  async get(
    @Payload() { caller, params }: PayloadOf<typeof GetWorkflowRun>,
  ): Promise<ReplyOf<typeof GetWorkflowRun>> {
    return { body: await this.read(caller, params.id) };
  }

  @MessagePattern(ListWorkflowRuns.subject)
  async list(
    @Payload() { caller, query }: PayloadOf<typeof ListWorkflowRuns>,
  ): Promise<ReplyOf<typeof ListWorkflowRuns>> {
    const page = await this.rows.list(
      caller.tenant_id,
      listFilterOf(caller, query),
      'run',
      async ({ state }) => {
        const turn = await this.turns.find(caller.tenant_id, state.openingTurnId ?? state.id);
        return turn && { item: turn, bytes: jsonBytes(turn) };
      },
    );
    const turns = await this.reader.withCurrentCalls(caller.tenant_id, page.data);
    return { body: { ...page, data: turns.map(requireRun) } };
  }

  @MessagePattern(ListLoopItems.subject)
  async listItems(
    @Payload() { caller, params, query }: PayloadOf<typeof ListLoopItems>,
  ): Promise<ReplyOf<typeof ListLoopItems>> {
    const { limit = DEFAULT_PAGE_SIZE, cursor, status } = query;
    const record = await this.records.find(caller.tenant_id, params.id);
    if (!record || !mayOpen(caller, record.conversationId)) throw notFound('workflow run', params.id);
    requireAccess(caller, record.state);
    const { items, next } = await this.records.items(record, params.node, {
      from: numberIn(cursor),
      limit,
      status,
    });
    const redact = redactorOf(record.variables, record.plan.agentVariables);
    const data = items.map(({ index, item, status, output, isOutputOmitted, callId, error, reused }) => ({
      index,
      item: redact.json(item.full),
      status,
      output: output.full,
      output_omitted: isOutputOmitted,
      call_id: callId,
      error,
      reused,
    }));
    return { body: { data, next_cursor: next === undefined ? null : encodeCursor(next) } };
  }

  @MessagePattern(CancelWorkflowRun.subject)
  async cancel(
    @Payload() { caller, params }: PayloadOf<typeof CancelWorkflowRun>,
  ): Promise<ReplyOf<typeof CancelWorkflowRun>> {
    await this.read(caller, params.id);
    return { body: requireRun(await this.canceller.cancel(caller, params.id)) };
  }

  private async read(caller: Caller, id: string): Promise<WorkflowRun> {
    return requireRun(await this.reader.get(caller, id));
  }
}

function requireRun(turn: Turn): WorkflowRun {
  const run = runOfTurn(turn);
  if (!run) throw notFound('workflow run', turn.id);
  return run;
}
