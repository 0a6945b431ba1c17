import type { WorkflowNode } from '#contracts';
import { isJsonObject, type Json, stringifyJson } from '#json';
import { needsOf, nodeIdsIn, placeholdersIn, solePlaceholder, templatesOf } from '#placeholders';
import { typesOf } from '../../definitions/declared-types';
import { named } from '../../definitions/library';
import { isWithin } from '../../definitions/renaming';
import { faultOfValue } from '../../definitions/typed-text';
import { originOf, schemaOfPath } from './sources';
import { lacksPath, schemaAt } from './value-schemas';
import { idsOf, kindOf } from './workflow-edits';
import type { WorkflowProps } from './workflow-props';

/** Why a node, or the output, was refused or will not work as it reads. */
export function faultsOf(id: string, props: WorkflowProps): string[] {
  const workflow = props.editing.draft.value;
  const ids = idsOf(workflow);
  const node = workflow.nodes[ids.indexOf(id)];
  const templates = node ? templatesOf(node) : (workflow.output ?? null);
  const missing = (node ? needsOf(node) : nodeIdsIn(templates)).find((other) => !ids.includes(other));
  if (missing) return [`It reads {nodes.${missing}}, but no node has that id.`];
  const refusal = props.editing.errorOf(node ? `nodes[${ids.indexOf(id)}]` : 'output');
  if (refusal) return [refusal];
  return [
    node && faultOfName(node, props),
    ...placeholdersIn(templates).map((path) => faultOfPath(path, node, props)),
    node && faultOfList(node, props),
    node && faultOfCondition(node, props),
  ].filter((fault) => fault !== undefined);
}

function faultOfName(node: WorkflowNode, { library }: WorkflowProps): string | undefined {
  const kind = kindOf(node);
  // A key that is limited to one user is shown no models.
  if (kind === 'wait' || (kind === 'model' && library.models.length === 0)) return undefined;
  return named<{ name: string }>(library[`${kind}s`], node[kind])
    ? undefined
    : `No ${kind} is called ${node[kind]}.`;
}

function faultOfPath(path: string, node: WorkflowNode | undefined, props: WorkflowProps): string | undefined {
  if ((isWithin(path, 'item') || path === 'index') && node?.for_each === undefined)
    return `It reads {${path}}, which is set only with For each.`;
  // An agent's workflow is given the message's files under this name.
  if (isWithin(path, 'input.files')) return undefined;
  const { schema, steps } = originOf(path, node, props, false);
  if (!lacksPath(schema, steps) || schemaOfPath(path, node, props)) return undefined;
  if (isWithin(path, 'input') && !schemaAt(schema, steps.slice(0, 1)))
    return `It reads {${path}}, but the input has no such parameter.`;
  const [source] = nodeIdsIn(`{${path}}`);
  const types = source ? typesOf(schema) : [];
  if (types.includes('string'))
    return `It reads {${path}}, but ${source} gives text. Fields need an answer schema.`;
  if (types.includes('array') && typeof steps[0] === 'string')
    return `It reads {${path}}, but ${source} gives a list.`;
  return `It reads {${path}}, but no such field is declared.`;
}

function faultOfList({ for_each }: WorkflowNode, props: WorkflowProps): string | undefined {
  const path = solePlaceholder(for_each ?? '');
  const types = path ? typesOf(schemaOfPath(path, undefined, props, false)) : [];
  return types.length > 0 && !types.includes('array')
    ? `For each needs a list, and {${path}} is none.`
    : undefined;
}

/** What a condition of Equals or Does not equal compares with. */
export function comparedIn({ matches }: NonNullable<WorkflowNode['when']>): Json | undefined {
  return (isJsonObject(matches.not) ? matches.not : matches).const;
}

function faultOfCondition(node: WorkflowNode, props: WorkflowProps): string | undefined {
  const path = typeof node.when?.value === 'string' ? solePlaceholder(node.when.value) : undefined;
  // What is not set counts as null, whatever its type.
  const compared = (node.when && comparedIn(node.when)) ?? undefined;
  const fault = path && faultOfValue(compared, { schema: schemaOfPath(path, node, props, false) });
  return fault ? `{${path}} never equals ${stringifyJson(compared)}, as it ${fault}.` : undefined;
}
