import { invalidField, type Workflow, type WorkflowInput, type WorkflowNode } from '#contracts';
import { needsOf, nodeIdsIn } from '#placeholders';
import { normaliseParameters, normaliseSchema } from '#schema';
import type { BodyOf } from '../definitions/definition-kind';
import { checkNoSecrets, checkPlaceholders, choicesOf } from '../definitions/field-checks';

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

function normaliseNode(node: WorkflowNode, field: string): WorkflowNode {
  if ([node.tool, node.model, node.agent].filter(Boolean).length !== 1) {
    throw invalidField(field, 'must have exactly one of tool, model and agent');
  }
  if (node.tool && node.prompt)
    throw invalidField(`${field}.prompt`, 'is for a model or an agent; a tool takes arguments');
  if (!node.tool && node.arguments)
    throw invalidField(`${field}.arguments`, 'are for a tool; a model or an agent takes a prompt');
  if (!node.tool && !node.prompt)
    throw invalidField(`${field}.prompt`, 'is required for a model or an agent');
  if (node.tool && node.output_schema)
    throw invalidField(`${field}.output_schema`, 'is for a model or an agent; a tool has outputs.schema');
  checkNoSecrets(node, field);
  checkPlaceholders(node.arguments, `${field}.arguments`);
  const { when, output_schema } = node;
  return {
    ...node,
    ...(when && { when: { ...when, matches: normaliseSchema(when.matches, `${field}.when.matches`) } }),
    ...(output_schema && { output_schema: normaliseSchema(output_schema, `${field}.output_schema`) }),
  };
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
