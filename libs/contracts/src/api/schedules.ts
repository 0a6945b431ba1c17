import { type Static, Type } from '@sinclair/typebox';
import { defineOperation } from '../operation';
import {
  AnyJson,
  AnyObject,
  Choice,
  Closed,
  Id,
  Ignored,
  Name,
  Nullable,
  Page,
  PageQuery,
  Timestamp,
  UserId,
} from '../shapes';
import { CALL_STATUSES, Failure } from './calls';
import { defineDefinitionOperations, ignoredVersionFields, versionFields } from './definition-operations';

const OVERLAPS = ['skip', 'allow'] as const;

const timingFields = {
  cron: Type.String({ minLength: 1, maxLength: 256, description: 'Five fields, or six with seconds first' }),
  time_zone: Type.Optional(Type.String({ minLength: 1, maxLength: 64, default: 'UTC' })),
};

const scheduleFields = {
  ...timingFields,
  workflow: Type.Optional(Name),
  agent: Type.Optional(Name),
  tool: Type.Optional(Name),
  /** A workflow's input, a tool's arguments, or the text that an agent is sent. */
  input: Type.Optional(AnyJson),
  variables: Type.Optional(AnyObject),
  user: Type.Optional(UserId),
  overlap: Type.Optional(Choice(OVERLAPS, { default: 'skip' })),
  paused: Type.Optional(Type.Boolean({ default: false })),
};

export const ScheduleRun = Type.Object(
  {
    due_at: Timestamp,
    /** That of the work, until it is `deleted`. Work that was refused has `failed`. `error` says why a time was `skipped`. */
    status: Choice([...CALL_STATUSES, 'starting', 'skipped', 'deleted']),
    type: Choice(['workflow_run', 'turn', 'call']),
    /** Of the workflow run, turn or call, if one started. */
    id: Type.Optional(Id),
    conversation_id: Type.Optional(Id),
    /** Of a workflow run. The schedule may name another by now. */
    workflow: Type.Optional(Name),
    error: Type.Optional(Failure),
  },
  { title: 'ScheduleRun' },
);
export type ScheduleRun = Static<typeof ScheduleRun>;

export const ScheduleInput = Closed(
  { ...scheduleFields, ...ignoredVersionFields, in_words: Ignored, next_at: Ignored, last_run: Ignored },
  { title: 'ScheduleInput', description: 'Give one of `workflow`, `agent` and `tool`' },
);
export type ScheduleInput = Static<typeof ScheduleInput>;

export const Schedule = Type.Object(
  {
    name: Name,
    ...versionFields,
    ...scheduleFields,
    time_zone: Type.String(),
    overlap: Choice(OVERLAPS),
    paused: Type.Boolean(),
    in_words: Type.Optional(Type.String({ description: '`cron` in English' })),
    /** Null while it is paused. */
    next_at: Type.Optional(Nullable(Timestamp)),
    /** The newest that was not skipped. Needs `read`. */
    last_run: Type.Optional(ScheduleRun),
  },
  { title: 'Schedule' },
);
export type Schedule = Static<typeof Schedule>;

export const ScheduleOperations = defineDefinitionOperations('schedule', Name, ScheduleInput, Schedule);

export const ListScheduleRuns = defineOperation({
  id: 'schedules.list_runs',
  summary: "List what became of a schedule's recent due times, newest first",
  method: 'GET',
  path: '/v1/schedules/{name}/runs',
  owner: 'registry',
  access: ['read'],
  params: Closed({ name: Name }),
  query: PageQuery,
  response: Page(ScheduleRun),
});

export const PreviewSchedule = defineOperation({
  id: 'schedules.preview',
  summary: 'Give a cron expression in words, with its next times',
  method: 'GET',
  path: '/v1/schedule-previews',
  owner: 'registry',
  access: ['define', 'read'],
  query: Closed({ ...timingFields, after: Type.Optional(Timestamp) }),
  response: Type.Object(
    { in_words: Type.String(), next_times: Type.Array(Timestamp) },
    { title: 'SchedulePreview' },
  ),
});
