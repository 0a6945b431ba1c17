import { type ReactNode, useState } from 'react';
import type { Mode, Tool } from '#contracts';
import { type Option, SelectField } from '../kit';

export const INHERITED = { value: '', label: "The tool's own" } as const;

const MODES: Option<Mode | ''>[] = [
  INHERITED,
  { value: 'live', label: 'Live' },
  { value: 'mock', label: 'Mock' },
  { value: 'dry_run', label: 'Dry run' },
];

type Approval = Tool['approval'];

interface OverrideProps<Value> {
  value: Value | undefined;
  onChange: (value: Value | undefined) => void;
}

export function ModeOverride({
  value,
  onChange,
  canMock = true,
}: OverrideProps<Mode> & { canMock?: boolean }): ReactNode {
  return (
    <SelectField
      label="Mode"
      options={MODES.filter((mode) => canMock || mode.value !== 'mock')}
      value={value ?? ''}
      onChange={(mode) => onChange(mode || undefined)}
    />
  );
}

export function ApprovalOverride({
  value,
  onChange,
  canWaive = true,
}: OverrideProps<Approval> & { canWaive?: boolean }): ReactNode {
  // Kept, so that it can be chosen again after another choice.
  const [condition, setCondition] = useState<Approval>();
  if (typeof value === 'object' && value !== condition) setCondition(value);
  const options: Option[] = [
    INHERITED,
    { value: 'true', label: 'Always' },
    ...(canWaive || value === false ? [{ value: 'false', label: 'Never' }] : []),
    ...(condition ? [{ value: 'custom', label: 'With its own condition or time limit' }] : []),
  ];
  return (
    <SelectField
      label="Needs approval"
      options={options}
      value={typeof value === 'object' ? 'custom' : String(value ?? '')}
      onChange={(choice) =>
        onChange(choice === 'custom' ? condition : choice ? choice === 'true' : undefined)
      }
    />
  );
}
