import { type EffectiveTool, ToolbusError, type VariableMarks, type VariableUses } from '#contracts';
import type { Json } from '#json';
import { mergeUses, variablePathsIn, variableUsesOf } from '#visibility';
import { type AgentBody, entriesOfAgent } from '../agents/entries';
import { resolveEntry } from '../agents/overrides';
import { Versions } from '../definitions/versions';
import type { TenantRows } from '../storage/transactions';
import { loadTools } from '../tools/load-tools';
import type { WorkflowBody } from '../workflows/normalise-workflow';

/** Bounds the reads for one setup. A definition further away marks its variables once the work reaches it. */
const MAX_DEFINITIONS = 64;

export interface Reference {
  kind: 'agent' | 'workflow';
  name: string;
}

interface Found {
  uses: VariableUses;
  references: Reference[];
}

/** Finds what is done with variables by the workflows and agents that some work can reach. */
export class VariableUseFinder {
  private readonly found = new Map<string, Found>();

  constructor(private readonly rows: TenantRows) {}

  /** Gives each workflow's tool its `nested_uses`. */
  async withNestedUses(tools: EffectiveTool[]): Promise<EffectiveTool[]> {
    const completed: EffectiveTool[] = [];
    for (const tool of tools) {
      const references = workflowsOf([tool]);
      completed.push(
        references.length > 0 ? { ...tool, nested_uses: await this.usesFrom(references) } : tool,
      );
    }
    return completed;
  }

  /** Takes tools that have their `nested_uses`. Gives nothing where no variable is marked. */
  async marksOf(tools: EffectiveTool[], references: Reference[]): Promise<VariableMarks | undefined> {
    const { hidden_inputs, credentials } = mergeUses([
      ...tools.map(variableUsesOf),
      await this.usesFrom(references),
    ]);
    return (hidden_inputs ?? credentials) && { hidden_inputs, credentials };
  }

  private async usesFrom(start: Reference[]): Promise<VariableUses> {
    const reached = new Map<string, VariableUses>();
    const queue = [...start];
    for (const reference of queue) {
      const key = `${reference.kind}:${reference.name}`;
      if (reached.has(key)) continue;
      if (!this.found.has(key) && this.found.size < MAX_DEFINITIONS)
        this.found.set(key, await this.read(reference).catch(nothingIfFaulty));
      const { uses = {}, references = [] } = this.found.get(key) ?? {};
      reached.set(key, uses);
      queue.push(...references);
    }
    return mergeUses([...reached.values()]);
  }

  private read({ kind, name }: Reference): Promise<Found> {
    return kind === 'agent' ? this.readAgent(name) : this.readWorkflow(name);
  }

  private async readAgent(name: string): Promise<Found> {
    const agent = (await new Versions<AgentBody>(this.rows, 'agent').newest(name))?.body ?? {};
    const entries = entriesOfAgent(agent);
    const findTool = await loadTools(
      this.rows,
      entries.map(({ entry }) => entry),
    );
    const tools = entries.map((located) => resolveEntry(located, findTool));
    const prompts = [agent, ...(agent.states ?? [])].map(({ prompt = '' }) => prompt);
    const workflow = agent.workflow ? [{ kind: 'workflow' as const, name: agent.workflow }] : [];
    return foundIn(tools, prompts, [...workflow, ...agentsNamed(agent.handoffs)]);
  }

  private async readWorkflow(name: string): Promise<Found> {
    const workflow = (await new Versions<WorkflowBody>(this.rows, 'workflow').newest(name))?.body;
    const { nodes = [], output = null } = workflow ?? {};
    const names = [...new Set(nodes.flatMap(({ tool }) => tool ?? []))].map((tool) => ({ name: tool }));
    const findTool = await loadTools(this.rows, names);
    const tools = names.flatMap((reference) => findTool(reference) ?? []);
    return foundIn(tools, [nodes as Json, output], agentsNamed(nodes.flatMap(({ agent }) => agent ?? [])));
  }
}

export function agentsNamed(names: string[] = []): Reference[] {
  return names.map((name) => ({ kind: 'agent', name }));
}

function workflowsOf(tools: EffectiveTool[]): Reference[] {
  return tools.flatMap(({ target }) =>
    target?.type === 'workflow' ? { kind: 'workflow', name: target.name } : [],
  );
}

function foundIn(tools: EffectiveTool[], templates: Json, references: Reference[]): Found {
  return {
    uses: mergeUses([{ read: variablePathsIn(templates) }, ...tools.map(variableUsesOf)]),
    references: [...workflowsOf(tools), ...references],
  };
}

/** A definition that cannot run uses no variable, and must not stop those that merely name it. */
function nothingIfFaulty(error: unknown): Found {
  if (error instanceof ToolbusError && error.code !== 'unavailable') return { uses: {}, references: [] };
  throw error;
}
