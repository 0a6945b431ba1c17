import { type EffectiveTool, ToolbusError, type VariableMarks, type VariableUses } from '#contracts';
import type { Json } from '#json';
import { mergeUses, variablePathsIn, variableUsesOf } from '#visibility';
import { type AgentBody, patternsOfAgent } from '../agents/entries';
import { everyToolOf, loadAgentTools } from '../agents/load-agent-tools';
import { hasSearch } from '../agents/tool-scope';
import { Versions } from '../definitions/versions';
import { indexSourceOf } from '../search/index-source';
import type { ToolIndexes } from '../search/tool-indexes';
import type { Transactions } from '../storage/transactions';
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

/**
 * Finds what is done with variables by the workflows and agents that some work can reach. It may wait for an index
 * to be built, so it is never used inside a transaction.
 */
export class VariableUseFinder {
  private readonly found = new Map<string, Found>();

  constructor(
    private readonly tenantId: string,
    private readonly transactions: Transactions,
    private readonly indexes: ToolIndexes,
  ) {}

  /** Gives each tool of a workflow or an agent its `nested_uses`. */
  async withNestedUses(tools: EffectiveTool[]): Promise<EffectiveTool[]> {
    const completed: EffectiveTool[] = [];
    for (const tool of tools) {
      const references = referencesOf([tool]);
      completed.push(
        references.length > 0 ? { ...tool, nested_uses: await this.usesFrom(references) } : tool,
      );
    }
    return completed;
  }

  /** Takes tools that have their `nested_uses`, and the agent whose searchable tools count too. Gives nothing where no variable is marked. */
  async marksOf(
    tools: EffectiveTool[],
    references: Reference[],
    searcher: AgentBody = {},
  ): Promise<VariableMarks | undefined> {
    const searchable = await this.readSearchable(searcher);
    const { hidden_inputs, credentials } = mergeUses([
      ...tools.map(variableUsesOf),
      searchable.uses,
      await this.usesFrom([...references, ...searchable.references]),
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
    const { agent, tools } = await this.transactions.read(this.tenantId, async (rows) => {
      const agent = (await new Versions<AgentBody>(rows, 'agent').current(name))?.body ?? {};
      return { agent, tools: everyToolOf(await loadAgentTools(rows, agent)) };
    });
    const prompts = [agent, ...(agent.states ?? [])].map(({ prompt = '' }) => prompt);
    const workflow = agent.workflow ? [{ kind: 'workflow' as const, name: agent.workflow }] : [];
    const offered = foundIn(tools, prompts, [...workflow, ...agentsNamed(agent.handoffs)]);
    const searchable = await this.readSearchable(agent);
    return {
      uses: mergeUses([offered.uses, searchable.uses]),
      references: [...offered.references, ...searchable.references],
    };
  }

  private async readSearchable(agent: AgentBody): Promise<Found> {
    if (!hasSearch(patternsOfAgent(agent))) return { uses: {}, references: [] };
    const index = await this.indexes.get(this.tenantId, indexSourceOf(agent));
    const { uses, targets } = index.variableUses();
    return { uses, references: referencesOf(targets.map((target) => ({ target }))) };
  }

  private readWorkflow(name: string): Promise<Found> {
    return this.transactions.read(this.tenantId, async (rows) => {
      const workflow = (await new Versions<WorkflowBody>(rows, 'workflow').current(name))?.body;
      const { nodes = [], output = null } = workflow ?? {};
      const names = [...new Set(nodes.flatMap(({ tool }) => tool ?? []))].map((tool) => ({ name: tool }));
      const findTool = await loadTools(rows, names);
      const tools = names.flatMap((reference) => findTool(reference) ?? []);
      return foundIn(tools, [nodes as Json, output], agentsNamed(nodes.flatMap(({ agent }) => agent ?? [])));
    });
  }
}

export function agentsNamed(names: string[] = []): Reference[] {
  return names.map((name) => ({ kind: 'agent', name }));
}

/** The workflows and agents that the tools run. */
export function referencesOf(tools: Pick<EffectiveTool, 'target'>[]): Reference[] {
  return tools.flatMap(({ target }) =>
    target?.type === 'workflow' || target?.type === 'agent' ? { kind: target.type, name: target.name } : [],
  );
}

function foundIn(tools: EffectiveTool[], templates: Json, references: Reference[]): Found {
  return {
    uses: mergeUses([{ read: variablePathsIn(templates) }, ...tools.map(variableUsesOf)]),
    references: [...referencesOf(tools), ...references],
  };
}

/** A definition that cannot run uses no variable, and must not stop those that merely name it. */
function nothingIfFaulty(error: unknown): Found {
  if (error instanceof ToolbusError && error.code !== 'unavailable') return { uses: {}, references: [] };
  throw error;
}
