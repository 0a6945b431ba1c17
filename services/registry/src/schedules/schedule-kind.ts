import { invalidField, LIMITS, Name, type ScheduleInput, ScheduleOperations, ToolbusError } from '#contracts';
import { isJsonObject, type Json, stringifyJson } from '#json';
import type { DefinitionKind } from '../definitions/definition-kind';
import { checkNoSecrets, checkTimeZone } from '../definitions/field-checks';
import { DueTimes } from './due-times';
import { linkSchedule, TARGET_KINDS } from './link-schedule';
import type { ScheduleBody } from './schedule-body';
import { setTimer } from './set-timer';

const ADD_USER = `
  INSERT INTO schedule_users (tenant_id, name, version, user_id)
  SELECT tenant_id, name, version, $3 FROM definitions WHERE (tenant_id, kind, name) = ($1, 'schedule', $2)`;

export const scheduleKind: DefinitionKind<ScheduleInput, ScheduleBody> = {
  name: 'schedule',
  nameShape: Name,
  operations: ScheduleOperations,

  normalise({ name, version, created_at, created_by, in_words, next_at, last_run, ...given }) {
    const { time_zone = 'UTC', overlap = 'skip', paused = false } = given;
    const schedule = { ...given, time_zone, overlap, paused };
    checkTimeZone(time_zone, 'time_zone');
    new DueTimes(schedule).firstAfter(Date.now());
    checkWork(schedule);
    return schedule;
  },

  link: linkSchedule,

  async indexVersion({ manager, tenant_id }, name, { user }) {
    if (user !== undefined) await manager.query(ADD_USER, [tenant_id, name, user]);
  },

  async activate(rows, changes) {
    for (const { name, after } of changes) {
      if (!after.paused && !rows.scopes.includes('run')) {
        const detail = `The schedule "${name}" would start work, so the key that saves it needs the scope "run". Use such a key, or save it as paused.`;
        throw new ToolbusError('forbidden', detail);
      }
      await setTimer(rows, name, after);
    }
  },

  mapCredentials: (schedule) => schedule,
};

function checkWork(schedule: ScheduleBody): void {
  const [target, other] = TARGET_KINDS.filter((kind) => schedule[kind] !== undefined);
  if (!target) throw invalidField('workflow', 'or agent or tool must be given');
  if (other) throw invalidField(other, `cannot be given with ${target}; a schedule starts one thing`);

  const { input, variables } = schedule;
  if (input !== undefined && target === 'agent' && typeof input !== 'string')
    throw invalidField('input', 'must be the text that the agent is sent');
  if (input !== undefined && target !== 'agent' && !isJsonObject(input))
    throw invalidField('input', `must be an object that fits the ${target}'s parameters`);
  checkData(input, 'input', LIMITS.scheduleInputBytes);
  checkData(variables, 'variables', LIMITS.variablesBytes);
}

function checkData(value: Json | undefined, field: string, maxBytes: number): void {
  if (value !== undefined && Buffer.byteLength(stringifyJson(value)) > maxBytes)
    throw new ToolbusError('too_large', `${field} must be at most ${maxBytes} bytes as JSON.`);
  checkNoSecrets(value, field);
}
