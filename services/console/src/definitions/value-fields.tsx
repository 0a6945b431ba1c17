import { Link2, Plus, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Json, type JsonObject, ownValue, stringifyJson } from '#json';
import { Button, IconButton } from '../kit';
import styles from './definitions.module.css';
import { namesOf } from './library';
import { NameDialog } from './name-dialog';
import { type Parameter, withKey } from './parameters';
import { Picker } from './picker';
import { TemplateEditor } from './template-editor';
import { textOfValue, valueOfText } from './value-text';

interface ValueFieldProps {
  label: string;
  type?: string;
  hint?: string;
  error?: string;
  placeholder?: string;
  /** What the value may be mapped from. */
  paths?: readonly string[];
  value: Json | undefined;
  onChange: (value: Json | undefined) => void;
  onRemove?: () => void;
}

export function ValueField({ type, value, onChange, onRemove, ...editor }: ValueFieldProps): ReactNode {
  const { label, paths } = editor;
  const [typed, setTyped] = useState('');
  const [isMapping, setMapping] = useState(false);
  // What was typed stays as it was spelled for as long as it means the value.
  const spelling = (given: Json = ''): string => stringifyJson(given);
  const isTyped = spelling(valueOfText(typed, type)) === spelling(value);

  function enter(text: string): void {
    setTyped(text);
    onChange(valueOfText(text, type));
  }

  return (
    <div className={styles.value}>
      <TemplateEditor
        {...editor}
        minHeight={32}
        maxHeight={200}
        value={isTyped ? typed : textOfValue(value, type)}
        onChange={enter}
      />
      <div className={styles.valueActions}>
        {paths && (
          <Button
            size="small"
            variant="ghost"
            icon={Link2}
            aria-label={`Map ${label}`}
            onClick={() => setMapping(true)}
          >
            Map
          </Button>
        )}
        {onRemove && <IconButton label={`Remove ${label}`} icon={X} size="small" onClick={onRemove} />}
      </div>
      {isMapping && (
        <Picker
          title={`Map “${label}” from`}
          items={(paths ?? []).map((name) => ({ name }))}
          empty={null}
          onPick={(path) => onChange(`{${path}}`)}
          onClose={() => setMapping(false)}
        />
      )}
    </div>
  );
}

interface ValueFieldsProps {
  parameters?: readonly Parameter[];
  /** Lets the user add names, as in "Add variable". */
  noun?: string;
  /** Of an empty parameter. Default: whether it is required, and its type. */
  placeholder?: string;
  paths?: readonly string[];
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
  value,
  onChange,
  errorOf,
}: ValueFieldsProps): ReactNode {
  const [isAdding, setAdding] = useState(false);
  const declared = namesOf(parameters);
  const others = Object.keys(value ?? {}).filter((name) => !declared.includes(name));
  const set = (name: string, next: Json | undefined): void => onChange(withKey(value, name, next));
  const bound = (name: string): Omit<ValueFieldProps, 'onChange'> => ({
    label: name,
    paths,
    value: ownValue(value, name),
    error: errorOf?.(name),
  });
  return (
    <>
      {parameters.map(({ name, type, description, required }) => (
        <ValueField
          key={name}
          {...bound(name)}
          type={type}
          hint={description}
          placeholder={placeholder ?? [required ? 'Required' : 'Optional', type].join(' ')}
          onChange={(next) => set(name, next)}
        />
      ))}
      {others.map((name) => (
        <ValueField
          key={name}
          {...bound(name)}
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
          taken={[...declared, ...others]}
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
