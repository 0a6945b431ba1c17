import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from './limits';

const UNITS = { '': 1, s: 1000, days: 86_400_000, KiB: 2 ** 10, MiB: 2 ** 20 };

test('docs/guarantees.md lists every limit with its value', () => {
  const page = readFileSync(join(__dirname, '../../../docs/guarantees.md'), 'utf8');
  const rows = [...page.matchAll(/^\| `(\w+)` +\| ([\d,]+) (\w*) *\|/gm)];
  const listed = rows.map(([, name, number, unit]) => [
    name,
    Number(number.replaceAll(',', '')) * UNITS[unit],
  ]);
  expect(Object.fromEntries(listed)).toEqual(LIMITS);
});
