import { invalidField, type Workflow, type WorkflowInput, type WorkflowNode } from '#contracts';
import { needsOf, nodeIdsIn } from '#placeholders';
import { normaliseParameters } from '#schema';
import type { BodyOf } from '../definitions/definition-kind';
import { checkNoSecrets, choicesOf } from '../definitions/field-checks';
import { normaliseNode } from './normalise-node';

export type WorkflowBody = BodyOf<Workflow>;

export function normaliseWorkflow({
  name,
  version,
  created_at,
  created_by,
  ...given
}: WorkflowInput): WorkflowBody {
  const nodes = given.nodes.map((node, index) => normaliseNode(node, `nodes[${index}]`));
  checkReferences(given);
  checkNoCycle(nodes);
  checkNoSecrets(given.output, 'output');
  return { ...given, parameters: normaliseParameters(given.parameters, 'parameters'), nodes };
}

function checkReferences({ nodes, output = null }: Pick<WorkflowBody, 'nodes' | 'output'>): void {
  const ids = new Set<string>();
  nodes.forEach(({ id }, index) => {
    if (ids.has(id)) throw invalidField(`nodes[${index}].id`, `is "${id}" again; rename one of them`);
    ids.add(id);
  });
  const checkKnown = (named: string[], field: string): void => {
    const unknown = named.find((id) => !ids.has(id));
    if (unknown)
      throw invalidField(field, `names the node "${unknown}", but the nodes are: ${choicesOf(ids)}`);
  };
  nodes.forEach((node, index) => checkKnown(needsOf(node), `nodes[${index}]`));
  checkKnown(nodeIdsIn(output), 'output');
}

function checkNoCycle(nodes: WorkflowNode[]): void {
  const needs = new Map(nodes.map((node) => [node.id, needsOf(node)]));
  const cleared = new Set<string>();
  const visit = (id: string, path: string[]): void => {
    if (path.includes(id)) {
      const cycle = [...path.slice(path.indexOf(id)), id].join(' -> ');
      throw invalidField('nodes', `wait for each other in a cycle: ${cycle}`);
    }
    if (cleared.has(id)) return;
    for (const needed of needs.get(id) ?? []) visit(needed, [...path, id]);
    cleared.add(id);
  };
  for (const { id } of nodes) visit(id, []);
}
