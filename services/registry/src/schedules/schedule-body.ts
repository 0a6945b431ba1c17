import type { Schedule, ScheduleRun } from '#contracts';
import type { BodyOf } from '../definitions/definition-kind';

export type ScheduleBody = BodyOf<Schedule>;

export type WorkType = ScheduleRun['type'];

export function workTypeOf({ workflow, agent }: ScheduleBody): WorkType {
  if (workflow !== undefined) return 'workflow_run';
  return agent === undefined ? 'call' : 'turn';
}
