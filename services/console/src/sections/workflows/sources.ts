import type { WorkflowNode } from '#contracts';
import { entriesOf, isJsonObject, type Json } from '#json';
import { solePlaceholder } from '#placeholders';
import { named, namesOf } from '../../definitions/library';
import { parametersOf } from '../../definitions/parameters';
import { SYSTEM_PATHS } from '../../definitions/template-editor';
import { downstreamOf } from './workflow-edits';
import type { WorkflowProps } from './workflow-props';

const DEEPEST = 4;
const MOST_PATHS_OF_A_NODE = 60;

/** An output of the node: one that it has given, or else its tool's mock. */
export function sampleOf(node: WorkflowNode, { library, trials }: WorkflowProps): Json | undefined {
  return trials.outputOf(node.id) ?? named(library.tools, node.tool)?.mock?.output;
}

/** The placeholders that a node, or the output, can be mapped from. */
export function sourcesOf(id: string, props: WorkflowProps): string[] {
  const workflow = props.editing.draft.value;
  const later = downstreamOf(workflow, id);
  const ofNode = (node: WorkflowNode): string[] => {
    const at = `nodes.${node.id}`;
    const { tools, agents } = props.library;
    const schema =
      node.output_schema ??
      named(agents, node.agent)?.output_schema ??
      named(tools, node.tool)?.outputs?.schema;
    const declared = namesOf(parametersOf(schema));
    return [...pathsIn(sampleOf(node, props), at, DEEPEST), ...declared.map((key) => `${at}.${key}`)].slice(
      0,
      MOST_PATHS_OF_A_NODE,
    );
  };
  const paths = [
    ...parametersOf(workflow.parameters).map(({ name }) => `input.${name}`),
    ...workflow.nodes.filter((node) => !later.has(node.id)).flatMap(ofNode),
    ...SYSTEM_PATHS,
  ];
  return [...new Set(paths)].filter((path) => solePlaceholder(`{${path}}`));
}

function pathsIn(value: Json | undefined, at: string, depth: number): string[] {
  if (depth === 0) return [at];
  if (Array.isArray(value) && value.length > 0) return [at, ...pathsIn(value[0], `${at}[0]`, depth - 1)];
  if (!isJsonObject(value)) return [at];
  return [at, ...entriesOf(value).flatMap(([key, part]) => pathsIn(part, `${at}.${key}`, depth - 1))];
}
