import type { ReactNode } from 'react';
import { type Json, type JsonObject, mergeObjects, objectOf, ownValue, textOf, withoutKeys } from '#json';
import { fieldError } from '../../api';
import { namesOf } from '../../definitions/library';
import { type Parameter, parametersOf, withKey } from '../../definitions/parameters';
import { ValueFields } from '../../definitions/value-fields';
import { FileField } from '../../files/file-field';
import type { Given } from './trials';
import { namesRead } from './workflow-edits';
import type { WorkflowProps } from './workflow-props';

/** The fields to fill in, for each part of a request. */
export type Asked = Partial<Record<keyof Given, Parameter[]>>;

const TITLES = { input: 'Input', nodes: 'Outputs to assume', variables: 'Variables' };
const PARTS = Object.keys(TITLES) as (keyof Given)[];

export function untyped(names: string[]): Parameter[] {
  return names.filter(Boolean).map((name) => ({ name, schema: {}, required: false }));
}

/** The workflow's parameters, and whatever else the templates read. */
export function askedFor(templates: Json, { editing }: WorkflowProps): Asked {
  const declared = parametersOf(editing.draft.value.parameters);
  const undeclared = namesRead(templates, 'input').filter((name) => !namesOf(declared).includes(name));
  return { input: [...declared, ...untyped(undeclared)], variables: untyped(namesRead(templates, 'vars')) };
}

/** Leaves out what was typed for a field that has since gone. */
export function onlyAsked(given: Given, asked: Asked): Given {
  const kept = (part: keyof Given, fields: Parameter[]): JsonObject =>
    objectOf(
      fields.flatMap(({ name }) => {
        const value = ownValue(given[part], name);
        return value === undefined ? [] : [[name, value] as const];
      }),
    );
  return Object.fromEntries(PARTS.flatMap((part) => (asked[part] ? [[part, kept(part, asked[part])]] : [])));
}

interface GivenFieldsProps {
  asked: Asked;
  given: Given;
  error: unknown;
  onChange: (more: Given) => void;
}

export function GivenFields({ asked, given, error, onChange }: GivenFieldsProps): ReactNode {
  const shown = onlyAsked(given, asked);
  return PARTS.filter((part) => asked[part]?.length).map((part) => {
    const files = asked[part]!.filter(({ schema }) => schema.format === 'binary');
    const chosen = onlyAsked(given, { [part]: files })[part];
    const errorOf = (name: string): string | undefined => fieldError(error, `${part}.${name}`);
    return (
      <div key={part} className="stack" role="group" aria-label={TITLES[part]}>
        <h3>{TITLES[part]}</h3>
        <ValueFields
          parameters={asked[part]!.filter((parameter) => !files.includes(parameter))}
          value={withoutKeys(shown[part] ?? {}, namesOf(files))}
          errorOf={errorOf}
          onChange={(values) => onChange({ [part]: mergeObjects(values, chosen) })}
        />
        {files.map(({ name, description, required }) => {
          const id = ownValue(chosen, name);
          return (
            <FileField
              key={name}
              label={name}
              optional={!required}
              hint={description}
              error={errorOf(name)}
              ids={id === undefined ? [] : [textOf(id)]}
              onChange={([next]) => onChange({ [part]: withKey(shown[part], name, next) })}
            />
          );
        })}
      </div>
    );
  });
}
