import { Trash2, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useCan } from '../../api';
import { Editable } from '../../definitions/editable';
import { ParameterList } from '../../definitions/parameter-list';
import type { GraphLink } from '../../graph/shapes';
import { Inspector } from '../../graph/workbench';
import { ErrorNotice, IconButton, Notice, Tabs } from '../../kit';
import { faultsOf } from './faults';
import { NodeOutcome } from './node-outcome';
import { type NodeActions, NodeSetup } from './node-setup';
import { NodeTest } from './node-test';
import { OutputDetails } from './output-details';
import { Overview } from './overview';
import { RunDetails } from './run-details';
import { INPUT, OUTPUT, renamePath } from './workflow-edits';
import type { WorkflowProps } from './workflow-props';

interface DetailsProps extends WorkflowProps, NodeActions {
  selected: string | undefined;
  /** Given where an arrow is selected. */
  link: GraphLink | undefined;
  onSelect: (id: string | undefined) => void;
  onRemove: () => void;
}

/** The panel beside the canvas. */
export function Details({ selected, link, onSelect, onRemove, ...props }: DetailsProps): ReactNode {
  const { editing, trials } = props;
  const { run, error } = trials.watched;
  const node = editing.draft.value.nodes.find(({ id }) => id === selected);
  const canRemove = useCan('define') && (node || link);
  const actions = (
    <>
      {canRemove && <IconButton label="Remove" icon={Trash2} size="small" onClick={onRemove} />}
      <IconButton label="Close the details" icon={X} size="small" onClick={() => onSelect(undefined)} />
    </>
  );
  const faults = node || selected === OUTPUT ? faultsOf(selected!, props) : [];
  const panel = (title: string, content: ReactNode): ReactNode => (
    <Inspector key={selected} title={title} actions={actions}>
      {faults.map((fault) => (
        <Notice key={fault} tone="danger">
          {fault}
        </Notice>
      ))}
      {content}
    </Inspector>
  );

  if (node) return panel(`Node ${node.id}`, <NodeTabs node={node} {...props} />);
  if (selected === OUTPUT) return panel('Output', <OutputDetails {...props} />);
  if (selected === INPUT) {
    return panel(
      'Input',
      <Editable>
        <ParameterList
          hint="What a run is given. A node reads one as {input.name}."
          value={editing.draft.value.parameters}
          onChange={(parameters, move) =>
            editing.draft.set((now) =>
              move?.to
                ? renamePath({ ...now, parameters }, `input.${move.from}`, `input.${move.to}`)
                : { ...now, parameters },
            )
          }
        />
      </Editable>,
    );
  }
  if (link) {
    const meaning = link.dashed
      ? 'It sets the order, and no value is mapped along it.'
      : 'A value is mapped along it.';
    return panel(link.description, <p className="muted">{meaning}</p>);
  }
  const close = (
    <IconButton label="Close the run" icon={X} size="small" onClick={() => trials.watch(undefined)} />
  );
  return (
    <Inspector title={run ? 'Run' : 'Workflow'} actions={run && close}>
      <ErrorNotice error={error} />
      {run ? <RunDetails key={run.id} run={run} onSelect={onSelect} {...props} /> : <Overview {...props} />}
    </Inspector>
  );
}

function NodeTabs(props: Parameters<typeof NodeSetup>[0]): ReactNode {
  const { node, trials } = props;
  const { run } = trials.watched;
  const ran = run && Object.hasOwn(run.nodes, node.id) ? run : undefined;
  const [tab, setTab] = useState(ran ? 'run' : 'setup');
  const tabs = [
    { value: 'setup', label: 'Set up', content: <NodeSetup {...props} /> },
    ...(node.wait ? [] : [{ value: 'test', label: 'Test', content: <NodeTest {...props} /> }]),
    ...(ran ? [{ value: 'run', label: 'In this run', content: <NodeOutcome run={ran} id={node.id} /> }] : []),
  ];
  return <Tabs label="Parts of the node" tabs={tabs} value={tab} onChange={setTab} />;
}
