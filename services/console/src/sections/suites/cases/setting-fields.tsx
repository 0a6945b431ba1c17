import type { ReactNode } from 'react';
import type { SuiteCase } from '#contracts';
import { unlessEmpty } from '../../../definitions/emptiness';
import { ValueFields } from '../../../definitions/value-fields';
import { TextField } from '../../../kit';
import type { PartProps } from './case-props';

/** What a case's conversation starts with. */
export function SettingFields({
  value,
  onChange,
  field,
  scope: { errorOf },
}: PartProps<SuiteCase>): ReactNode {
  const { from = '', to = '' } = value.phone ?? {};
  const setPhone = (phone: { from: string; to: string }): void =>
    onChange({ ...value, phone: phone.from || phone.to ? phone : undefined });
  return (
    <>
      <div className="columns">
        <TextField
          label="User"
          optional
          hint="Erasing this user erases the case."
          value={value.user ?? ''}
          error={errorOf(`${field}.user`)}
          onChange={(user) => onChange({ ...value, user: unlessEmpty(user) })}
        />
        <TextField
          label="Time"
          optional
          mono
          placeholder="2030-01-31T09:00:00Z"
          hint="Fixes {system.now}."
          value={value.now ?? ''}
          error={errorOf(`${field}.now`)}
          onChange={(now) => onChange({ ...value, now: unlessEmpty(now) })}
        />
      </div>
      <div className="columns">
        <TextField
          label="Caller's number"
          optional
          value={from}
          error={errorOf(`${field}.phone.from`)}
          onChange={(typed) => setPhone({ from: typed, to })}
        />
        <TextField
          label="Number called"
          optional
          value={to}
          error={errorOf(`${field}.phone.to`)}
          onChange={(typed) => setPhone({ from, to: typed })}
        />
      </div>
      <ValueFields
        noun="variable"
        value={value.variables}
        errorOf={(name) => errorOf(`${field}.variables.${name}`)}
        onChange={(variables) => onChange({ ...value, variables: unlessEmpty(variables) })}
      />
    </>
  );
}
