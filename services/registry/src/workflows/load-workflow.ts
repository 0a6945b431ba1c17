import { notFound, type WorkflowSetup } from '#contracts';
import { flatten, Versions } from '../definitions/versions';
import { agentsNamed, VariableUseFinder } from '../resolving/variable-use-finder';
import type { TenantRows } from '../storage/transactions';
import { loadTools } from '../tools/load-tools';
import type { WorkflowBody } from './normalise-workflow';

export async function loadWorkflow(
  rows: TenantRows,
  name: string,
  finder = new VariableUseFinder(rows),
): Promise<WorkflowSetup> {
  const newest = await new Versions<WorkflowBody>(rows, 'workflow').newest(name);
  if (!newest) throw notFound('workflow', name);
  const references = [...new Set(newest.body.nodes.flatMap(({ tool }) => tool ?? []))].map((tool) => ({
    name: tool,
  }));
  const findTool = await loadTools(rows, references);
  const tools = await finder.withNestedUses(references.flatMap((reference) => findTool(reference) ?? []));
  const agents = agentsNamed(newest.body.nodes.flatMap(({ agent }) => agent ?? []));
  return { definition: flatten(newest), tools, marks: await finder.marksOf(tools, agents) };
}
