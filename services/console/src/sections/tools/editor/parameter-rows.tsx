import { Plus, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { isJsonObject, type Json, type JsonObject, mergeObjects, objectOf, withoutKeys } from '#json';
import { PARAMETER_TYPES, typeChoiceOf, withType } from '../../../definitions/parameters';
import { Button, IconButton, SelectField, Switch, TextField } from '../../../kit';
import { propertiesOf, requiredOf } from '../forms/schema-fields';
import styles from '../tools.module.css';
import { bodyOfFile } from './body-fields';
import { jsonText } from './tool-form';
import type { Editor } from './use-editor';

/** Whether rows can show every parameter that the schema declares. */
export function fitsRows(schema: Json | undefined): schema is JsonObject {
  if (!isJsonObject(schema) || ['$ref', 'allOf', 'anyOf', 'oneOf'].some((key) => key in schema)) return false;
  const { properties = schema.type === 'object' ? {} : null } = schema;
  return isJsonObject(properties) && Object.values(properties).every(isJsonObject);
}

/** Edits the schema in place, so that keywords with no column stay. */
export function ParameterRows({ editor, schema }: { editor: Editor; schema: JsonObject }): ReactNode {
  const [added, setAdded] = useState<number>();
  const { inputs, endpoint } = editor.form;
  const rows = propertiesOf(schema);
  const required = requiredOf(schema);
  const names = rows.map(([name]) => name);

  function write(
    nextRows: typeof rows,
    nextRequired = required,
    nextInputs = inputs,
    nextEndpoint = endpoint,
  ): void {
    const next = mergeObjects(schema, { properties: objectOf(nextRows), required: nextRequired });
    const parameters = jsonText(nextRequired.length > 0 ? next : withoutKeys(next, ['required']));
    editor.patch({ parameters, inputs: nextInputs, endpoint: nextEndpoint });
  }

  function add(): void {
    let number = rows.length + 1;
    while (names.includes(`parameter_${number}`)) number++;
    setAdded(rows.length);
    write([...rows, [`parameter_${number}`, { type: 'string' }]], [...required, `parameter_${number}`]);
  }

  function rowOf([name, part]: [string, JsonObject], index: number): ReactNode {
    const of = `parameter ${index + 1}`;
    const others = required.filter((each) => each !== name);
    const change = (next: JsonObject): void => write(rows.with(index, [name, next]));
    return (
      <div key={index} className={styles.parameter}>
        <NameField
          label={`Name of ${of}`}
          name={name}
          taken={names}
          isNew={index === added}
          onRename={(next) =>
            write(
              rows.with(index, [next, part]),
              required.map((each) => (each === name ? next : each)),
              inputs.map((input) => (input.name === name ? { ...input, name: next } : input)),
              endpoint.body === bodyOfFile(name)
                ? mergeObjects(endpoint, { body: bodyOfFile(next) })
                : endpoint,
            )
          }
        />
        <SelectField
          label={`Type of ${of}`}
          hideLabel
          options={PARAMETER_TYPES}
          placeholder="other"
          value={typeChoiceOf(part)}
          onChange={(type) => change(withType(part, type))}
        />
        <TextField
          label={`Description of ${of}`}
          hideLabel
          placeholder="What the model should put here"
          value={typeof part.description === 'string' ? part.description : ''}
          onChange={(description) =>
            change(description ? mergeObjects(part, { description }) : withoutKeys(part, ['description']))
          }
        />
        <div className={styles.cell}>
          <Switch
            label={`Require ${of}`}
            hideLabel
            checked={required.includes(name)}
            onChange={(isRequired) => write(rows, isRequired ? [...others, name] : others)}
          />
        </div>
        <IconButton
          label={`Remove ${of}`}
          icon={X}
          onClick={() =>
            write(
              rows.toSpliced(index, 1),
              others,
              inputs.filter((input) => input.name !== name),
            )
          }
        />
      </div>
    );
  }

  const error = editor.errorAt('parameters');
  return (
    <div className="stack tight">
      {rows.length === 0 ? (
        <p className="muted">None yet. Add one for each value that the model should fill in.</p>
      ) : (
        <div className={`${styles.parameter} muted small`} aria-hidden>
          <span>Name</span>
          <span>Type</span>
          <span>Description</span>
          <span>Required</span>
        </div>
      )}
      {rows.map(rowOf)}
      {error && (
        <p className="field-error" role="alert">
          {error}
        </p>
      )}
      <div>
        <Button size="small" icon={Plus} onClick={add}>
          Add parameter
        </Button>
      </div>
    </div>
  );
}

interface NameFieldProps {
  label: string;
  name: string;
  taken: string[];
  isNew: boolean;
  onRename: (name: string) => void;
}

/** Typing passes through empty and repeated names, which a schema cannot hold. */
function NameField({ label, name, taken, isNew, onRename }: NameFieldProps): ReactNode {
  const [refused, setRefused] = useState<string>();
  return (
    <TextField
      label={label}
      hideLabel
      mono
      autoFocus={isNew}
      value={refused ?? name}
      error={refused ? 'This name is taken.' : undefined}
      onFocus={({ target }) => /^parameter_\d+$/.test(name) && target.select()}
      onBlur={() => setRefused(undefined)}
      onChange={(typed) => {
        const isFree = typed !== '' && (typed === name || !taken.includes(typed));
        setRefused(isFree ? undefined : typed);
        if (isFree) onRename(typed);
      }}
    />
  );
}
