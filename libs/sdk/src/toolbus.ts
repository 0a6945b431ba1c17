import type { Conversation, Model, ModelInput, Secret } from '#contracts';
import type { Connector, ConnectorInput } from '#contracts';
import type { Tool, ToolEntry, ToolInput, Workflow, WorkflowInput } from '#contracts';
import { Sequence } from './conversations/sequence';
import { Files } from './files/files';
import { type Conditions, type Request, type RequestOptions, Transport } from './http/transport';
import { Agents } from './resources/agents';
import { Audit } from './resources/audit';
import { Calls } from './resources/calls';
import { Definitions, Saved } from './resources/definitions';
import { InsightsReader } from './resources/insights';
import { Keys } from './resources/keys';
import { Runs } from './resources/runs';
import { Schedules } from './resources/schedules';
import { SuiteRuns } from './resources/suite-runs';
import { Suites } from './resources/suites';
import { ToolSearch } from './resources/tool-search';
import { Turns } from './resources/turns';
import { Connections, Users } from './resources/users';
import { definitionOf, type FunctionTool } from './tools/function-tool';
import { OwnFunctions } from './tools/own-functions';
import { outcomeOf } from './tools/run-call';
import { StreamWorker, type Worker } from './tools/worker';

export interface ConnectOptions {
  /** Default: `TOOLBUS_URL`, or else http://127.0.0.1:8080. */
  url?: string;
  /** Default: `TOOLBUS_API_KEY`. */
  apiKey?: string;
  /** The person for whom the key acts, for the audit log. */
  actor?: string;
  /** How long a request or a stream keeps trying through an outage. Default: 30 s. */
  patienceMs?: number;
  /** Receives a worker's errors, which have no caller to be thrown to. Default: a process warning. */
  onError?: (error: Error) => void;
}

export interface OpenOptions extends RequestOptions {
  /** Functions, and names of saved tools. */
  tools?: readonly (FunctionTool | ToolEntry)[];
  variables?: object;
  /** Your own id for the end user whose conversation it is. */
  user?: string;
}

export interface ServeOptions {
  /** False leaves the saved definitions as they are. */
  save?: boolean;
}

/** Resolves once Toolbus answers at the url. */
export async function connect({
  url = process.env.TOOLBUS_URL || 'http://127.0.0.1:8080',
  apiKey = process.env.TOOLBUS_API_KEY,
  actor,
  patienceMs = 30_000,
  onError = (error) => process.emitWarning(error),
}: ConnectOptions = {}): Promise<Toolbus> {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new TypeError('url must be an http or https URL, such as http://127.0.0.1:8080.');
  }
  if (!apiKey?.trim()) throw new TypeError('apiKey is required, unless TOOLBUS_API_KEY is set.');
  const transport = new Transport(new URL(url), apiKey.trim(), patienceMs, actor);
  await transport.json({ method: 'GET', path: '/healthz', patienceMs: Math.min(patienceMs, 3000) });
  return new Toolbus(transport, onError);
}

export class Toolbus {
  readonly tools: Definitions<ToolInput, Tool>;
  readonly agents: Agents;
  readonly models: Definitions<ModelInput, Model>;
  readonly workflows: Definitions<WorkflowInput, Workflow>;
  readonly secrets: Saved<{ value: string }, Secret>;
  readonly connectors: Definitions<ConnectorInput, Connector>;
  readonly calls: Calls;
  readonly runs: Runs;
  readonly schedules: Schedules;
  readonly turns: Turns;
  readonly suites: Suites;
  readonly suiteRuns: SuiteRuns;
  readonly insights: InsightsReader;
  readonly files: Files;
  readonly toolSearch: ToolSearch;
  readonly users: Users;
  readonly connections: Connections;
  readonly keys: Keys;
  readonly audit: Audit;

  constructor(
    private readonly transport: Transport,
    private readonly onError: (error: Error) => void,
    private readonly functions = new OwnFunctions(transport, onError),
    private readonly workers = new Set<Worker>(),
  ) {
    this.tools = new Definitions(transport, '/v1/tools');
    this.agents = new Agents(transport);
    this.models = new Definitions(transport, '/v1/models');
    this.workflows = new Definitions(transport, '/v1/workflows');
    this.secrets = new Saved(transport, '/v1/secrets');
    this.connectors = new Definitions(transport, '/v1/connectors');
    this.calls = new Calls(transport);
    this.runs = new Runs(transport);
    this.schedules = new Schedules(transport);
    this.turns = new Turns(transport);
    this.suites = new Suites(transport);
    this.suiteRuns = new SuiteRuns(transport);
    this.insights = new InsightsReader(transport);
    this.files = new Files(transport);
    this.toolSearch = new ToolSearch(transport);
    this.users = new Users(transport);
    this.connections = new Connections(transport);
    this.keys = new Keys(transport);
    this.audit = new Audit(transport);
  }

  /** The same client, acting for this person. It shares its workers, and is cheap to make for each request. */
  withActor(actor: string): Toolbus {
    return new Toolbus(this.transport.withActor(actor), this.onError, this.functions, this.workers);
  }

  /** Opens a conversation with a model, by its name, or with an agent. `agent_version` tries a draft. */
  async open(
    subject: string | { agent: string; agent_version?: number },
    { tools = [], variables, user, ...options }: OpenOptions = {},
  ): Promise<Sequence> {
    const { transport, functions } = this;
    const held = [...tools];
    const named = typeof subject === 'string' ? { model: subject } : subject;
    const body = { ...named, variables, user, tools: await functions.lend(held) };
    try {
      const request = { ...options, path: '/v1/conversations', body, waits: true };
      const conversation = await transport.json<Conversation>({ ...request, method: 'POST' });
      return new Sequence(transport, functions, conversation, held);
    } catch (error) {
      functions.release(held);
      throw error;
    }
  }

  /** Goes on with a conversation that exists. Its functions stay with the client that opened it. */
  async resume(conversationId: string): Promise<Sequence> {
    const path = `/v1/conversations/${encodeURIComponent(conversationId)}`;
    return new Sequence(
      this.transport,
      this.functions,
      await this.transport.json({ method: 'GET', path }),
      [],
    );
  }

  /** Saves the functions as the tenant's tools, and runs their calls until it is closed. */
  async serve(tools: readonly FunctionTool[], { save = true }: ServeOptions = {}): Promise<Worker> {
    const byName = new Map(tools.map((tool) => [tool.name, tool]));
    if (byName.size === 0 || byName.size < tools.length) {
      throw new TypeError('tools must list at least one tool, and no name twice.');
    }
    for (const tool of save ? tools : [])
      await this.tools.save(tool.name, definitionOf(tool, { type: 'worker' }));
    const worker = new StreamWorker(this.transport, {
      query: { tools: [...byName.keys()].join() },
      run: (call, signal) => outcomeOf(byName.get(call.tool), call, this.files, signal),
      isLongLived: true,
      onError: this.onError,
    });
    await worker.ready;
    this.workers.add(worker);
    return worker;
  }

  /** Any other route. A POST is tried again only with an `idempotencyKey`, as not every route takes one. */
  request<T = unknown>(
    method: Request['method'],
    path: string,
    body?: unknown,
    options: RequestOptions & Conditions = {},
  ): Promise<T> {
    const patienceMs = method === 'POST' && options.idempotencyKey === undefined ? 0 : undefined;
    return this.transport.json({ ...options, method, path, body, patienceMs });
  }

  /** Closes its workers, once their running calls have ended. A script need not call it. */
  async close(): Promise<void> {
    await Promise.all([this.functions, ...this.workers].map((worker) => worker.close()));
    this.workers.clear();
  }
}
