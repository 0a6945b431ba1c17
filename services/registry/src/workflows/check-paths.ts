import { invalidField, type WorkflowNode } from '#contracts';
import type { Json, JsonObject } from '#json';
import {
  EVERY_ITEM,
  parsePath,
  type PathStep,
  placeholdersIn,
  solePlaceholder,
  templatesOf,
} from '#placeholders';
import { PossibleValues } from '#schema';
import type { WorkflowBody } from './normalise-workflow';

/**
 * Refuses a placeholder that no run could fill. It goes only by the workflow's own schemas, because those of a tool
 * or an agent can change.
 */
export function checkPaths(workflow: WorkflowBody, name: string): void {
  const paths = new WorkflowPaths(workflow);
  const check = (template: Json, field: string, node?: WorkflowNode, isList = false): void => {
    for (const path of placeholdersIn(template)) {
      const cause = paths.whyNever(parsePath(path) ?? [], node, isList);
      if (!cause) continue;
      const fault = isList ? 'can never be a list' : 'can never exist';
      throw invalidField(field, `reads {${path}}, which ${fault} in the workflow "${name}": ${cause}`);
    }
  };
  workflow.nodes.forEach((node, index) => {
    const { for_each = null, ...others } = templatesOf(node);
    check(for_each, `nodes[${index}].for_each`, undefined, true);
    for (const [field, template] of Object.entries(others)) check(template, `nodes[${index}].${field}`, node);
  });
  check(workflow.output ?? null, 'output');
}

class WorkflowPaths {
  private readonly nodes: Map<PathStep | undefined, WorkflowNode>;
  private readonly values = new Map<JsonObject, PossibleValues>();

  constructor(private readonly workflow: WorkflowBody) {
    this.nodes = new Map(workflow.nodes.map((node) => [node.id, node]));
  }

  /** Gives nothing for a path that may exist. `reader` is the node in which it stands. */
  whyNever(
    [root, ...steps]: PathStep[],
    reader: WorkflowNode | undefined,
    isList: boolean,
  ): string | undefined {
    if (root === 'nodes') {
      const node = this.nodes.get(steps[0]);
      return node && this.whyNeverInNode(node, steps.slice(1), isList);
    }
    if (root === 'input')
      return this.mayHave(this.workflow.parameters, steps, isList)
        ? undefined
        : 'its parameters rule that out';
    if (reader?.for_each === undefined || steps.length === 0) return undefined;
    if (root === 'index') return '{index} is a number';
    if (root !== 'item') return undefined;
    const list = parsePath(solePlaceholder(reader.for_each) ?? '') ?? [];
    const cause = this.whyNever([...list, EVERY_ITEM, ...steps], undefined, false);
    return cause && `the items are those of ${reader.for_each}, and ${cause}`;
  }

  private whyNeverInNode(node: WorkflowNode, steps: PathStep[], isList: boolean): string | undefined {
    const subject = `the node "${node.id}"`;
    if (steps.length === 0 && (!isList || node.for_each !== undefined)) return undefined;
    if (node.wait) return `${subject} is a wait, which has no output`;
    if (node.for_each !== undefined && typeof steps[0] === 'string')
      return `${subject} is a loop, which gives a list; name one item, as in {nodes.${node.id}[0].${steps[0]}}, or loop over the list`;
    const inOutput = node.for_each === undefined ? steps : steps.slice(1);
    if (inOutput.length === 0 && !isList) return undefined;
    if (node.model !== undefined && !node.output_schema)
      return `${subject} answers with text; give it an output_schema, and its answer is data`;
    if (this.mayHave(node.output_schema, inOutput, isList)) return undefined;
    return `the output_schema of ${subject} rules that out`;
  }

  private mayHave(schema: JsonObject | undefined, steps: PathStep[], isList: boolean): boolean {
    if (!schema) return true;
    const values = this.values.get(schema) ?? new PossibleValues(schema);
    this.values.set(schema, values);
    return values.mayHave(steps, isList);
  }
}
