import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { type ReactNode, useEffect, useState } from 'react';
import type { PreviewSchedule, ReplyOf } from '#contracts';
import { api, hasCode } from '../../api';
import type { Editing } from '../../definitions/editing';
import { Card, ErrorNotice, useNow } from '../../kit';
import { DueTime } from './due-time';
import type { ScheduleBody } from './schedule-body';
import styles from './schedules.module.css';

const TYPING_PAUSE_MS = 250;

/** With the zone that it was made for, which lags behind the field. */
type Preview = ReplyOf<typeof PreviewSchedule>['body'] & { time_zone: string };

export function usePreview({ cron: typed, time_zone }: ScheduleBody): UseQueryResult<Preview> {
  const [cron, setCron] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setCron(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const query = { cron: cron || ' ', time_zone };
  const preview = useQuery({
    queryKey: ['/v1/schedule-previews', query],
    queryFn: async ({ signal }) => ({
      ...(await api.get<Preview>('/v1/schedule-previews', { query, signal })),
      time_zone,
    }),
    placeholderData: keepPreviousData,
  });

  const { data, refetch } = preview;
  const now = useNow();
  const passedAt = data && Date.parse(data.next_times[0]!) < now && now;
  useEffect(() => {
    if (passedAt) void refetch();
  }, [passedAt, refetch]);
  return preview;
}

interface NextTimesProps {
  preview: UseQueryResult<Preview>;
  editing: Editing<ScheduleBody>;
}

export function NextTimes({ preview: { data, error }, editing }: NextTimesProps): ReactNode {
  const condition = editing.draft.value.paused
    ? 'If it were not paused'
    : editing.hasChanges
      ? 'Once it is saved'
      : undefined;
  return (
    <Card title="Next times" description={condition}>
      {hasCode(error, 'invalid_request') ? (
        <p className="muted">None, until the cron is valid.</p>
      ) : (
        <ErrorNotice error={error} />
      )}
      {data && !error && (
        <>
          <p className="strong" role="status">
            {data.in_words} ({data.time_zone})
          </p>
          <ol className={styles.times}>
            {data.next_times.map((time) => (
              <li key={time}>
                <DueTime time={time} zone={data.time_zone} />
              </li>
            ))}
          </ol>
        </>
      )}
    </Card>
  );
}
