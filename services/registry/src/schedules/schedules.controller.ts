import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { invalidField, ListScheduleRuns, type PayloadOf, PreviewSchedule, type ReplyOf } from '#contracts';
import { checkTimeZone } from '../definitions/field-checks';
import { cronInWords } from './cron-in-words';
import { DueTimes } from './due-times';
import { ScheduleProgress } from './schedule-progress';

const PREVIEWED_TIMES = 5;
const PREVIEW_RANGE = { from: 0, until: Date.UTC(9000, 0) };

@Controller()
export class SchedulesController {
  constructor(private readonly progress: ScheduleProgress) {}

  @MessagePattern(ListScheduleRuns.subject)
  async listRuns(
    @Payload() { caller, params, query }: PayloadOf<typeof ListScheduleRuns>,
  ): Promise<ReplyOf<typeof ListScheduleRuns>> {
    return { body: await this.progress.listRuns(caller.tenant_id, params.name, query) };
  }

  @MessagePattern(PreviewSchedule.subject)
  preview(@Payload() { query }: PayloadOf<typeof PreviewSchedule>): ReplyOf<typeof PreviewSchedule> {
    const { cron, time_zone = 'UTC', after } = query;
    checkTimeZone(time_zone, 'time_zone');
    let last = after === undefined ? Date.now() : Date.parse(after);
    if (!(last >= PREVIEW_RANGE.from && last < PREVIEW_RANGE.until))
      throw invalidField('after', 'must be a time in the years 1970 to 8999');
    const times = new DueTimes({ cron, time_zone });
    const next_times = Array.from({ length: PREVIEWED_TIMES }, () => {
      last = times.firstAfter(last);
      return new Date(last).toISOString();
    });
    return { body: { in_words: cronInWords(cron), next_times } };
  }
}
