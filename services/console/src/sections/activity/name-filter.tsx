import { type ReactNode, useState } from 'react';
import { LIMITS, ModelName, Name, type PageOf } from '#contracts';
import { useAll, useGet } from '../../api';
import { namesOf } from '../../definitions/library';
import { FIND_ONE } from '../../definitions/name-select';
import { type Described, Picker } from '../../definitions/picker';
import { Loaded, SelectField } from '../../kit';

interface NameFilterProps {
  label: 'Tool' | 'Agent' | 'Model' | 'Workflow';
  value: string;
  onChange: (name: string) => void;
  /** Names in the rows, which may have no definition any more. */
  seen?: (string | null | undefined)[];
}

export function NameFilter({ label, value, onChange, seen = [] }: NameFilterProps): ReactNode {
  const plural = `${label.toLowerCase()}s`;
  const page = useGet<PageOf<Described>>(`/v1/${plural}`, { query: { limit: LIMITS.pageSize } }).data;
  const [isPicking, setPicking] = useState(false);
  // Kept, so that a name stays on offer when another filter hides its rows.
  const [met, setMet] = useState<string[]>([]);
  const fresh = new Set(seen.map((name) => name ?? '').filter((name) => !met.includes(name)));
  if (fresh.size > 0) setMet([...met, ...fresh]);
  const names = new Set([...(page?.next_cursor === null ? namesOf(page.data) : []), ...met]);
  const validName = new RegExp((label === 'Model' ? ModelName : Name).pattern!);
  const options = [
    { value: '', label: `All ${plural}` },
    ...(page?.next_cursor ? [FIND_ONE] : []),
    ...[...names].filter((name) => validName.test(name)).sort(),
  ];
  return (
    <>
      <SelectField
        label={label}
        hideLabel
        value={value}
        options={options}
        onChange={(name) => (name === FIND_ONE.value ? setPicking(true) : onChange(name))}
      />
      {isPicking && <NamePicker plural={plural} onPick={onChange} onClose={() => setPicking(false)} />}
    </>
  );
}

/** For more than a page of names, which are read only once it is opened. */
function NamePicker({
  plural,
  ...picker
}: {
  plural: string;
  onPick: (name: string) => void;
  onClose: () => void;
}): ReactNode {
  const all = useAll<Described>(`/v1/${plural}`, { live: false });
  return (
    <Picker
      title={`Find among the ${plural}`}
      items={all.data ?? []}
      empty={<Loaded query={all}>{() => null}</Loaded>}
      {...picker}
    />
  );
}
