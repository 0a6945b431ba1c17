import type { ReactNode } from 'react';
import type { CaseTurn, Content, InputPart } from '#contracts';
import { unlessEmpty } from '../../../definitions/emptiness';
import { ValueFields } from '../../../definitions/value-fields';
import { SelectField, TextArea } from '../../../kit';
import { Disclosure } from '../../tools/disclosure';
import type { PartProps } from './case-props';
import { ExpectationFields, Removable } from './expectation-fields';
import { ItemList } from './item-list';

type CaseMessage = NonNullable<CaseTurn['messages']>[number];

export function TurnFields({ value, onChange, field, scope }: PartProps<CaseTurn>): ReactNode {
  const { errorOf } = scope;
  const { messages = [], variables } = value;
  return (
    <>
      <ContentFields
        label="The user says"
        value={value.parts ?? value.input}
        error={errorOf(`${field}.input`) ?? errorOf(`${field}.parts`)}
        onChange={(input) => onChange({ ...value, input, parts: undefined })}
      />
      <ExpectationFields
        value={value.expect}
        field={`${field}.expect`}
        scope={scope}
        onChange={(expect) => onChange({ ...value, expect })}
      />
      <Disclosure title="Before this turn" reveal={messages.length > 0 || variables !== undefined}>
        <ItemList<CaseMessage>
          noun="message"
          items={messages}
          blank={{ role: 'system', content: '' }}
          hasFault={(index) => errorOf(`${field}.messages[${index}]`) !== undefined}
          onChange={(next) => onChange({ ...value, messages: unlessEmpty(next) })}
        >
          {(message, change, index) => (
            <>
              <SelectField
                label="Role"
                options={['system', 'user', 'assistant']}
                value={message.role}
                error={errorOf(`${field}.messages[${index}].role`)}
                onChange={(role) => change({ ...message, role })}
              />
              <ContentFields
                label="Text"
                value={message.parts ?? message.content}
                error={
                  errorOf(`${field}.messages[${index}].content`) ??
                  errorOf(`${field}.messages[${index}].parts`)
                }
                onChange={(content) => change({ role: message.role, content })}
              />
            </>
          )}
        </ItemList>
        <ValueFields
          noun="variable"
          value={variables}
          errorOf={(name) => errorOf(`${field}.variables.${name}`)}
          onChange={(next) => onChange({ ...value, variables: unlessEmpty(next) })}
        />
      </Disclosure>
    </>
  );
}

interface ContentProps {
  label: string;
  value: Content | undefined;
  error?: string;
  onChange: (value: Content) => void;
}

/** A recorded message's files can be removed, but none can be added. */
function ContentFields({ label, value = '', error, onChange }: ContentProps): ReactNode {
  if (typeof value === 'string') return <TextArea rows={2} {...{ label, value, error, onChange }} />;
  const parts: InputPart[] = value;
  return (
    <>
      {parts.map((part, index) =>
        part.type === 'text' ? (
          <TextArea
            key={index}
            label={label}
            rows={2}
            value={part.text ?? ''}
            onChange={(text) => onChange(parts.with(index, { ...part, text }))}
          />
        ) : (
          <Removable
            key={index}
            label={`file ${index + 1}`}
            onRemove={() => onChange(unlessEmpty(parts.toSpliced(index, 1)) ?? '')}
          >
            <p className="field-label">
              File <span>{[part.name, part.media_type].filter(Boolean).join(' · ')}</span>
            </p>
          </Removable>
        ),
      )}
      {error && (
        <p className="field-error" role="alert">
          {error}
        </p>
      )}
    </>
  );
}
