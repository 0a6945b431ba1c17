import type { ReactNode } from 'react';
import type { WorkflowNode } from '#contracts';
import { withoutKeys } from '#json';
import { nodeIdsIn, templatesOf } from '#placeholders';
import { unlessEmpty } from '../../definitions/emptiness';
import { named, namesOf, schemaOfTool } from '../../definitions/library';
import { NameSelect } from '../../definitions/name-select';
import { OutputSchemaSetting } from '../../definitions/output-schema-setting';
import { type Parameter, parametersOf } from '../../definitions/parameters';
import { TemplateEditor } from '../../definitions/template-editor';
import { ValueFields } from '../../definitions/value-fields';
import { sentenceOf } from '../../kit';
import { LoopFields } from './loop-fields';
import { listsOf, sourcesOf } from './sources';
import { changeNode, kindOf } from './workflow-edits';
import type { WorkflowProps } from './workflow-props';

/** What a node calls, how often, and with what. */
export function CallFields({ node, ...props }: WorkflowProps & { node: WorkflowNode }): ReactNode {
  const { editing, library, trials } = props;
  const kind = kindOf(node) as 'tool' | 'model' | 'agent';
  const paths = sourcesOf(node.id, props);
  const patch = (fields: Partial<WorkflowNode>): void =>
    editing.draft.set((now) => changeNode(now, node.id, fields));
  const parametersOfTool = (name: string | undefined): Parameter[] =>
    parametersOf(schemaOfTool(named(library.tools, name)));
  const parameters = parametersOfTool(node.tool);

  /** For an edit after which the node gives something else. */
  function reshape(fields: Partial<WorkflowNode>): void {
    trials.forget(node.id);
    patch(fields);
  }

  function changeTool(tool: string): void {
    const workflow = editing.draft.value;
    const taken = namesOf(parametersOfTool(tool));
    const dropped = Object.keys(node.arguments ?? {}).filter((name) => !taken.includes(name));
    const readers = workflow.nodes.filter((other) => nodeIdsIn(templatesOf(other)).includes(node.id));
    const news = [
      `${node.id} now calls ${tool}.`,
      dropped.length > 0 && `Removed the arguments that it does not take: ${dropped.join(', ')}.`,
      readers.length > 0 && `Check what is mapped from it in ${readers.map(({ id }) => id).join(', ')}.`,
    ];
    trials.forget(node.id);
    editing.remove(
      news.filter(Boolean).join(' '),
      changeNode(workflow, node.id, {
        tool,
        arguments: unlessEmpty(withoutKeys(node.arguments ?? {}, dropped)),
      }),
    );
  }

  return (
    <>
      <NameSelect
        label={sentenceOf(kind)}
        items={library[`${kind}s`]}
        value={node[kind] ?? ''}
        onChange={(name) => (kind === 'tool' ? changeTool(name) : reshape({ [kind]: name }))}
      />
      <LoopFields
        node={node}
        lists={node.for_each === undefined ? [] : listsOf(node.id, props)}
        onToggle={reshape}
        onChange={patch}
      />
      {kind === 'tool' ? (
        <>
          <div>
            <h3>Arguments</h3>
            <p className="field-hint">Type a value, or map one from the input or another node.</p>
          </div>
          <ValueFields
            key={node.tool}
            noun="argument"
            parameters={parameters}
            undeclaredFault={parameters.length > 0 ? `${node.tool} has no such parameter.` : undefined}
            paths={paths}
            value={node.arguments}
            onChange={(values) => patch({ arguments: unlessEmpty(values) })}
          />
        </>
      ) : (
        <>
          <TemplateEditor
            prose
            label="Prompt"
            hint="Type { to insert the input or another node's output."
            paths={paths}
            value={node.prompt ?? ''}
            onChange={(text) => patch({ prompt: unlessEmpty(text) })}
          />
          <OutputSchemaSetting
            value={node.output_schema}
            onChange={(output_schema) => reshape({ output_schema })}
          />
        </>
      )}
    </>
  );
}
