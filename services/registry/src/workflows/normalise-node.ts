import { invalidField, LIMITS, type NodeWait, type WorkflowNode } from '#contracts';
import { parseWaitMs, parseWaitUntil, placeholdersIn, readsItem, solePlaceholder } from '#placeholders';
import { normaliseSchema } from '#schema';
import { checkNoSecrets, checkPlaceholders } from '../definitions/field-checks';

const READABLE_PATH = /^(?:nodes|input|vars|system)(?:$|[.[])/;
const LIST_PATH = /^(?:nodes|input|vars)[.[]/;
const NOT_FOR_A_WAIT = ['arguments', 'prompt', 'output_schema', 'for_each', 'concurrency'] as const;

export function normaliseNode(node: WorkflowNode, field: string): WorkflowNode {
  if ([node.tool, node.model, node.agent, node.wait].filter(Boolean).length !== 1)
    throw invalidField(field, 'must have exactly one of tool, model, agent and wait');
  checkNoSecrets(node, field);
  if (node.wait) checkWaitNode(node, node.wait, field);
  else checkCallingNode(node, field);
  const { when, output_schema } = node;
  return {
    ...node,
    ...(when && { when: { ...when, matches: normaliseSchema(when.matches, `${field}.when.matches`) } }),
    ...(output_schema && { output_schema: normaliseSchema(output_schema, `${field}.output_schema`) }),
  };
}

function checkCallingNode(node: WorkflowNode, field: string): void {
  if (node.tool && node.prompt)
    throw invalidField(`${field}.prompt`, 'is for a model or an agent; a tool takes arguments');
  if (!node.tool && node.arguments)
    throw invalidField(`${field}.arguments`, 'are for a tool; a model or an agent takes a prompt');
  if (!node.tool && !node.prompt)
    throw invalidField(`${field}.prompt`, 'is required for a model or an agent');
  if (node.tool && node.output_schema)
    throw invalidField(`${field}.output_schema`, 'is for a model or an agent; a tool has outputs.schema');
  checkPlaceholders(node.arguments, `${field}.arguments`);
  if (node.for_each !== undefined) checkForEach(node.for_each, `${field}.for_each`);
  else if (node.concurrency !== undefined)
    throw invalidField(`${field}.concurrency`, 'is for a node with for_each');
}

function checkForEach(template: string, field: string): void {
  const path = solePlaceholder(template);
  if (path === undefined)
    throw invalidField(field, 'must be one placeholder and nothing else, such as {input.customers}');
  if (readsItem(template))
    throw invalidField(
      field,
      `cannot be ${template}, since it gives the items; to loop inside a loop, call another workflow`,
    );
  if (!LIST_PATH.test(path))
    throw invalidField(field, `is ${template}, which is never a list; name one under nodes, input or vars`);
}

function checkWaitNode(node: WorkflowNode, { ms, until }: NodeWait, field: string): void {
  const extra = NOT_FOR_A_WAIT.find((name) => node[name] !== undefined);
  if (extra) throw invalidField(`${field}.${extra}`, 'cannot be given for a wait, which calls nothing');
  if ((ms === undefined) === (until === undefined))
    throw invalidField(`${field}.wait`, 'must have exactly one of ms and until');
  if (typeof ms === 'string') checkWaitMs(ms, `${field}.wait.ms`);
  if (until !== undefined) checkWaitUntil(until, `${field}.wait.until`);
}

function checkWaitMs(ms: string, field: string): void {
  if (solePlaceholder(ms) !== undefined) checkAllFilled(ms, field);
  else if (parseWaitMs(ms) === undefined)
    throw invalidField(field, `must be a whole number from 0 to ${LIMITS.waitMs}, or one placeholder`);
}

/** A time may be put together, as in `{input.day}T09:00:00Z`. */
function checkWaitUntil(until: string, field: string): void {
  checkPlaceholders(until, field);
  if (placeholdersIn(until).length > 0) checkAllFilled(until, field);
  else if (!parseWaitUntil(until))
    throw invalidField(
      field,
      'must be a time that exists, with its offset, such as 2027-01-31T09:30:00+01:00, or a placeholder for one',
    );
}

function checkAllFilled(template: string, field: string): void {
  const unfilled = placeholdersIn(template).find((path) => !READABLE_PATH.test(path));
  if (unfilled === undefined) return;
  throw invalidField(field, `names {${unfilled}}, but a wait can only read nodes, input, vars and system`);
}
