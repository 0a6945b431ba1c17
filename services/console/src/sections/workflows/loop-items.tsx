import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { type Call, type LoopItem, pendingApprovalsOf, type WorkflowRun } from '#contracts';
import { type Json, ownValue, textOf } from '#json';
import { path, useCan, usePages } from '../../api';
import { Button, ErrorNotice, Loading, SelectField, sentenceOf } from '../../kit';
import { CallActions } from '../activity/calls/call-actions';
import { NodeBadge } from './node-progress';
import styles from './workflows.module.css';

const EXCERPT_CHARS = 160;
const STATUSES = [
  'failed',
  'unknown',
  'awaiting_approval',
  'awaiting_connection',
  'running',
  'succeeded',
  'rejected',
  'skipped',
  'dry_run',
  'cancelled',
  'pending',
] satisfies LoopItem['status'][];
const FILTERS = [
  { value: '', label: 'All items' },
  ...STATUSES.map((value) => ({ value, label: sentenceOf(value) })),
];

interface LoopItemsProps {
  run: WorkflowRun;
  node: string;
}

export function LoopItems(props: LoopItemsProps): ReactNode {
  // Those that wait may be thousands of items down the list.
  const awaitsApproval = ownValue(props.run.nodes, props.node)?.status === 'awaiting_approval';
  const [status, setStatus] = useState(awaitsApproval ? 'awaiting_approval' : '');
  if (!useCan('read')) return null;
  return (
    <>
      <SelectField
        label="Status of the items"
        hideLabel
        options={FILTERS}
        value={status}
        onChange={setStatus}
      />
      <ItemList {...props} status={status} />
    </>
  );
}

function ItemList({ run, node, status }: LoopItemsProps & { status: string }): ReactNode {
  const list = usePages<LoopItem>(path`/v1/workflow-runs/${run.id}/nodes/${node}/items`, {
    query: { status },
  });
  if (!list.rows) return list.error ? <ErrorNotice error={list.error} /> : <Loading />;
  if (list.rows.length === 0 && !list.hasMore)
    return <p className="muted">{status ? 'No item has this status.' : 'The list was empty.'}</p>;
  const calls = new Map(run.calls.map((call) => [call.id, call]));
  return (
    <>
      <ul className={`${styles.steps} ${styles.items}`} aria-label="Items">
        {list.rows.map((item) => (
          <ItemRow key={item.index} item={item} call={calls.get(item.call_id ?? '')} />
        ))}
      </ul>
      <ErrorNotice error={list.error} />
      {list.hasMore && (
        <Button size="small" busy={list.isLoadingMore} onClick={list.loadMore}>
          Load more
        </Button>
      )}
    </>
  );
}

/** `call` is given where the run shows it, as it does each that waits for a person. */
function ItemRow({ item, call }: { item: LoopItem; call: Call | undefined }): ReactNode {
  const title = `Item ${item.index}`;
  return (
    <li className="stack tight" aria-label={title}>
      <div className="row between">
        {item.call_id ? <Link to={path`/activity/calls/${item.call_id}`}>{title}</Link> : title}
        <NodeBadge progress={item} />
      </div>
      <p className="mono small">{excerptOf(item.item)}</p>
      {item.output !== null && <p className="muted small">Gave {excerptOf(item.output)}</p>}
      {item.output_omitted && <p className="muted small">Its output is in its call.</p>}
      {item.error && <p className="field-error">{item.error.message}</p>}
      {call &&
        pendingApprovalsOf(call).map((waiting) => (
          <div key={waiting.id} className="row wrap">
            <CallActions call={waiting} size="small" confirmsApproval />
          </div>
        ))}
    </li>
  );
}

function excerptOf(value: Json): string {
  const text = textOf(value);
  return text.length > EXCERPT_CHARS ? `${text.slice(0, EXCERPT_CHARS)}…` : text;
}
