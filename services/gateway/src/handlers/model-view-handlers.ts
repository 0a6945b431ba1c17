import { Injectable } from '@nestjs/common';
import {
  AgentOperations,
  CreateModelCall,
  GetCall,
  GetVisibleAgent,
  GetVisibleCall,
  VisibleFile,
} from '#contracts';
import { hasCallEnded, LIMITS, ListVisibleAgents, ListVisibleTools, pendingApprovalsOf } from '#contracts';
import { type Caller, hasCode, notFound, pendingConnectionsOf } from '#contracts';
import { RenderCallForModel, ResolveSetup, ResolveTool, ToolOperations } from '#contracts';
import type { Agent, CallRecord, PayloadOf, Tool, VisibleAgent, VisibleCall } from '#contracts';
import { FileClient } from '#files';
import { isJsonObject, type Json, type JsonObject } from '#json';
import { withoutAttachedFiles } from '#mcp';
import { checkValueAsync, isUndecided, withSchemaBudgetOf } from '#schema';
import { MemoryBudgets } from '../memory/memory-budgets';
import { handle, type Reply } from '../requests/api-request';
import { holderNameOf } from '../requests/authenticator';
import { ServiceClient } from '../requests/service-client';
import { CallHandlers } from './call-handlers';
import { visibleFiles } from './visible-files';
import { visibleOutputSchema } from './visible-output-schema';
import { type ListedTool, visibleTool } from './visible-tool';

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
      const call = await this.show(record, signal);
      return { status: 200, body: { ...call, files: await visibleFiles(this.files, record, call.files) } };
    }),
    handle(CreateModelCall, (request, client) => {
      const { signal } = client;
      const { agent } = request.body;
      const start = async (): Promise<CallRecord> =>
        (await this.services.submit(CreateModelCall, request, client)).body;
      const awaited = { caller: request.caller, id: request.request_id, start, signal };
      return this.calls.answerOnceSettled(awaited, (record) =>
        this.showResult(record, request.caller, agent, signal),
      );
    }),
  ];

  constructor(
    private readonly budgets: MemoryBudgets,
    private readonly calls: CallHandlers,
    private readonly files: FileClient,
    private readonly services: ServiceClient,
  ) {}

  /** A workflow's tool may take its description and parameters from the workflow. */
  private async resolveWorkflowTool(
    { tenant_id }: Caller,
    tool: Tool,
    signal: AbortSignal,
  ): Promise<ListedTool> {
    if (tool.target?.type !== 'workflow' && tool.target?.type !== 'agent') return tool;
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

  /** The call has run, and a refusal now would invite the model to run it again. So this waits out any outage. */
  private async showResult(
    record: CallRecord,
    caller: Caller,
    agent: string | undefined,
    signal: AbortSignal,
  ): Promise<Reply<VisibleCall>> {
    const schema = await this.listedSchemaOf(record, agent, signal);
    // Only a schema that the client has seen lifts `max_chars`.
    const outputs = record.outputs && { ...record.outputs, schema };
    const call = await this.show({ ...record, outputs }, signal, Infinity);
    const structured = await withSchemaBudgetOf(record.tenant_id, () =>
      structuredPartOf(call.output, schema),
    );
    const readFiles = (): Promise<VisibleFile[]> => visibleFiles(this.files, record, call.files);
    const files =
      call.files && (await this.budgets.read('orchestrator', holderNameOf(caller), readFiles, { signal }));
    return { status: 200, body: { ...call, ...structured, files } };
  }

  /** The output schema that a client holds a success to. */
  private async listedSchemaOf(
    { tenant_id, call, outputs }: CallRecord,
    agent: string | undefined,
    signal: AbortSignal,
  ): Promise<JsonObject | undefined> {
    if (call.status !== 'succeeded' || !outputs?.schema) return undefined;
    try {
      const tool =
        agent === undefined
          ? await this.services.request(ResolveTool, { tenant_id, name: call.tool }, signal, Infinity)
          : (
              await this.services.request(ResolveSetup, { tenant_id, agent }, signal, Infinity)
            ).setup?.tools.find(({ name }) => name === call.tool);
      return tool && (await visibleOutputSchema(tool));
    } catch (error) {
      if (hasCode(error, 'not_found')) return undefined;
      throw error;
    }
  }

  private async show(record: CallRecord, signal: AbortSignal, patienceMs?: number): Promise<VisibleCall> {
    const { id, status, error, trace_id } = record.call;
    const rendered = hasCallEnded(status)
      ? await this.services.request(RenderCallForModel, record, signal, patienceMs)
      : undefined;
    const awaiting_approval = pendingApprovalsOf(record.call).map((pending) => pending.id);
    const unconnected = pendingConnectionsOf(record.call);
    return {
      id,
      status,
      ...rendered,
      error_code: error?.code,
      awaiting_approval,
      awaiting_connection: unconnected.map((pending) => pending.id),
      connections: unconnected.map(({ connector, connect_url }) => ({ connector, connect_url })),
      trace_id,
    };
  }
}

/** A redacted secret can break a schema that the reply kept, and a repeat may have no output at all. */
async function structuredPartOf(
  shown: Json | undefined,
  schema: JsonObject | undefined,
): Promise<Pick<VisibleCall, 'output' | 'unmet_schema'>> {
  const output = shown === undefined ? undefined : withoutAttachedFiles(shown);
  if (!schema) return { output: isJsonObject(output) ? output : undefined };
  const problems = output === undefined ? undefined : await checkValueAsync(schema, output);
  const fits = problems && (problems.length === 0 || isUndecided(problems));
  return fits ? { output } : { output: undefined, unmet_schema: schema };
}

function visibleAgent({ name, created_at }: Agent): VisibleAgent {
  return { name, created_at };
}
