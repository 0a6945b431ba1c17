import type { ReactNode } from 'react';
import type { CaseTurn } from '#contracts';
import { unlessEmpty } from '../../../definitions/emptiness';
import { OutputSchemaSetting } from '../../../definitions/output-schema-setting';
import { ValueFields } from '../../../definitions/value-fields';
import { SelectField } from '../../../kit';
import { Disclosure } from '../../tools/disclosure';
import type { PartProps } from './case-props';
import { ContentFields } from './content-fields';
import { ExpectationFields } from './expectation-fields';
import { ItemList } from './item-list';
import { ToolChoiceFields } from './tool-choice-fields';

type CaseMessage = NonNullable<CaseTurn['messages']>[number];

export function TurnFields({ value, onChange, field, scope }: PartProps<CaseTurn>): ReactNode {
  const { errorOf } = scope;
  const { messages = [], variables, tool_choice, output_schema } = value;
  return (
    <>
      <ContentFields
        label="The user says"
        value={value.parts ?? value.input}
        error={errorOf(`${field}.input`) ?? errorOf(`${field}.parts`)}
        takesFiles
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
                takesFiles={message.role === 'user'}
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
      <Disclosure title="How the model answers" reveal={(tool_choice ?? output_schema) !== undefined}>
        <ToolChoiceFields
          value={tool_choice}
          field={`${field}.tool_choice`}
          scope={scope}
          onChange={(choice) => onChange({ ...value, tool_choice: choice })}
        />
        <OutputSchemaSetting
          value={output_schema}
          error={errorOf(`${field}.output_schema`)}
          onChange={(schema) => onChange({ ...value, output_schema: schema })}
        />
      </Disclosure>
    </>
  );
}
