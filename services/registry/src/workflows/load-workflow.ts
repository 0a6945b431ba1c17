import { notFound, type WorkflowSetup } from '#contracts';
import { flatten, Versions } from '../definitions/versions';
import { agentsNamed, type VariableUseFinder } from '../resolving/variable-use-finder';
import type { TenantRows } from '../storage/transactions';
import { loadTools } from '../tools/load-tools';
import type { WorkflowBody } from './normalise-workflow';

export async function loadWorkflow(rows: TenantRows, name: string, version?: number): Promise<WorkflowSetup> {
  const versions = new Versions<WorkflowBody>(rows, 'workflow');
  const stored = await (version === undefined ? versions.current(name) : versions.require({ name, version }));
  if (!stored) throw notFound('workflow', name);
  const references = [...new Set(stored.body.nodes.flatMap(({ tool }) => tool ?? []))].map((tool) => ({
    name: tool,
  }));
  const findTool = await loadTools(rows, references);
  return { definition: flatten(stored), tools: references.flatMap((reference) => findTool(reference) ?? []) };
}

/** Adds what its tools and agents do with variables. */
export async function completeWorkflow(
  { definition, tools: loaded }: WorkflowSetup,
  finder: VariableUseFinder,
): Promise<WorkflowSetup> {
  const tools = await finder.withNestedUses(loaded);
  const agents = agentsNamed(definition.nodes.flatMap(({ agent }) => agent ?? []));
  return { definition, tools, marks: await finder.marksOf(tools, agents) };
}
