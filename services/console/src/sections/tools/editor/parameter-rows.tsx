import { Plus, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { isJsonObject, type Json, type JsonObject, mergeObjects, objectOf, withoutKeys } from '#json';
import { NameField } from '../../../definitions/name-field';
import { PARAMETER_TYPES, typeChoiceOf, withType } from '../../../definitions/parameters';
import { Button, IconButton, SelectField, Switch, TextField } from '../../../kit';
import { propertiesOf, requiredOf } from '../forms/schema-fields';
import styles from '../tools.module.css';
import {
  renamedInSchema,
  withoutParameter,
  withRenamedParameter,
  withRetypedParameter,
} from './parameter-references';
import { jsonText, type ToolForm } from './tool-form';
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
  const rows = propertiesOf(schema);
  const required = requiredOf(schema);
  const names = rows.map(([name]) => name);

  /** `follow` carries the edit to the rest of the tool. */
  function write(next: JsonObject, follow = (form: ToolForm) => form): void {
    editor.draft.set((form) => follow({ ...form, parameters: jsonText(next) }));
  }

  function withRows(nextRows: typeof rows, nextRequired = required): JsonObject {
    const next = mergeObjects(schema, { properties: objectOf(nextRows), required: nextRequired });
    return nextRequired.length > 0 ? next : withoutKeys(next, ['required']);
  }

  function add(): void {
    let number = rows.length + 1;
    while (names.includes(`parameter_${number}`)) number++;
    setAdded(rows.length);
    write(
      withRows([...rows, [`parameter_${number}`, { type: 'string' }]], [...required, `parameter_${number}`]),
    );
  }

  function rowOf([name, part]: [string, JsonObject], index: number): ReactNode {
    const of = `parameter ${index + 1}`;
    const others = required.filter((each) => each !== name);
    const change = (next: JsonObject): void => write(withRows(rows.with(index, [name, next])));
    const retype = (next: JsonObject): void =>
      write(withRows(rows.with(index, [name, next])), (form) => withRetypedParameter(form, name, next));
    return (
      <div key={index} className={styles.parameter}>
        <NameField
          label={`Name of ${of}`}
          hideLabel
          value={name}
          taken={names}
          autoFocus={index === added}
          onFocus={({ target }) => /^parameter_\d+$/.test(name) && target.select()}
          onRename={(next) =>
            write(renamedInSchema(schema, name, next) as JsonObject, (form) =>
              withRenamedParameter(form, name, next),
            )
          }
        />
        <SelectField
          label={`Type of ${of}`}
          hideLabel
          options={PARAMETER_TYPES}
          placeholder="other"
          value={typeChoiceOf(part)}
          onChange={(type) => retype(withType(part, type))}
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
            onChange={(isRequired) => write(withRows(rows, isRequired ? [...others, name] : others))}
          />
          <span className={styles.onPhone} aria-hidden>
            Required
          </span>
        </div>
        <IconButton
          label={`Remove ${of}`}
          icon={X}
          onClick={() =>
            write(withRows(rows.toSpliced(index, 1), others), (form) => withoutParameter(form, name))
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
