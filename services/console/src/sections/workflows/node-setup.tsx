import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { NodeId, type WorkflowNode } from '#contracts';
import { needsOf } from '#placeholders';
import { Editable } from '../../definitions/editable';
import { unlessEmpty } from '../../definitions/emptiness';
import { named, schemaOfTool } from '../../definitions/library';
import { NameSelect } from '../../definitions/name-select';
import { NameField } from '../../definitions/name-field';
import { OutputSchemaSetting } from '../../definitions/output-schema-setting';
import { parametersOf } from '../../definitions/parameters';
import { TemplateEditor } from '../../definitions/template-editor';
import { ValueFields } from '../../definitions/value-fields';
import type { Link } from '../../graph/layout';
import { Button, Menu, sentenceOf, Switch } from '../../kit';
import { ConditionFields } from './condition-fields';
import { sourcesOf } from './sources';
import { changeNode, downstreamOf, idsOf } from './workflow-edits';
import { kindOf } from './workflow-graph';
import type { WorkflowProps } from './workflow-props';

export interface NodeActions {
  onRename: (id: string) => void;
  onConnect: (link: Link) => void;
  onDisconnect: (link: Link) => void;
}

export function NodeSetup({
  node,
  onRename,
  onConnect,
  onDisconnect,
  ...props
}: WorkflowProps & NodeActions & { node: WorkflowNode }): ReactNode {
  const { editing, library } = props;
  const workflow = editing.draft.value;
  const patch = (fields: Partial<WorkflowNode>): void =>
    editing.draft.set((now) => changeNode(now, node.id, fields));
  const kind = kindOf(node);
  const paths = sourcesOf(node.id, props);
  const needs = needsOf(node);
  const later = downstreamOf(workflow, node.id);
  const possible = idsOf(workflow).filter((id) => !later.has(id) && !needs.includes(id));
  return (
    <Editable>
      <div className="row" style={{ alignItems: 'start' }}>
        <div className="grow">
          <NameField label="Id" value={node.id} rule={NodeId} taken={idsOf(workflow)} onRename={onRename} />
        </div>
        <div className="grow">
          <NameSelect
            label={sentenceOf(kind)}
            items={library[`${kind}s`]}
            value={node[kind] ?? ''}
            onChange={(name) => patch({ [kind]: name })}
          />
        </div>
      </div>
      {kind === 'tool' ? (
        <>
          <div>
            <h3>Arguments</h3>
            <p className="field-hint">Type a value, or map one from the input or another node.</p>
          </div>
          <ValueFields
            noun="argument"
            parameters={parametersOf(schemaOfTool(named(library.tools, node.tool), library))}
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
            onChange={(output_schema) => patch({ output_schema })}
          />
        </>
      )}
      <div className="stack tight" role="group" aria-label="Waits for">
        <h3>Waits for</h3>
        <div className="row wrap">
          {needs.map((from) => (
            <Button
              key={from}
              size="small"
              aria-label={`Stop waiting for ${from}`}
              onClick={() => onDisconnect({ from, to: node.id })}
            >
              {from}
              <X />
            </Button>
          ))}
          <Menu
            label="Wait for a node"
            trigger={
              <Button size="small" icon={Plus} disabled={possible.length === 0}>
                Wait for a node
              </Button>
            }
            items={possible.map((from) => ({
              label: from,
              onSelect: () => onConnect({ from, to: node.id }),
            }))}
          />
        </div>
      </div>
      <Switch
        label="Go on if it fails"
        checked={node.on_error === 'continue'}
        onChange={(goesOn) => patch({ on_error: goesOn ? 'continue' : undefined })}
      />
      <ConditionFields when={node.when} paths={paths} onChange={(when) => patch({ when })} />
    </Editable>
  );
}
