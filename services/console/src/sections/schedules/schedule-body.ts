import type { Schedule } from '#contracts';
import type { BodyOf } from '../../definitions/kinds';

export type ScheduleBody = BodyOf<Schedule>;

export const TARGET_KINDS = ['workflow', 'agent', 'tool'] as const;
export type TargetKind = (typeof TARGET_KINDS)[number];

/** The name is empty until one has been picked. */
export function targetOf(schedule: ScheduleBody): { kind: TargetKind; name: string } {
  const kind = TARGET_KINDS.find((each) => schedule[each] !== undefined) ?? 'workflow';
  return { kind, name: schedule[kind] ?? '' };
}

/** Drops the input, which was written for the old target. */
export function withTarget(
  { workflow, agent, tool, input, ...rest }: ScheduleBody,
  kind: TargetKind,
  name: string,
): ScheduleBody {
  return { ...rest, [kind]: name };
}
