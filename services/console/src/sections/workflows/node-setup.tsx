import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { NodeId, type WorkflowNode } from '#contracts';
import { needsOf } from '#placeholders';
import { Editable } from '../../definitions/editable';
import { NameField } from '../../definitions/name-field';
import type { Link } from '../../graph/layout';
import { Button, Menu, Switch } from '../../kit';
import { CallFields } from './call-fields';
import { ConditionFields } from './condition-fields';
import { sourcesOf } from './sources';
import { WaitFields } from './wait-fields';
import { changeNode, downstreamOf, idsOf } from './workflow-edits';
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
  const { editing } = props;
  const workflow = editing.draft.value;
  const patch = (fields: Partial<WorkflowNode>): void =>
    editing.draft.set((now) => changeNode(now, node.id, fields));
  const needs = needsOf(node);
  const later = downstreamOf(workflow, node.id);
  const possible = idsOf(workflow).filter((id) => !later.has(id) && !needs.includes(id));
  return (
    <Editable>
      <NameField label="Id" value={node.id} rule={NodeId} taken={idsOf(workflow)} onRename={onRename} />
      {node.wait ? (
        <WaitFields wait={node.wait} paths={sourcesOf(node.id, props)} onChange={(wait) => patch({ wait })} />
      ) : (
        <CallFields node={node} {...props} />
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
        hint={node.for_each !== undefined && 'The other items go on too. One that fails gives null.'}
        checked={node.on_error === 'continue'}
        onChange={(goesOn) => patch({ on_error: goesOn ? 'continue' : undefined })}
      />
      <ConditionFields node={node} onChange={(when) => patch({ when })} {...props} />
    </Editable>
  );
}
