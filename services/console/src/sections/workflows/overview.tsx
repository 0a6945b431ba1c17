import type { ReactNode } from 'react';
import type { PageOf, WorkflowRun } from '#contracts';
import { useCan, useGet } from '../../api';
import { Editable } from '../../definitions/editable';
import { unlessEmpty } from '../../definitions/emptiness';
import { ErrorNotice, RelativeTime, TextArea } from '../../kit';
import { RunBadges } from '../activity/run-badges';
import type { WorkflowProps } from './workflow-props';
import styles from './workflows.module.css';

const MOST_RUNS = 8;

/** Shown while nothing is selected. */
export function Overview({ editing, trials }: WorkflowProps): ReactNode {
  const canRead = useCan('read');
  const latest = useGet<PageOf<WorkflowRun>>(canRead && editing.version ? '/v1/workflow-runs' : undefined, {
    query: { workflow: editing.name, limit: MOST_RUNS },
    staleTime: 0,
  });
  const runs = latest.data?.data ?? [];
  return (
    <>
      <Editable>
        <TextArea
          optional
          label="Description"
          hint="A model reads this when the workflow is one of its tools."
          value={editing.draft.value.description ?? ''}
          onChange={(text) => editing.draft.patch({ description: unlessEmpty(text) })}
        />
      </Editable>
      <p className="muted">
        Drag a node in from the list, and from the dot under one node to the dot above another. Or use the
        keyboard: <kbd>Enter</kbd> adds or opens a node, the arrow keys move it, and <kbd>Delete</kbd> removes
        it.
      </p>
      <ErrorNotice error={latest.error} />
      {runs.length > 0 && (
        <div className="stack tight">
          <h3>Recent runs and tests</h3>
          <ul className={styles.steps} aria-label="Recent runs">
            {runs.map((run) => (
              <li key={run.id}>
                <button type="button" onClick={() => trials.watch(run)}>
                  <span className="grow">
                    <RelativeTime time={run.created_at} />
                  </span>{' '}
                  <RunBadges run={run} />
                </button>
              </li>
            ))}
          </ul>
        </div>
      )}
    </>
  );
}
