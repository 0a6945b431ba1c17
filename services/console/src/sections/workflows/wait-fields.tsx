import { DateTime } from 'luxon';
import { type ReactNode, useState } from 'react';
import { LIMITS, type NodeWait } from '#contracts';
import { textOf } from '#json';
import { ValueField } from '../../definitions/value-field';
import { NumberField, SelectField, sentenceOf, TextField } from '../../kit';
import { FIRST_WAIT, isTime, TIME_UNITS, type TimeUnit, UNIT_MS, unitOf } from './wait-text';

const FORMS = [
  { value: 'duration', label: 'For a while' },
  { value: 'time', label: 'Until a time' },
  { value: 'ms', label: 'For a mapped duration' },
  { value: 'until', label: 'Until a mapped time' },
] as const;
type Form = (typeof FORMS)[number]['value'];

const BLANKS: Record<Form, NodeWait> = {
  duration: FIRST_WAIT,
  time: { until: '' },
  ms: { ms: '' },
  until: { until: '' },
};
const UNITS = TIME_UNITS.map((unit) => ({ value: unit, label: sentenceOf(`${unit}s`) }));

interface WaitProps {
  wait: NodeWait;
  paths: readonly string[];
  onChange: (wait: NodeWait) => void;
}

/** An empty field fits two forms, so the one that was chosen stays for as long as it fits. */
function formOf({ ms, until }: NodeWait, chosen: Form | undefined): Form {
  if (until !== undefined) return chosen !== 'until' && (until === '' || isTime(until)) ? 'time' : 'until';
  return typeof ms === 'string' ? 'ms' : 'duration';
}

export function WaitFields({ wait, paths, onChange }: WaitProps): ReactNode {
  const [chosen, setChosen] = useState<Form>();
  const form = formOf(wait, chosen);
  const mapped = (field: 'ms' | 'until', label: string, hint: string): ReactNode => (
    <ValueField
      {...{ label, hint, paths }}
      schema={{ type: 'string' }}
      value={wait[field]}
      onChange={(value = '') => {
        setChosen(field);
        onChange({ [field]: textOf(value) });
      }}
    />
  );
  return (
    <>
      <SelectField<Form>
        label="Wait"
        options={FORMS}
        value={form}
        onChange={(next) => {
          setChosen(next);
          onChange(BLANKS[next]);
        }}
      />
      {form === 'duration' && (
        <Duration ms={wait.ms as number | undefined} onChange={(ms) => onChange({ ms })} />
      )}
      {form === 'time' && (
        <TextField
          type="datetime-local"
          label="Time"
          hint={`In ${DateTime.local().zoneName}. A time that has passed ends the wait at once.`}
          value={wait.until ? DateTime.fromISO(wait.until).toFormat("yyyy-MM-dd'T'HH:mm") : ''}
          onChange={(text) =>
            onChange({ until: DateTime.fromISO(text).toISO({ suppressMilliseconds: true }) ?? '' })
          }
        />
      )}
      {form === 'ms' && mapped('ms', 'Milliseconds', 'A whole number.')}
      {form === 'until' && mapped('until', 'Time', 'With its offset, such as 2030-01-31T09:00:00+01:00.')}
    </>
  );
}

function Duration({ ms, onChange }: { ms?: number; onChange: (ms: number | undefined) => void }): ReactNode {
  const [unit, setUnit] = useState(unitOf(ms ?? 0));
  const [typed, setTyped] = useState<number>();
  const msOf = (amount: number | undefined, of: TimeUnit): number | undefined =>
    amount === undefined ? undefined : Math.round(amount * UNIT_MS[of]);
  const amount = ms === undefined || msOf(typed, unit) === ms ? typed : ms / UNIT_MS[unit];

  function enter(next: number | undefined, of: TimeUnit): void {
    setTyped(next);
    setUnit(of);
    onChange(msOf(next, of));
  }

  const fits = ms !== undefined && ms >= 0 && ms <= LIMITS.waitMs;
  return (
    <div className="fields">
      <NumberField
        label="Duration"
        min={0}
        error={fits ? undefined : `Give a duration of at most ${LIMITS.waitMs / UNIT_MS.day} days.`}
        value={amount}
        onChange={(next) => enter(next, unit)}
      />
      <SelectField<TimeUnit>
        label="Unit"
        options={UNITS}
        value={unit}
        onChange={(next) => enter(amount, next)}
      />
    </div>
  );
}
