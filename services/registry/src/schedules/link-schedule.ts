import { invalidField, ToolbusError } from '#contracts';
import type { JsonObject } from '#json';
import { checkArgumentCount, checkValueAsync, describeProblems, dropOptionalNullsAsync } from '#schema';
import { visibleParameters } from '#schema';
import { isSameBody } from '../definitions/same-body';
import { checkDefined, type Use } from '../definitions/uses';
import { Versions } from '../definitions/versions';
import type { TenantRows } from '../storage/transactions';
import { loadTools } from '../tools/load-tools';
import type { WorkflowBody } from '../workflows/normalise-workflow';
import type { ScheduleBody } from './schedule-body';

export const TARGET_KINDS = ['workflow', 'agent', 'tool'] as const;

/** Checks that what the schedule starts exists, and takes its input. */
export async function linkSchedule(schedule: ScheduleBody, name: string, rows: TenantRows): Promise<Use[]> {
  const kind = TARGET_KINDS.find((each) => schedule[each] !== undefined)!;
  const use = await checkDefined(rows, { kind, name: schedule[kind]!, field: kind });
  if (kind === 'agent' || (await isOnlyPaused(rows, name, schedule))) return [use];

  const input = (schedule.input ?? {}) as JsonObject;
  if (kind === 'workflow') {
    const workflow = await new Versions<WorkflowBody>(rows, kind).current(use.name);
    await checkInput(workflow!.body.parameters ?? {}, input);
  } else {
    const { parameters, inputs = {} } = (await loadTools(rows, [use]))(use)!;
    const hidden = Object.keys(input).find((field) => inputs[field]?.visible === false);
    if (hidden) throw invalidField(`input.${hidden}`, 'is a hidden input, which the tool fills itself');
    await checkInput(visibleParameters(parameters, inputs), input);
  }
  return [use];
}

/** A schedule whose input no longer fits can still be paused. */
async function isOnlyPaused(rows: TenantRows, name: string, schedule: ScheduleBody): Promise<boolean> {
  const stored = schedule.paused && (await new Versions<ScheduleBody>(rows, 'schedule').current(name));
  return Boolean(stored && isSameBody({ ...stored.body, paused: true }, schedule));
}

async function checkInput(parameters: JsonObject, input: JsonObject): Promise<void> {
  checkArgumentCount(input);
  const problems = await checkValueAsync(parameters, await dropOptionalNullsAsync(parameters, input));
  if (problems.length === 0) return;
  const errors = problems.map(({ field, message }) => ({
    field: field === '' || field.startsWith('[') ? `input${field}` : `input.${field}`,
    message,
  }));
  throw new ToolbusError('invalid_request', describeProblems(errors), { errors });
}
