import type { ReactNode } from 'react';
import { LIMITS, LOOP_CONCURRENCY, type WorkflowNode } from '#contracts';
import { textOf } from '#json';
import { solePlaceholder } from '#placeholders';
import { ValueField } from '../../definitions/value-field';
import { NumberField, Switch } from '../../kit';

interface LoopProps {
  node: WorkflowNode;
  /** The paths that may be looped over. */
  lists: readonly string[];
  onToggle: (fields: Partial<WorkflowNode>) => void;
  onChange: (fields: Partial<WorkflowNode>) => void;
}

export function LoopFields({ node, lists, onToggle, onChange }: LoopProps): ReactNode {
  const { for_each, concurrency = LOOP_CONCURRENCY } = node;
  const fits = Number.isInteger(concurrency) && concurrency >= 1 && concurrency <= LIMITS.loopConcurrency;
  return (
    <>
      <Switch
        label="For each"
        hint="Runs once for each item of a list, and gives the list of outputs."
        checked={for_each !== undefined}
        onChange={(isOn) => onToggle({ for_each: isOn ? '' : undefined, concurrency: undefined })}
      />
      {for_each !== undefined && (
        <>
          <ValueField
            label="List"
            schema={{ type: 'string' }}
            placeholder="Choose Map"
            hint="The node then reads {item}, its fields and {index}."
            error={
              for_each && !solePlaceholder(for_each)
                ? 'Give one placeholder, such as {input.orders}.'
                : undefined
            }
            paths={lists}
            value={for_each}
            onChange={(list = '') => onChange({ for_each: textOf(list) })}
          />
          <NumberField
            optional
            label="Items at a time"
            placeholder={String(LOOP_CONCURRENCY)}
            error={fits ? undefined : `Give a whole number from 1 to ${LIMITS.loopConcurrency}.`}
            value={node.concurrency}
            onChange={(next) => onChange({ concurrency: next })}
          />
        </>
      )}
    </>
  );
}
