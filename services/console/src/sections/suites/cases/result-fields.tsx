import { type ReactNode, useState } from 'react';
import type { CaseError, CaseResult } from '#contracts';
import { stringifyJson } from '#json';
import { unlessEmpty } from '../../../definitions/emptiness';
import { named } from '../../../definitions/library';
import { ValueField } from '../../../definitions/value-fields';
import { Segmented, Switch, TextField } from '../../../kit';
import { CallFields } from './call-fields';
import type { PartProps } from './case-props';

const OUTCOMES = [
  { value: 'output', label: 'Succeeds' },
  { value: 'error', label: 'Fails' },
] as const;

export function ResultFields(props: PartProps<CaseResult>): ReactNode {
  const { value, onChange, field, scope } = props;
  const { output, error, ...call } = value;
  // Switching back brings back what was there, unless another call's result has moved to this place.
  const [other, setOther] = useState<{ call: string; result: CaseResult }>();

  function choose(outcome: 'output' | 'error'): void {
    const earlier = other?.call === stringifyJson(call) ? other.result[outcome] : undefined;
    setOther({ call: stringifyJson(call), result: value });
    onChange({ ...call, [outcome]: earlier === undefined ? '' : earlier });
  }

  return (
    <>
      <CallFields {...props} />
      <div>
        <Segmented
          label="Outcome"
          options={OUTCOMES}
          value={error === undefined ? 'output' : 'error'}
          onChange={choose}
        />
      </div>
      {error === undefined ? (
        <ValueField
          label="Output"
          schema={named(scope.library.tools, value.tool)?.outputs?.schema}
          value={output}
          error={scope.errorOf(`${field}.output`)}
          onChange={(next = '') => onChange({ ...call, output: next })}
        />
      ) : (
        <ErrorFields
          value={typeof error === 'string' ? { message: error } : error}
          field={`${field}.error`}
          scope={scope}
          onChange={({ message, ...rest }) =>
            onChange({ ...call, error: unlessEmpty(rest) ? { message, ...rest } : message })
          }
        />
      )}
    </>
  );
}

function ErrorFields({ value, onChange, field, scope: { errorOf } }: PartProps<CaseError>): ReactNode {
  return (
    <>
      <div className="columns">
        <TextField
          label="Error message"
          value={value.message}
          error={errorOf(`${field}.message`)}
          onChange={(message) => onChange({ ...value, message })}
        />
        <TextField
          label="Error code"
          optional
          mono
          value={value.code ?? ''}
          error={errorOf(`${field}.code`)}
          onChange={(code) => onChange({ ...value, code: unlessEmpty(code) })}
        />
      </div>
      <ValueField
        label="The endpoint's reply"
        placeholder="Optional"
        value={value.body}
        error={errorOf(`${field}.body`)}
        onChange={(body) => onChange({ ...value, body })}
      />
      <Switch
        label="It may have taken effect"
        hint="The call then ends as unknown."
        checked={value.status === 'unknown'}
        onChange={(isUnknown) => onChange({ ...value, status: isUnknown ? 'unknown' : undefined })}
      />
    </>
  );
}
