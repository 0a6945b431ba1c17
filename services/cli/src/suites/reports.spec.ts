import { DOMParser, onWarningStopParsing } from '@xmldom/xmldom';
import fc from 'fast-check';
import { junitXml } from './junit';
import { sideBySide } from './side-by-side';

const RUNS = { seed: 17, numRuns: 300 };
const pieces = [
  '<',
  '&',
  '&amp;',
  '&#0;',
  '"',
  ']]>',
  '\0',
  '\x1b',
  '\r',
  '\n',
  '\ud800',
  '\udc00',
  '\uffff',
  '😀',
  'a',
];
const text = fc.string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength: 100 });
const NOT_XML = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;

test('a report is well-formed XML, whatever its texts hold', () => {
  const property = fc.property(text, fc.constantFrom('passed', 'failed', 'error'), (odd, status) => {
    const outcome = {
      name: odd,
      status,
      reasons: [odd],
      differences: [{ check: 'output_contains', reason: odd, expected: odd, actual: { [odd]: odd } }],
      verdicts: [{ model: 'judge', passed: false, reason: odd }],
    };
    const suite = { name: 'suite', agent: 'agent', caseNames: [odd] };
    const run: any = { id: 'id', created_at: '2027-01-01T00:00:00.000Z', cases: [outcome] };
    const xml = junitXml([{ suite, run }, { suite, refusal: odd }, { suite }]);
    expect(xml).not.toMatch(NOT_XML);
    const parser = new DOMParser({ onError: onWarningStopParsing });
    const report = parser.parseFromString(xml, 'text/xml');
    expect(report.getElementsByTagName('testcase')).toHaveLength(3);
  });
  fc.assert(property, RUNS);
});

test('columns keep to their width, and hold no control character', () => {
  const property = fc.property(
    text,
    fc.jsonValue(),
    fc.integer({ min: 30, max: 200 }),
    (expected, actual, width) => {
      for (const row of sideBySide(expected, actual, width)) {
        expect([...row].length).toBeLessThanOrEqual(width);
        expect(row).not.toMatch(/\p{Cc}/u);
      }
    },
  );
  fc.assert(property, RUNS);
});

test('long values are shown where they part', () => {
  const numbers = Array.from({ length: 1000 }, (_, index) => index);
  const rows = sideBySide(numbers, numbers.with(500, -1), 80);
  expect(rows.length).toBeLessThan(50);
  expect(rows).toContain('  500,   |   -1,');
});
