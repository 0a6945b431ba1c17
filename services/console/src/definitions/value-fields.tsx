import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Json, type JsonObject, ownValue, textOf } from '#json';
import { Button } from '../kit';
import { choicesOf, typesOf } from './declared-types';
import { namesOf } from './library';
import { NameDialog } from './name-dialog';
import { type NameRule, PLACEHOLDER_KEY } from './names';
import { type Parameter, withKey } from './parameters';
import { ValueField, type ValueFieldProps } from './value-field';

export { ValueField };

interface ValueFieldsProps {
  parameters?: readonly Parameter[];
  /** Lets the user add names, as in "Add variable". */
  noun?: string;
  /** Of an empty parameter. Default: whether it is required, and its type. */
  placeholder?: string;
  paths?: readonly string[];
  placeholders?: boolean;
  /** For an added name. Default, for a variable: what a placeholder can name. */
  nameRule?: NameRule;
  /** Shown at a key that is not among `parameters`, where there should be none. */
  undeclaredFault?: string;
  value: JsonObject | undefined;
  onChange: (value: JsonObject) => void;
  errorOf?: (name: string) => string | undefined;
}

/** A field for each parameter, and for each other key that the object has. */
export function ValueFields({
  parameters = [],
  noun,
  placeholder,
  paths,
  placeholders,
  nameRule = noun === 'variable' ? PLACEHOLDER_KEY : undefined,
  undeclaredFault,
  value,
  onChange,
  errorOf,
}: ValueFieldsProps): ReactNode {
  const [isAdding, setAdding] = useState(false);
  const names = namesOf(parameters);
  const others = Object.keys(value ?? {}).filter((name) => !names.includes(name));
  const set = (name: string, next: Json | undefined): void => onChange(withKey(value, name, next));
  const bound = (name: string): Omit<ValueFieldProps, 'onChange'> => ({
    label: name,
    paths,
    placeholders,
    value: ownValue(value, name),
    error: errorOf?.(name),
  });
  return (
    <>
      {parameters.map(({ name, schema, declared = schema, description, required }) => (
        <ValueField
          key={name}
          {...bound(name)}
          schema={declared}
          hint={description}
          placeholder={placeholder ?? [required ? 'Required' : 'Optional', summaryOf(declared)].join(' ')}
          onChange={(next) => set(name, next)}
        />
      ))}
      {others.map((name) => (
        <ValueField
          key={name}
          {...bound(name)}
          error={errorOf?.(name) ?? undeclaredFault}
          onChange={(next = '') => set(name, next)}
          onRemove={() => set(name, undefined)}
        />
      ))}
      {noun && (
        <div>
          <Button size="small" icon={Plus} onClick={() => setAdding(true)}>
            Add {noun}
          </Button>
        </div>
      )}
      {isAdding && (
        <NameDialog
          title={`Add ${noun}`}
          action="Add"
          rule={nameRule}
          taken={[...names, ...others]}
          onClose={() => setAdding(false)}
          onName={(name) => {
            set(name, '');
            setAdding(false);
          }}
        />
      )}
    </>
  );
}

function summaryOf(schema: JsonObject): string {
  return (choicesOf(schema)?.map(textOf) ?? typesOf(schema)).join(' or ');
}
