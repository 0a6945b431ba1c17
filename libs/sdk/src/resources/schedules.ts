import type { Schedule, ScheduleInput, ScheduleRun } from '#contracts';
import type { Transport } from '../http/transport';
import { Definitions } from './definitions';
import { textOfTime } from './work-filter';

export interface SchedulePreview {
  in_words: string;
  next_times: string[];
}

export class Schedules extends Definitions<ScheduleInput, Schedule> {
  constructor(transport: Transport) {
    super(transport, '/v1/schedules');
  }

  /** What became of its recent due times, newest first. */
  runs(name: string): AsyncGenerator<ScheduleRun> {
    return this.transport.pages(`${this.pathOf(name)}/runs`);
  }

  /** A cron expression in words, with its next times. Nothing is saved. */
  preview(
    cron: string,
    { time_zone, after }: { time_zone?: string; after?: string | Date } = {},
  ): Promise<SchedulePreview> {
    const query = { cron, time_zone, after: textOfTime(after) };
    return this.transport.json({ method: 'GET', path: '/v1/schedule-previews', query });
  }
}
