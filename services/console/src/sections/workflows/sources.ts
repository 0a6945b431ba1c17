import type { WorkflowNode } from '#contracts';
import type { Json, JsonObject } from '#json';
import { parsePath, type PathStep, solePlaceholder } from '#placeholders';
import { typesOf } from '../../definitions/declared-types';
import { named } from '../../definitions/library';
import { SYSTEM_PATHS } from '../../definitions/template-editor';
import { knownSchema, type Part, partsOf, schemaAt } from './value-schemas';
import { downstreamOf } from './workflow-edits';
import type { WorkflowProps } from './workflow-props';

const DEEPEST = 4;
const MOST_PATHS_OF_A_NODE = 60;

/** An output of the node: one that it has given, or else its tool's mock. */
export function sampleOf(node: WorkflowNode, { library, trials }: WorkflowProps): Json | undefined {
  const mock = named(library.tools, node.tool)?.mock?.output;
  return trials.outputOf(node.id) ?? (mock === undefined || node.for_each === undefined ? mock : [mock]);
}

/** What the definitions say of a node's output. */
function declaredOutputOf(node: WorkflowNode, { library }: WorkflowProps): JsonObject {
  const tool = named(library.tools, node.tool);
  const agent = named(library.agents, node.agent);
  const answersInWords = node.model ?? (agent && !agent.workflow);
  const schema = node.output_schema ?? agent?.output_schema ?? tool?.outputs?.schema;
  const mock = tool?.mode === 'mock' ? tool.mock?.output : undefined;
  const one = knownSchema(schema ?? (answersInWords ? { type: 'string' } : {}), mock);
  return node.for_each === undefined ? one : { type: 'array', items: one };
}

/**
 * The schema of the value that a placeholder starts from, and the steps from there. With `sampled`, it also has what
 * tests, runs and mocks have shown, which is good for offering fields but does not prove that one is missing.
 */
export function originOf(
  path: string,
  reader: WorkflowNode | undefined,
  props: WorkflowProps,
  sampled = true,
): { schema?: JsonObject; steps: PathStep[] } {
  const { nodes, parameters = { type: 'object', properties: {} } } = props.editing.draft.value;
  const [scope, ...steps] = parsePath(path) ?? [];
  if (scope === 'input') return { schema: knownSchema(parameters), steps };
  if (scope === 'index' && reader?.for_each !== undefined) return { schema: { type: 'integer' }, steps };
  if (scope === 'item') {
    const list = originOf(solePlaceholder(reader?.for_each ?? '') ?? '', undefined, props, sampled);
    return { schema: schemaAt(list.schema, [...list.steps, 0]), steps };
  }
  const node = scope === 'nodes' ? nodes.find(({ id }) => id === steps[0]) : undefined;
  if (!node) return { steps };
  const declared = declaredOutputOf(node, props);
  return { schema: sampled ? knownSchema(declared, sampleOf(node, props)) : declared, steps: steps.slice(1) };
}

export function schemaOfPath(...given: Parameters<typeof originOf>): JsonObject | undefined {
  const { schema, steps } = originOf(...given);
  return schemaAt(schema, steps);
}

function partsAt(path: string, reader: WorkflowNode | undefined, props: WorkflowProps): Part[] {
  const parts = partsOf(schemaOfPath(path, reader, props) ?? {}, path, DEEPEST);
  return parts.filter((part) => solePlaceholder(`{${part.path}}`));
}

/** The input's parameters, and the outputs of the nodes that do not wait for this one. */
function partsBefore(id: string, props: WorkflowProps): Part[] {
  const workflow = props.editing.draft.value;
  const later = downstreamOf(workflow, id);
  return [
    ...partsAt('input', undefined, props).slice(1),
    ...workflow.nodes
      .filter((node) => !later.has(node.id))
      .flatMap((node) => partsAt(`nodes.${node.id}`, undefined, props).slice(0, MOST_PATHS_OF_A_NODE)),
  ];
}

/** The placeholders that a node, or the output, can be mapped from. */
export function sourcesOf(id: string, props: WorkflowProps): string[] {
  const node = props.editing.draft.value.nodes.find((one) => one.id === id);
  const ofItem =
    node?.for_each === undefined ? [] : ['item', 'index'].flatMap((path) => partsAt(path, node, props));
  return [...[...ofItem, ...partsBefore(id, props)].map(({ path }) => path), ...SYSTEM_PATHS];
}

/** What a node can loop over: the lists, and then the values of which nothing is known. */
export function listsOf(id: string, props: WorkflowProps): string[] {
  const parts = partsBefore(id, props);
  return [
    ...parts.filter(({ schema }) => typesOf(schema).includes('array')),
    ...parts.filter(({ schema }) => typesOf(schema).length === 0),
  ].map(({ path }) => path);
}
