import type { ReactNode } from 'react';
import type { WorkflowNode } from '#contracts';
import { type Json, jsonEquals, type JsonObject, stringifyJson, textOf } from '#json';
import { solePlaceholder } from '#placeholders';
import { choicesOf, typesOf } from '../../definitions/declared-types';
import { JsonSetting } from '../../definitions/json-setting';
import { convertValue } from '../../definitions/typed-text';
import { ValueField } from '../../definitions/value-field';
import { SelectField, Switch } from '../../kit';
import { comparedIn } from './faults';
import { schemaOfPath, sourcesOf } from './sources';
import type { WorkflowProps } from './workflow-props';

/** The usual conditions, each as a schema for the value that it compares with. */
const TESTS: { value: string; label: string; compares?: true; schema: (other: Json) => JsonObject }[] = [
  { value: 'equal', label: 'Equals', compares: true, schema: (other) => ({ const: other }) },
  {
    value: 'unequal',
    label: 'Does not equal',
    compares: true,
    schema: (other) => ({ not: { const: other } }),
  },
  { value: 'set', label: 'Is set', schema: () => ({ not: { type: 'null' } }) },
  { value: 'any', label: 'Is anything, to join branches', schema: () => ({}) },
];

interface ConditionProps extends WorkflowProps {
  node: WorkflowNode;
  onChange: (when: WorkflowNode['when']) => void;
}

export function ConditionFields({ node, onChange, ...props }: ConditionProps): ReactNode {
  const { when } = node;
  const toggle = (
    <Switch
      label="Run only on a condition"
      hint={
        when &&
        node.for_each !== undefined &&
        'One that reads the item or its index is checked for each item.'
      }
      checked={Boolean(when)}
      onChange={(isOn) => onChange(isOn ? { value: '', matches: { const: '' } } : undefined)}
    />
  );
  if (!when) return toggle;
  const compared = comparedIn(when);
  const other = compared === undefined ? '' : compared;
  const test = TESTS.find(({ schema }) => jsonEquals(schema(other), when.matches));
  const match = (matches: JsonObject = {}): void => onChange({ ...when, matches });

  function schemaOf(value: Json): JsonObject | undefined {
    if (typeof value !== 'string') return undefined;
    const path = solePlaceholder(value);
    return path ? schemaOfPath(path, node, props) : { type: 'string' };
  }

  /** What it is compared with takes the type of the value that is checked. */
  function check(value: Json = ''): void {
    const schema = schemaOf(value);
    const isMapped = typeof value === 'string' && solePlaceholder(value);
    if (!test?.compares || !isMapped) return onChange({ ...when!, value });
    const { value: converted = other, fault } = convertValue(other, { schema });
    onChange({ value, matches: test.schema(fault ? (valuesOf(schema)?.[0] ?? other) : converted) });
  }

  return (
    <>
      {toggle}
      <ValueField
        label="Value to check"
        schema={typeof when.value === 'string' ? { type: 'string' } : undefined}
        paths={sourcesOf(node.id, props)}
        value={when.value}
        onChange={check}
      />
      <SelectField
        label="Condition"
        placeholder="Matches the schema below"
        options={TESTS}
        value={test?.value ?? ''}
        onChange={(chosen) => match(TESTS.find(({ value }) => value === chosen)!.schema(other))}
      />
      {test?.compares && (
        <ComparedField
          schema={schemaOf(when.value)}
          value={other}
          onChange={(next) => match(test.schema(next))}
        />
      )}
      <JsonSetting label="As a JSON Schema" value={when.matches} onChange={match} />
    </>
  );
}

/** All that a value can be, where that is a short list. */
function valuesOf(schema: JsonObject | undefined): Json[] | undefined {
  return choicesOf(schema) ?? (jsonEquals(typesOf(schema), ['boolean']) ? [true, false] : undefined);
}

interface ComparedProps {
  schema: JsonObject | undefined;
  value: Json;
  onChange: (value: Json) => void;
}

function ComparedField({ schema, value, onChange }: ComparedProps): ReactNode {
  const values = valuesOf(schema);
  if (!values)
    return (
      <ValueField
        label="Compared with"
        schema={schema}
        value={value}
        onChange={(next = '') => onChange(next)}
      />
    );
  return (
    <SelectField
      label="Compared with"
      options={values.map((one) => ({ value: stringifyJson(one), label: textOf(one) }))}
      value={stringifyJson(value)}
      onChange={(chosen) => onChange(values.find((one) => stringifyJson(one) === chosen)!)}
    />
  );
}
