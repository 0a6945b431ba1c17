import cronstrue from 'cronstrue';
import { fieldsOf, parseCron } from './parse-cron';

/**
 * Describes the values that the parser has read, and not the text. Otherwise a step of 7 minutes would be "every 7
 * minutes", though it starts again with each hour.
 */
export function cronInWords(cron: string): string {
  const { second, minute, hour, dayOfMonth, month, dayOfWeek } = parseCron(cron).fields;
  const [, , , dayText, , weekdayText] = fieldsOf(cron);
  const weekdays = [...new Set(dayOfWeek.values.map((value) => parseInt(`${value}`) % 7))].sort();
  // The parser cuts the days to the length of a single month, even for `*`.
  const dayList = dayOfMonth.isWildcard ? '*' : listOf(dayOfMonth.values as number[], 31);
  const days = [
    dayText === 'L' ? 'L' : dayList,
    listOf(weekdays, 7) + (/(L|#\d)$/.exec(weekdayText!)?.[0] ?? ''),
  ];
  // Where both are given, a day need only match one.
  const isDaily = !dayOfMonth.isWildcard && !dayOfWeek.isWildcard && days.includes('*');
  const [day, weekday] = isDaily ? ['*', '*'] : days;
  const fields = [
    stepOrListOf(second.values, 60),
    stepOrListOf(minute.values, 60),
    stepOrListOf(hour.values, 24),
    day,
    listOf(month.values, 12),
    weekday,
  ];
  return cronstrue.toString(fields.join(' '), { use24HourTimeFormat: true });
}

function stepOrListOf(values: readonly number[], size: number): string {
  const step = size / values.length;
  const isEven = step > 1 && values.length > 1 && values.every((value, index) => value === index * step);
  return isEven ? `*/${step}` : listOf(values, size);
}

function listOf(values: readonly number[], size: number): string {
  if (values.length === size) return '*';
  const [first, last] = [values[0]!, values.at(-1)!];
  return values.length > 2 && last - first === values.length - 1 ? `${first}-${last}` : values.join(',');
}
