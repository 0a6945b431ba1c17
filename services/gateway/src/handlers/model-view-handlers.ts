import { Injectable } from '@nestjs/common';
import { AgentOperations, CreateModelCall, GetCall, GetVisibleAgent, GetVisibleCall } from '#contracts';
import { hasCallEnded, LIMITS, ListVisibleAgents, ListVisibleTools, pendingApprovalsOf } from '#contracts';
import { type Caller, hasCode, notFound, pendingConnectionsOf } from '#contracts';
import { RenderCallForModel, ResolveTool, ToolOperations } from '#contracts';
import type { Agent, CallRecord, PayloadOf, Tool, VisibleAgent, VisibleCall, VisibleTool } from '#contracts';
import { visibleExamples, visibleParameters } from '#schema';
import { handle, type Reply } from '../requests/api-request';
import { ServiceClient } from '../requests/service-client';
import { CallHandlers } from './call-handlers';

type ListedTool = Pick<Tool, 'name' | 'description' | 'parameters' | 'examples' | 'inputs' | 'idempotent'>;

/** For the APIs whose callers are models (MCP and OpenAI-compatible), which must never receive a hidden value. */
@Injectable()
export class ModelViewHandlers {
  readonly handlers = [
    handle(ListVisibleTools, async (request, { signal }) => {
      const { body } = await this.services.forward(ToolOperations.list, request, signal);
      const tools = await Promise.all(
        body.data.map((tool) => this.resolveWorkflowTool(request.caller, tool, signal)),
      );
      return { status: 200, body: { ...body, data: await Promise.all(tools.map(visibleTool)) } };
    }),
    handle(ListVisibleAgents, (request, { signal }) => this.listAgents(request, signal)),
    handle(GetVisibleAgent, async (request, { signal }) => {
      const { body } = await this.services.forward(AgentOperations.get, request, signal);
      return { status: 200, body: visibleAgent(body) };
    }),
    handle(GetVisibleCall, async ({ caller, params, query: { user } }, { signal }) => {
      const record = await this.services.read(GetCall, caller, params.id, signal);
      // A model chooses the id, and must not read the calls of a user for whom it does not work.
      if (user !== undefined && record.call.user !== user) throw notFound('call', params.id);
      return this.show(record, signal);
    }),
    handle(CreateModelCall, (request, client) => {
      const { signal } = client;
      const start = async (): Promise<CallRecord> =>
        (await this.services.submit(CreateModelCall, request, client)).body;
      const awaited = { caller: request.caller, id: request.request_id, start, signal };
      // The call has run, and a refusal now would invite the model to run it again.
      return this.calls.answerOnceSettled(awaited, (record) => this.show(record, signal, Infinity));
    }),
  ];

  constructor(
    private readonly calls: CallHandlers,
    private readonly services: ServiceClient,
  ) {}

  /** A workflow's tool may take its description and parameters from the workflow. */
  private async resolveWorkflowTool(
    { tenant_id }: Caller,
    tool: Tool,
    signal: AbortSignal,
  ): Promise<ListedTool> {
    if (tool.target?.type !== 'workflow') return tool;
    return this.services
      .request(ResolveTool, { tenant_id, name: tool.name }, signal)
      .catch((error: unknown) => {
        if (hasCode(error, 'not_found')) return tool;
        throw error;
      });
  }

  /** OpenAI's list of models has no pages. */
  private async listAgents(
    request: PayloadOf<typeof ListVisibleAgents>,
    signal: AbortSignal,
  ): Promise<Reply<VisibleAgent[]>> {
    const agents: VisibleAgent[] = [];
    let cursor: string | undefined;
    do {
      const query = { limit: LIMITS.pageSize, cursor };
      const { body } = await this.services.forward(AgentOperations.list, { ...request, query }, signal);
      agents.push(...body.data.map(visibleAgent));
      cursor = body.next_cursor ?? undefined;
    } while (cursor !== undefined);
    return { status: 200, body: agents };
  }

  private async show(
    record: CallRecord,
    signal: AbortSignal,
    patienceMs?: number,
  ): Promise<Reply<VisibleCall>> {
    const { id, status, error, trace_id } = record.call;
    const rendered = hasCallEnded(status)
      ? await this.services.request(RenderCallForModel, record, signal, patienceMs)
      : undefined;
    const awaiting_approval = pendingApprovalsOf(record.call).map((pending) => pending.id);
    const unconnected = pendingConnectionsOf(record.call);
    return {
      status: 200,
      body: {
        id,
        status,
        ...rendered,
        error_code: error?.code,
        awaiting_approval,
        awaiting_connection: unconnected.map((pending) => pending.id),
        connections: unconnected.map(({ connector, connect_url }) => ({ connector, connect_url })),
        trace_id,
      },
    };
  }
}

async function visibleTool(tool: ListedTool): Promise<VisibleTool> {
  const { name, description, parameters = {}, inputs, idempotent } = tool;
  const examples = await visibleExamples(tool);
  return { name, description, parameters: visibleParameters(parameters, inputs), examples, idempotent };
}

function visibleAgent({ name, created_at }: Agent): VisibleAgent {
  return { name, created_at };
}
