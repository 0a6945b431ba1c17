import { type CronExpression, CronExpressionParser } from 'cron-parser';
import { invalidField, type ToolbusError } from '#contracts';

const FIELD_NAMES = ['second', 'minute', 'hour', 'day of the month', 'month', 'day of the week'];
const RANGES = ['0-59', '0-59', '0-23', '1-31 or L', '1-12 or JAN-DEC', '0-7 or SUN-SAT'];

const stepsOf = (value: string): string => `([*?]|${value}(-${value})?)(/\\d+)?`;
const listOf = (item: string): string => `${item}(,${item})*`;
const WEEKDAY = '(\\d+|[a-z]{3})';
const NUMBERS = listOf(stepsOf('\\d+'));
/** Narrower than what the parser takes, such as its random `H`, on which replicas would disagree. */
const SYNTAX = [
  NUMBERS,
  NUMBERS,
  NUMBERS,
  `L|${NUMBERS}`,
  listOf(stepsOf('(\\d+|[a-z]{3})')),
  `${WEEKDAY}(L|#[1-5])|${listOf(stepsOf(WEEKDAY))}`,
].map((pattern) => new RegExp(`^(${pattern})$`, 'i'));

/** Always six, with the seconds first. */
export function fieldsOf(cron: string): string[] {
  const fields = cron.toUpperCase().match(/\S+/g) ?? [];
  if (fields.length === 5) return ['0', ...fields];
  if (fields.length === 6) return fields;
  throw invalidField(
    'cron',
    `must have five fields (minute, hour, day of the month, month, day of the week), or six with the second first; it has ${fields.length}`,
  );
}

/** The result reads a clock that never changes. Throws `invalid_request` with the cause. */
export function parseCron(cron: string): CronExpression {
  const fields = fieldsOf(cron);
  const misspelt = fields.findIndex((field, index) => !SYNTAX[index]!.test(field));
  if (misspelt >= 0) throw faultIn(fields, misspelt);
  try {
    return parseFields(fields);
  } catch {
    for (const index of fields.keys()) checkAlone(fields, index);
    throw neverOccurs();
  }
}

export function neverOccurs(): ToolbusError {
  return invalidField('cron', 'never occurs: none of its months has such a day');
}

function parseFields(fields: string[]): CronExpression {
  return CronExpressionParser.parse(fields.join(' '), { tz: 'UTC' });
}

function checkAlone(fields: string[], index: number): void {
  try {
    parseFields(fields.map((field, other) => (other === index ? field : '*')));
  } catch {
    throw faultIn(fields, index);
  }
}

function faultIn(fields: string[], index: number): ToolbusError {
  return invalidField(
    'cron',
    `has "${fields[index]}" for the ${FIELD_NAMES[index]}, which takes ${RANGES[index]}, *, a rising range (1-5), a step (*/2), or a list without repeats (1,3)`,
  );
}
