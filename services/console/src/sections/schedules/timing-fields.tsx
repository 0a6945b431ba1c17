import type { ReactNode } from 'react';
import { fieldError } from '../../api';
import type { Editing } from '../../definitions/editing';
import { Card, SelectField, Switch, TextField } from '../../kit';
import type { ScheduleBody } from './schedule-body';

export const NIGHTLY = '0 2 * * *';

const PRESETS = [
  { value: '*/15 * * * *', label: 'Every 15 minutes' },
  { value: '0 * * * *', label: 'Every hour' },
  { value: NIGHTLY, label: 'Every night at 02:00' },
  { value: '0 9 * * 1-5', label: 'Weekdays at 09:00' },
  { value: '0 9 * * 1', label: 'Mondays at 09:00' },
  { value: '0 9 1 * *', label: 'The first of the month at 09:00' },
];

const TIME_ZONES = [...new Set(['UTC', ...Intl.supportedValuesOf('timeZone')])];

interface TimingFieldsProps {
  editing: Editing<ScheduleBody>;
  previewError: unknown;
}

export function TimingFields({ editing, previewError }: TimingFieldsProps): ReactNode {
  const { draft } = editing;
  const { cron, time_zone, overlap, paused } = draft.value;
  const errorOf = (field: string): string | undefined =>
    editing.errorOf(field) ?? fieldError(previewError, field);
  return (
    <Card title="When">
      <div className="fields">
        <SelectField
          label="Repeat"
          placeholder="As the cron says"
          options={PRESETS}
          value={PRESETS.some(({ value }) => value === cron) ? cron : ''}
          onChange={(preset) => draft.patch({ cron: preset })}
        />
        <SelectField
          label="Time zone"
          options={TIME_ZONES}
          value={time_zone}
          error={errorOf('time_zone')}
          onChange={(zone) => draft.patch({ time_zone: zone })}
        />
      </div>
      <TextField
        label="Cron"
        mono
        hint="Minute, hour, day of the month, month and day of the week. With six fields, the second comes first."
        value={cron}
        error={errorOf('cron')}
        onChange={(typed) => draft.patch({ cron: typed })}
      />
      <Switch
        label="Skip while the last run has not ended"
        hint="A run that waits for a person or a time has not ended."
        checked={overlap === 'skip'}
        onChange={(skips) => draft.patch({ overlap: skips ? 'skip' : 'allow' })}
      />
      <Switch
        label="Paused"
        hint="Once saved, nothing starts. The times that pass are not made up for."
        checked={paused}
        onChange={(isPaused) => draft.patch({ paused: isPaused })}
      />
    </Card>
  );
}
