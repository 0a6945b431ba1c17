import type { ReactNode } from 'react';
import { type Once, type OnceSettings, TOOL_DEFAULTS } from '#contracts';
import { Badge, NumberField, type Option, SelectField, Switch, TextField } from '../kit';
import { unlessEmpty } from './emptiness';

const SCOPES: Option<NonNullable<OnceSettings['per']>>[] = [
  { value: 'tenant', label: 'Everything' },
  { value: 'user', label: 'One user' },
  { value: 'conversation', label: 'One conversation' },
  { value: 'turn', label: 'One turn' },
];

interface OnceFieldsProps {
  value: Once | undefined;
  /** Set where a repeat would have a second effect. */
  isSuggested: boolean;
  errorAt?: (field: string) => string | undefined;
  onChange: (once: Once | undefined) => void;
}

export function OnceFields({ value, isSuggested, errorAt, onChange }: OnceFieldsProps): ReactNode {
  const settings = typeof value === 'object' ? value : {};
  const patch = (fields: OnceSettings): void => onChange(unlessEmpty({ ...settings, ...fields }) ?? true);
  const hint = (
    <>
      {isSuggested && !value && <Badge tone="warning">Suggested</Badge>} A repeat from a model, a retry or a
      double click gets the first result, and sends nothing.
    </>
  );
  return (
    <>
      <Switch
        label="Takes effect once"
        hint={hint}
        checked={Boolean(value)}
        onChange={(isOn) => onChange(isOn || undefined)}
      />
      {value && (
        <>
          <TextField
            label="Business key"
            optional
            placeholder="{input.order_id}"
            hint="Calls with the same key are one request. Left empty, those with the same arguments and user are."
            value={settings.key ?? ''}
            error={errorAt?.('once.key')}
            onChange={(key) => patch({ key: key || undefined })}
          />
          <div className="columns">
            <SelectField
              label="Holds across"
              options={SCOPES}
              value={settings.per ?? 'tenant'}
              onChange={(per) => patch({ per: per === 'tenant' ? undefined : per })}
            />
            <NumberField
              label="Holds after the call (ms)"
              placeholder={String(TOOL_DEFAULTS.once_within_ms)}
              value={settings.within_ms}
              error={errorAt?.('once.within_ms')}
              onChange={(within_ms) => patch({ within_ms })}
            />
          </div>
        </>
      )}
    </>
  );
}
