import { createHash } from 'node:crypto';
import { invalidField, notFound } from '#contracts';
import type { ConversationTool, Setup, ToolEntry } from '#contracts';
import { stringifyJson } from '#json';
import { type AgentBody, entriesOfAgent, locateEntries } from '../agents/entries';
import { checkOfferedNames } from '../agents/offered-names';
import { resolveEntry } from '../agents/overrides';
import type { Versioned } from '../definitions/definition-kind';
import { flatten, Versions } from '../definitions/versions';
import type { ModelBody } from '../models/model-kind';
import type { KindName } from '../storage/entities';
import type { TenantRows } from '../storage/transactions';
import { withVisibleExamples } from '../tools/examples';
import { loadTools } from '../tools/load-tools';
import { loadWorkflow } from '../workflows/load-workflow';
import { type AddedTool, resolveConversationEntry } from './conversation-tools';
import { agentsNamed, type Reference, VariableUseFinder } from './variable-use-finder';

export interface SetupRequest {
  agent?: string;
  model?: string;
  tools?: ConversationTool[];
}

export async function loadSetup(
  rows: TenantRows,
  request: SetupRequest,
  added: AddedTool[],
  revision: number,
): Promise<Setup> {
  const agent =
    request.agent === undefined ? undefined : await loadNewest<AgentBody>(rows, 'agent', request.agent);
  const modelName = request.model ?? agent?.model;
  if (!agent && modelName === undefined) throw invalidField('agent', 'is required, unless model is given');
  const model = modelName === undefined ? undefined : await loadNewest<ModelBody>(rows, 'model', modelName);
  const fallbacks: Versioned<ModelBody>[] = [];
  for (const name of model?.fallbacks ?? []) fallbacks.push(await loadNewest<ModelBody>(rows, 'model', name));
  const finder = new VariableUseFinder(rows);
  const workflow =
    agent?.workflow === undefined ? undefined : await loadWorkflow(rows, agent.workflow, finder);

  if (added.length > 0) checkOfferedNames(agent ?? {}, request.tools);
  const entries = [...(agent ? entriesOfAgent(agent) : []), ...added.filter((each) => 'entry' in each)];
  const findTool = await loadTools(
    rows,
    entries.map(({ entry }) => entry),
  );
  const resolve = (list: ToolEntry[] | undefined, field: string): Setup['tools'] =>
    locateEntries(list, field).map((located) => resolveEntry(located, findTool));
  const offered = async (list: Setup['tools']): Promise<Setup['tools']> =>
    withVisibleExamples(await finder.withNestedUses(list));

  const tools = await offered([
    ...resolve(agent?.tools, 'tools'),
    ...added.map((each) => ('entry' in each ? resolveConversationEntry(each, findTool) : each.own)),
  ]);
  const states: Setup['states'] = [];
  for (const [index, { name, tools: own }] of (agent?.states ?? []).entries())
    states.push({ name, tools: await offered(resolve(own, `states[${index}].tools`)) });
  const on_start = await finder.withNestedUses(resolve(agent?.on_start, 'on_start'));
  const reached: Reference[] = agentsNamed(agent?.handoffs);
  if (workflow) reached.push({ kind: 'workflow', name: workflow.definition.name });

  const setup = {
    agent,
    model,
    fallbacks,
    workflow,
    tools,
    states,
    on_start,
    handoffs: await loadHandoffs(rows, agent?.handoffs ?? []),
    marks: await finder.marksOf([...tools, ...on_start, ...states.flatMap((state) => state.tools)], reached),
  };
  // With the revision in it, a replaced secret gives a new digest too.
  const digest = createHash('sha256')
    .update(stringifyJson([revision, setup]))
    .digest('base64url');
  return { digest, ...setup };
}

async function loadNewest<Body>(rows: TenantRows, kind: KindName, name: string): Promise<Versioned<Body>> {
  const newest = await new Versions<Body>(rows, kind).newest(name);
  if (!newest) throw notFound(kind, name);
  return flatten(newest);
}

async function loadHandoffs(rows: TenantRows, names: string[]): Promise<Setup['handoffs']> {
  const descriptions = new Map<string, string | undefined>();
  for await (const { name, body } of new Versions<AgentBody>(rows, 'agent').scanNewest(names)) {
    descriptions.set(name, body.description);
  }
  return names.map((name) => ({ name, description: descriptions.get(name) }));
}
