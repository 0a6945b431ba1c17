import type { ReactNode } from 'react';
import { Switch } from '../../kit';

export function TestsFilter({
  value,
  onChange,
}: {
  value: string;
  onChange: (value: string) => void;
}): ReactNode {
  return (
    <Switch
      label="Include tests"
      checked={value === 'true'}
      onChange={(isOn) => onChange(isOn ? 'true' : '')}
    />
  );
}
