import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { JsonObject } from '#json';
import { Button, IconButton, JsonView, SelectField, Switch, TextField } from '../kit';
import styles from './definitions.module.css';
import { EditJsonButton } from './json-setting';
import { namesOf } from './library';
import { NameField } from './name-field';
import { freeName, PLACEHOLDER_KEY } from './names';
import {
  type Parameter,
  PARAMETER_TYPES,
  parametersOf,
  typeChoiceOf,
  withKey,
  withParameter,
  withType,
} from './parameters';
import { ValueField } from './value-field';

/** A parameter that was renamed or, without `to`, removed. */
export interface ParameterMove {
  from: string;
  to?: string;
}

interface ParameterListProps {
  hint: string;
  value: JsonObject | undefined;
  /** With `move`, so that whatever names the parameter can follow in the same edit. */
  onChange: (schema: JsonObject | undefined, move?: ParameterMove) => void;
}

export function ParameterList({ hint, value, onChange }: ParameterListProps): ReactNode {
  const parameters = parametersOf(value);
  const names = namesOf(parameters);
  // Shorthand, which becomes a schema when it is saved.
  const isOpaque = Object.keys(value ?? {}).length > 0 && value?.type !== 'object' && parameters.length === 0;
  const change = (old: Parameter, fields: Partial<Parameter>): void =>
    onChange(withParameter(value, old.name, { ...old, ...fields }));

  function add(): void {
    const name = freeName('value', names);
    onChange(withParameter(value, name, { name, schema: { type: 'string' }, required: true }));
  }

  return (
    <div className="stack tight">
      <h3>Parameters</h3>
      <p className="field-hint">{hint}</p>
      {isOpaque && <JsonView label="Parameters" value={value} />}
      {parameters.map((one, index) => (
        <div
          key={index}
          className={`stack tight ${styles.box}`}
          role="group"
          aria-label={`Parameter ${index + 1}`}
        >
          <div className={styles.line}>
            <NameField
              label="Name"
              hideLabel
              value={one.name}
              taken={names}
              rule={PLACEHOLDER_KEY}
              onRename={(to) =>
                onChange(withParameter(value, one.name, { ...one, name: to }), { from: one.name, to })
              }
            />
            <SelectField
              label="Type"
              hideLabel
              placeholder="Other"
              options={PARAMETER_TYPES}
              value={typeChoiceOf(one.schema)}
              onChange={(type) => change(one, { schema: withType(one.schema, type) })}
            />
            <IconButton
              label={`Remove ${one.name}`}
              icon={X}
              onClick={() => onChange(withParameter(value, one.name, undefined), { from: one.name })}
            />
          </div>
          <TextField
            label="Description"
            hideLabel
            placeholder="Description"
            value={one.description ?? ''}
            onChange={(text) =>
              change(one, { schema: withKey(one.schema, 'description', text || undefined) })
            }
          />
          {one.schema.default !== undefined && (
            <ValueField
              label={`Default of ${one.name}`}
              schema={one.declared}
              value={one.schema.default}
              onChange={(next = '') => change(one, { schema: withKey(one.schema, 'default', next) })}
              onRemove={() => change(one, { schema: withKey(one.schema, 'default', undefined) })}
            />
          )}
          <Switch
            label="Required"
            checked={one.required}
            onChange={(required) => change(one, { required })}
          />
        </div>
      ))}
      <div className="row">
        <Button size="small" icon={Plus} disabled={isOpaque} onClick={add}>
          Add parameter
        </Button>
        <EditJsonButton
          label="Parameters"
          hint="A JSON Schema of an object."
          value={value}
          onChange={onChange}
        />
      </div>
    </div>
  );
}
