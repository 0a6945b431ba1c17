import { Link2, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Json, jsonEquals, type JsonObject, textOf } from '#json';
import { Button, IconButton } from '../kit';
import { choicesOf, isOfType, typesOf, VALUE_TYPES, type ValueType } from './declared-types';
import styles from './definitions.module.css';
import { Picker } from './picker';
import { TemplateEditor } from './template-editor';
import { convertValue, faultOfValue, readText, textOfValue } from './typed-text';

const TYPE_LABELS: Record<ValueType, string> = {
  string: 'Text',
  number: 'Number',
  integer: 'Whole number',
  boolean: 'True or false',
  array: 'List',
  object: 'Object',
  null: 'Null',
};
const ANY_TYPE = VALUE_TYPES.filter((type) => type !== 'integer');

export interface ValueFieldProps {
  label: string;
  /** Where it names no type, or text among others, the person chooses the type, which starts as text. */
  schema?: JsonObject;
  hint?: string;
  error?: string;
  placeholder?: string;
  /** What the value may be mapped from. */
  paths?: readonly string[];
  /** Whether a placeholder may stand for the value. Default: whether there are `paths`. */
  placeholders?: boolean;
  value: Json | undefined;
  /** Text that does not fit is given as text, and the field shows the fault. */
  onChange: (value: Json | undefined) => void;
  onRemove?: () => void;
}

/** Enter submits the form around it, except in a list or an object. Shift+Enter starts a new line. */
export function ValueField(props: ValueFieldProps): ReactNode {
  const { schema, label, paths, placeholders = paths !== undefined, value, onChange, onRemove } = props;
  const [typed, setTyped] = useState('');
  const [chosen, setChosen] = useState<ValueType>();
  const [isMapping, setMapping] = useState(false);

  const offered = typesToChooseFrom(schema);
  const under = (type?: ValueType) => ({ schema: type ? { type } : schema, placeholders });
  const kept = offered.find((type) => type === chosen);
  // What was typed stays as it was spelled for as long as it means the value.
  const isTyped = jsonEquals(
    readText(typed, under(kept ?? offered[0])).value ?? '',
    value === undefined ? '' : value,
  );
  const type = isTyped
    ? (kept ?? offered[0])
    : offered.find((one) => isOfType(value === undefined ? '' : value, one));
  const declared = under(type);
  const fault = value === '' ? undefined : faultOfValue(value, declared);
  const converted = fault ? convertValue(value, declared) : undefined;

  function enter(text: string, as = type): void {
    setTyped(text);
    setChosen(as);
    onChange(readText(text, under(as)).value);
  }

  const text = isTyped ? typed : textOfValue(value);
  return (
    <div className={styles.value}>
      <TemplateEditor
        label={label}
        hint={props.hint}
        placeholder={props.placeholder}
        paths={paths}
        error={fault ? `This ${fault}.` : props.error}
        submitsOnEnter={!typesOf(declared.schema).some((one) => one === 'array' || one === 'object')}
        minHeight={32}
        maxHeight={200}
        value={text}
        onChange={(next) => enter(next)}
      />
      <div className={styles.valueActions}>
        {converted && !converted.fault && (
          <Button
            size="small"
            variant="ghost"
            aria-label={`Convert ${label}`}
            onClick={() => enter(textOf(value))}
          >
            Convert
          </Button>
        )}
        {offered.length > 0 && (
          <select
            className={styles.valueType}
            aria-label={`Type of ${label}`}
            value={type ?? offered[0]}
            onChange={({ target }) =>
              enter(target.value === 'null' ? 'null' : text, target.value as ValueType)
            }
          >
            {offered.map((one) => (
              <option key={one} value={one}>
                {TYPE_LABELS[one]}
              </option>
            ))}
          </select>
        )}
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

/** None where the text alone tells the type. */
function typesToChooseFrom(schema: JsonObject | undefined): ValueType[] {
  const types = typesOf(schema);
  if (types.length === 0) return ANY_TYPE;
  return types.length > 1 && types.includes('string') && !choicesOf(schema) ? types : [];
}
