import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Expectation } from '#contracts';
import { unlessEmpty } from '../../../definitions/emptiness';
import { NameSelect } from '../../../definitions/name-select';
import { Button, IconButton, Menu, SelectField, TextArea } from '../../../kit';
import styles from '../suites.module.css';
import { CallFields } from './call-fields';
import { faultOfTool, type PartProps } from './case-props';
import { ItemList } from './item-list';

/** Only the checks that are made are shown. */
export function ExpectationFields({
  value = {},
  onChange,
  field,
  scope,
}: PartProps<Expectation | undefined>): ReactNode {
  const { library, states, errorOf } = scope;
  const { calls, never = [], state, judge } = value;
  const texts = [value.output_contains ?? []].flat();
  const patch = (fields: Expectation): void => onChange(unlessEmpty({ ...value, ...fields }));
  const setTexts = (next: string[]): void => patch({ output_contains: next.length > 1 ? next : next[0] });
  const checks = [
    { label: 'Makes a call', onSelect: () => patch({ calls: [...(calls ?? []), { tool: '' }] }) },
    { label: 'Makes no call', disabled: calls !== undefined, onSelect: () => patch({ calls: [] }) },
    { label: 'Never calls a tool', onSelect: () => patch({ never: [...never, ''] }) },
    { label: 'The reply contains a text', onSelect: () => setTexts([...texts, '']) },
    {
      label: 'Ends in a state',
      disabled: state !== undefined || states.length === 0,
      onSelect: () => patch({ state: states[0] }),
    },
    {
      label: 'A model judges it',
      disabled: judge !== undefined,
      onSelect: () => patch({ judge: { model: library.models[0]?.name ?? '', criteria: '' } }),
    },
  ];
  return (
    <>
      {calls && calls.length > 0 && (
        <ItemList
          noun="expected call"
          items={calls}
          hasFault={(index) => errorOf(`${field}.calls[${index}]`) !== undefined}
          onChange={(next) => patch({ calls: unlessEmpty(next) })}
        >
          {(call, change, index) => (
            <CallFields value={call} onChange={change} field={`${field}.calls[${index}]`} scope={scope} />
          )}
        </ItemList>
      )}
      {calls?.length === 0 && (
        <Removable label="the check for no calls" onRemove={() => patch({ calls: undefined })}>
          <p className="field-label">Makes no call</p>
        </Removable>
      )}
      {never.map((tool, index) => (
        <Removable
          key={index}
          label={`forbidden tool ${index + 1}`}
          onRemove={() => patch({ never: unlessEmpty(never.toSpliced(index, 1)) })}
        >
          <NameSelect
            label="Never calls"
            placeholder="Choose a tool"
            items={library.tools}
            value={tool}
            error={faultOfTool(scope, tool, `${field}.never[${index}]`)}
            onChange={(name) => patch({ never: never.with(index, name) })}
          />
        </Removable>
      ))}
      {texts.map((text, index) => (
        <Removable
          key={index}
          label={`expected text ${index + 1}`}
          onRemove={() => setTexts(texts.toSpliced(index, 1))}
        >
          <TextArea
            label="The reply contains"
            rows={1}
            value={text}
            error={
              errorOf(`${field}.output_contains[${index}]`) ??
              (index === 0 ? errorOf(`${field}.output_contains`) : undefined)
            }
            onChange={(typed) => setTexts(texts.with(index, typed))}
          />
        </Removable>
      ))}
      {state !== undefined && (
        <Removable label="the expected state" onRemove={() => patch({ state: undefined })}>
          <SelectField
            label="Ends in the state"
            options={states}
            value={state}
            error={
              errorOf(`${field}.state`) ??
              (states.includes(state) ? undefined : `The agent has no state ${state}.`)
            }
            onChange={(name) => patch({ state: name })}
          />
        </Removable>
      )}
      {judge && (
        <Removable label="the judge" onRemove={() => patch({ judge: undefined })}>
          <NameSelect
            label="Judged by"
            placeholder="Choose a model"
            items={library.models}
            value={judge.model}
            error={errorOf(`${field}.judge.model`)}
            onChange={(model) => patch({ judge: { ...judge, model } })}
          />
          <TextArea
            label="Criteria"
            rows={2}
            placeholder="It apologises, and promises nothing."
            value={judge.criteria}
            error={errorOf(`${field}.judge.criteria`)}
            onChange={(criteria) => patch({ judge: { ...judge, criteria } })}
          />
        </Removable>
      )}
      <div>
        <Menu
          label="Add check"
          items={checks}
          trigger={
            <Button size="small" icon={Plus}>
              Add check
            </Button>
          }
        />
      </div>
    </>
  );
}

interface RemovableProps {
  label: string;
  onRemove: () => void;
  children: ReactNode;
}

export function Removable({ label, onRemove, children }: RemovableProps): ReactNode {
  return (
    <div className={`stack tight ${styles.removable}`}>
      {children}
      <IconButton label={`Remove ${label}`} icon={X} size="small" onClick={onRemove} />
    </div>
  );
}
