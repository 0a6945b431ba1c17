import { createHash } from 'node:crypto';
import { invalidField, notFound } from '#contracts';
import type { ConversationTool, Setup, WorkflowSetup } from '#contracts';
import { stringifyJson } from '#json';
import type { AgentBody } from '../agents/entries';
import { type AgentTools, everyToolOf, loadAgentTools } from '../agents/load-agent-tools';
import { checkOfferedNames } from '../agents/offered-names';
import { scopesOf } from '../agents/tool-scope';
import type { Versioned } from '../definitions/definition-kind';
import { flatten, Versions } from '../definitions/versions';
import type { ModelBody } from '../models/model-kind';
import type { KindName } from '../storage/entities';
import type { TenantRows } from '../storage/transactions';
import { withVisibleExamples } from '../tools/examples';
import { completeWorkflow, loadWorkflow } from '../workflows/load-workflow';
import type { AddedTool } from './conversation-tools';
import { agentsNamed, type Reference, type VariableUseFinder } from './variable-use-finder';

export interface SetupRequest {
  agent?: string;
  agent_version?: number;
  model?: string;
  tools?: ConversationTool[];
}

/** What is read of a setup in one transaction. */
interface LoadedSetup extends Pick<Setup, 'agent' | 'model' | 'fallbacks' | 'handoffs'> {
  workflow?: WorkflowSetup;
  offered: AgentTools;
}

export async function loadSetup(
  rows: TenantRows,
  request: SetupRequest,
  added: AddedTool[],
): Promise<LoadedSetup> {
  const agent = await loadAgent(rows, request);
  const modelName = request.model ?? agent?.model;
  if (!agent && modelName === undefined) throw invalidField('agent', 'is required, unless model is given');
  const model = modelName === undefined ? undefined : await loadCurrent<ModelBody>(rows, 'model', modelName);
  const fallbacks: Versioned<ModelBody>[] = [];
  for (const name of model?.fallbacks ?? [])
    fallbacks.push(await loadCurrent<ModelBody>(rows, 'model', name));
  const workflow = agent?.workflow === undefined ? undefined : await loadWorkflow(rows, agent.workflow);

  if (added.length > 0) checkOfferedNames(agent ?? {}, request.tools);
  const offered = await loadAgentTools(rows, agent ?? {}, added);
  return {
    agent,
    model,
    fallbacks,
    workflow,
    offered,
    handoffs: await loadHandoffs(rows, agent?.handoffs ?? []),
  };
}

/** Adds what the tools do with variables, and leaves in their examples only what a model may see. */
export async function completeSetup(
  { offered, workflow, ...loaded }: LoadedSetup,
  finder: VariableUseFinder,
  revision: number,
): Promise<Setup> {
  const { agent } = loaded;
  const complete = async (list: Setup['tools']): Promise<Setup['tools']> =>
    withVisibleExamples(await finder.withNestedUses(list));
  const tools = await complete(offered.tools);
  const states: Setup['states'] = [];
  for (const { scope, tools: own } of offered.states)
    states.push({ name: scope.state!, tools: await complete(own), searches: scope.searches || undefined });
  const on_start = await finder.withNestedUses(offered.on_start);
  const reached: Reference[] = agentsNamed(agent?.handoffs);
  if (workflow) reached.push({ kind: 'workflow', name: workflow.definition.name });

  const setup = {
    ...loaded,
    workflow: workflow && (await completeWorkflow(workflow, finder)),
    tools,
    searches: scopesOf(agent ?? {})[0].searches || undefined,
    states,
    on_start,
    marks: await finder.marksOf(everyToolOf({ tools, states, on_start }), reached, agent),
  };
  // With the revision in it, a replaced secret gives a new digest too.
  const digest = createHash('sha256')
    .update(stringifyJson([revision, setup]))
    .digest('base64url');
  return { digest, ...setup };
}

async function loadAgent(
  rows: TenantRows,
  { agent: name, agent_version: version, model }: SetupRequest,
): Promise<Versioned<AgentBody> | undefined> {
  if (name === undefined) {
    if (version !== undefined) throw invalidField('agent_version', 'needs an agent');
    return undefined;
  }
  const agent =
    version === undefined
      ? await loadCurrent<AgentBody>(rows, 'agent', name)
      : flatten(await new Versions<AgentBody>(rows, 'agent').require({ name, version }));
  if (model !== undefined && agent.workflow !== undefined) {
    throw invalidField(
      'model',
      `cannot stand in for the agent "${name}", which runs the workflow "${agent.workflow}" and has no model; leave it out`,
    );
  }
  return agent;
}

async function loadCurrent<Body>(rows: TenantRows, kind: KindName, name: string): Promise<Versioned<Body>> {
  const current = await new Versions<Body>(rows, kind).current(name);
  if (!current) throw notFound(kind, name);
  return flatten(current);
}

async function loadHandoffs(rows: TenantRows, names: string[]): Promise<Setup['handoffs']> {
  const descriptions = new Map<string, string | undefined>();
  for await (const { name, body } of new Versions<AgentBody>(rows, 'agent').scanCurrent(names)) {
    descriptions.set(name, body.description);
  }
  return names.map((name) => ({ name, description: descriptions.get(name) }));
}
