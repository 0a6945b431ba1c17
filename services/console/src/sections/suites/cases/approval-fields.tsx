import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { SuiteCase } from '#contracts';
import { unlessEmpty } from '../../../definitions/emptiness';
import { ToolPicker } from '../../../definitions/tool-picker';
import { Button, SelectField } from '../../../kit';
import { faultOfTool, type PartProps } from './case-props';
import { Removable } from './expectation-fields';

export function ApprovalFields({
  value = {},
  onChange,
  field,
  scope,
}: PartProps<SuiteCase['approvals']>): ReactNode {
  const [isAdding, setAdding] = useState(false);
  const decisions = Object.entries(value);
  return (
    <>
      {decisions.map(([tool, isApproved], index) => (
        <Removable
          key={tool}
          label={`the decision on ${tool}`}
          onRemove={() => onChange(unlessEmpty(Object.fromEntries(decisions.toSpliced(index, 1))))}
        >
          <SelectField
            label={`Decision on ${tool}`}
            options={['Approve', 'Reject']}
            value={isApproved ? 'Approve' : 'Reject'}
            error={faultOfTool(scope, tool, `${field}.${tool}`)}
            onChange={(decision) => onChange({ ...value, [tool]: decision === 'Approve' })}
          />
        </Removable>
      ))}
      <div>
        <Button size="small" icon={Plus} onClick={() => setAdding(true)}>
          Add decision
        </Button>
      </div>
      {isAdding && (
        <ToolPicker
          title="Decide on a tool"
          taken={Object.keys(value)}
          onPick={(tool) => onChange({ ...value, [tool]: false })}
          onClose={() => setAdding(false)}
        />
      )}
    </>
  );
}
