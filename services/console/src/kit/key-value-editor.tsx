import { Plus, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button, IconButton } from './button';
import { TextField } from './fields';

/** A list, unlike an object, can hold the empty and repeated names that editing passes through. */
export type Pair = [name: string, value: string];

interface KeyValueProps {
  label: string;
  /** One row, as in "Add header". */
  noun: string;
  pairs: readonly Pair[];
  onChange: (pairs: Pair[]) => void;
  hint?: ReactNode;
  namePlaceholder?: string;
  valuePlaceholder?: string;
  errorOf?: (name: string) => string | undefined;
  /** In place of the value's plain text field. */
  valueField?: (field: PairValueProps, name: string) => ReactNode;
}

interface PairValueProps {
  label: string;
  hideLabel: true;
  placeholder: string;
  value: string;
  error?: string;
  onChange: (value: string) => void;
}

export function KeyValueEditor({
  label,
  noun,
  pairs,
  onChange,
  hint,
  namePlaceholder = 'Name',
  valuePlaceholder = 'Value',
  errorOf,
  valueField = (field) => <TextField mono {...field} />,
}: KeyValueProps): ReactNode {
  const [added, setAdded] = useState<number>();

  function faultOfName([name, value]: Pair, index: number): string | undefined {
    if (!name) return value ? 'Enter a name.' : undefined;
    return pairs.findIndex(([other]) => other === name) < index ? 'This name is used above.' : undefined;
  }

  return (
    <div className="field" role="group" aria-label={label}>
      <div className="field-label">{label}</div>
      {pairs.map(([name, value], index) => (
        <div key={index} className="pair">
          <TextField
            label={`Name of ${noun} ${index + 1}`}
            hideLabel
            mono
            autoFocus={index === added}
            placeholder={namePlaceholder}
            value={name}
            error={faultOfName([name, value], index)}
            onChange={(typed) => onChange(pairs.with(index, [typed, value]))}
          />
          {valueField(
            {
              label: `Value of ${noun} ${index + 1}`,
              hideLabel: true,
              placeholder: valuePlaceholder,
              value,
              error: errorOf?.(name),
              onChange: (typed) => onChange(pairs.with(index, [name, typed])),
            },
            name,
          )}
          <IconButton
            label={`Remove ${noun} ${index + 1}`}
            icon={X}
            onClick={() => onChange(pairs.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div>
        <Button
          size="small"
          icon={Plus}
          onClick={() => {
            setAdded(pairs.length);
            onChange([...pairs, ['', '']]);
          }}
        >
          Add {noun}
        </Button>
      </div>
      {hint && <p className="field-hint">{hint}</p>}
    </div>
  );
}
