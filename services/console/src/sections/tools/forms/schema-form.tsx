import type { ReactNode } from 'react';
import { parseStoredJson, stringifyJson, textOf } from '#json';
import { fieldError } from '../../../api';
import { FileField } from '../../../files/file-field';
import { SelectField, TextArea, TextField } from '../../../kit';
import styles from '../tools.module.css';
import { type Entries, type SchemaField, typesBesidesNull } from './schema-fields';

interface SchemaFormProps {
  fields: SchemaField[];
  entries: Entries;
  onChange: (entries: Entries) => void;
  error: unknown;
}

export function SchemaForm({ fields, ...form }: SchemaFormProps): ReactNode {
  return fields.map((field) => <Control key={field.path} field={field} {...form} />);
}

function Control({ field, ...form }: Omit<SchemaFormProps, 'fields'> & { field: SchemaField }): ReactNode {
  const { entries, onChange, error } = form;
  const { name, path, schema, kind } = field;
  if (kind === 'group') {
    return (
      <div className="field" role="group" aria-label={name}>
        <div className="field-label">{name}</div>
        <div className={`stack ${styles.nested}`}>
          <SchemaForm fields={field.fields} {...form} />
        </div>
      </div>
    );
  }
  const control = {
    label: name,
    optional: !field.isRequired,
    hint: typeof schema.description === 'string' ? schema.description : undefined,
    error: fieldError(error, path),
    value: entries[path] ?? '',
    onChange: (text: string) => onChange({ ...entries, [path]: text }),
  };
  if (kind === 'choice') {
    const options = field.choices.map((choice) => ({ value: stringifyJson(choice), label: textOf(choice) }));
    return <SelectField {...control} options={[{ value: '', label: 'Not set' }, ...options]} />;
  }
  const { value, onChange: enter, ...labelled } = control;
  if (kind === 'file')
    return <FileField {...labelled} ids={value ? [value] : []} onChange={([id = '']) => enter(id)} />;
  if (kind === 'files') {
    const ids = parseStoredJson<string[]>(value || '[]');
    return (
      <FileField
        {...labelled}
        multiple
        ids={ids}
        onChange={(next) => enter(next.length > 0 ? stringifyJson(next) : '')}
      />
    );
  }
  const [type = 'any value'] = typesBesidesNull(schema);
  if (kind === 'json')
    return <TextArea {...control} mono rows={2} placeholder={`${textOf(type)}, as JSON`} />;
  if (kind === 'number') return <TextField {...control} inputMode="decimal" placeholder={textOf(type)} />;
  return <TextField {...control} placeholder={textOf(schema.format ?? '')} />;
}
