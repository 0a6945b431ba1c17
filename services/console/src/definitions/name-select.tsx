import { type ReactNode, useState } from 'react';
import { LIMITS } from '#contracts';
import { SelectField } from '../kit';
import { namesOf } from './library';
import { type Described, Picker } from './picker';

/** No name has a space. */
export const FIND_ONE = { value: ' ', label: 'Find one…' };

interface NameSelectProps {
  label: string;
  hideLabel?: boolean;
  placeholder?: string;
  error?: string;
  items: readonly Described[];
  value: string;
  onChange: (name: string) => void;
}

/** A list too long to scroll through is searched instead. */
export function NameSelect({ items, onChange, ...field }: NameSelectProps): ReactNode {
  const [isPicking, setPicking] = useState(false);
  return (
    <>
      <SelectField
        {...field}
        options={items.length > LIMITS.pageSize ? [FIND_ONE] : namesOf(items)}
        onChange={(name) => (name === FIND_ONE.value ? setPicking(true) : onChange(name))}
      />
      {isPicking && (
        <Picker
          title={field.label}
          items={items}
          empty={null}
          onPick={onChange}
          onClose={() => setPicking(false)}
        />
      )}
    </>
  );
}
