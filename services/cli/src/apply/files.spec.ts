import fc from 'fast-check';
import { parseJson, stringifyJson } from '#json';
import { printable } from '../client/printing';
import { BundleBuilder } from './bundle-builder';
import { documentsOf } from './documents';
import { yamlOf } from './yaml-text';

const read = (text: string) => stringifyJson(documentsOf('a.yaml', text)[0].value);
function assemble(files: Record<string, string>) {
  const builder = new BundleBuilder();
  for (const [file, text] of Object.entries(files))
    documentsOf(file, text).forEach((each) => builder.add(each));
  return builder;
}

test.each([
  ['id: 12345678901234567890123', '{"id":12345678901234567890123}'],
  ['price: 0.12345678901234567890123', '{"price":0.12345678901234567890123}'],
  ['b: 1\n10: 2\n007: 3\n__proto__: 4\nnull: 5', '{"b":1,"10":2,"007":3,"__proto__":4,"null":5}'],
  ['# note\ra: 1\rb: 2', '{"a":1,"b":2}'],
  ['country: no\nday: 2026-01-02\nat: 10:30', '{"country":"no","day":"2026-01-02","at":"10:30"}'],
  ['%YAML 1.1\n---\ncountry: no\nday: 2026-01-02', '{"country":"no","day":"2026-01-02"}'],
  ['prompt: |\r\n  One\r\n\r\n  Two\r\nb: "x\r\n  y"\r\n', '{"prompt":"One\\n\\nTwo\\n","b":"x y"}'],
  [
    'a: &base {x: 12345678901234567890, y: 2}\nb:\n  <<: *base\n  y: 3',
    '{"a":{"x":12345678901234567890,"y":2},"b":{"x":12345678901234567890,"y":3}}',
  ],
])('the YAML %j is read exactly', (text, json) => expect(read(text)).toBe(json));

test('what is written as YAML or JSON, and made printable, reads back the same', () => {
  const awkward = [
    '<<',
    '10',
    '007',
    '+47',
    'null',
    '~',
    '{a}',
    ' a\n',
    '\n',
    'a\r\n',
    '\x85',
    '\u202e',
    '\ud800',
  ];
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string({ unit: fc.constantFrom(...awkward, ' ', '\t', '#', ': ', '"', '\ufeff', '\u2028') }),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(text, fc.constantFrom(null, true), fc.double({ noNaN: true, noDefaultInfinity: true })),
      fc.bigInt().map((digits) => parseJson(String(digits))),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(text, tie('value'), { maxKeys: 3 }),
    ),
  }));
  const property = fc.property(value, (item) => {
    const json = stringifyJson({ item });
    expect(read(printable(yamlOf(parseJson(json))))).toBe(json);
    expect(read(printable(json))).toBe(json);
  });
  fc.assert(property, { seed: 11, numRuns: 500 });
});

test('each part needs only those before it, and what is pinned stays with its pin', () => {
  const bundle = {
    imports: [{ name: 'api' }],
    agents: [{ name: 'desk', tools: [{ name: 'pinned', version: 4 }, { match: '*' }] }],
    tools: [
      { name: 'pinned', version: 4 },
      { name: 'a' },
      { name: 'flow', target: { type: 'workflow' } },
      { name: 'b' },
    ],
    connectors: [{ name: 'mail' }],
  };
  const parts = assemble({ 'a.json': JSON.stringify(bundle, null, 1) }).parts(32);
  const namesIn = ({ bundle: { format, ...sections } }: BundleBuilder) =>
    Object.values(sections)
      .flat()
      .map((each: any) => each.name);
  expect(parts.map(namesIn)).toEqual([['mail', 'a'], ['b'], ['desk', 'pinned', 'flow'], ['api']]);
  expect(parts[1].locate({ field: 'bundle.tools[0]', message: '' }).field).toBe('tools[3]');
});

const doubling = Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n');
test.each([
  ['a.yaml', 'a: 1\nnumber: +4712345678', 'a.yaml:2: +4712345678 could be text or a number'],
  ['a.yaml', 'a: 1\n\nzip: 01234', 'a.yaml:3: 01234 could be'],
  ['a.yaml', 'a: 1\ndefault: {vars.region}', 'a.yaml:2: {vars.region} is a mapping in YAML'],
  ['a.yaml', 'a\0:\0', 'a.yaml: is not UTF-8 text'],
  ['a.yaml', '# nothing\n', 'a.yaml: is empty'],
  ['a.yaml', 'a: 1\na: 2', 'a.yaml:2: Invalid YAML: Map keys must be unique'],
  ['a.yaml', 'a: 1\nb: !!binary aGk=', 'a.yaml:2: Invalid YAML: Unresolved tag'],
  ['a.yaml', 'a: &a\n  b: *a', 'a.yaml:2: *a is inside its own anchor'],
  ['a.yaml', `a0: &a0 [x]\n${doubling}`, 'a.yaml:1: Invalid YAML: Excessive alias count'],
  ['a.yaml', 'tools: []\n---\nname: x\nkind: tol', 'a.yaml:4: kind must be one of: connector, model, tool'],
  ['a.yaml', 'tool_search: {}\n---\ntool_search: {}', 'a.yaml:3: tool_search is also in a.yaml'],
  ['a.yaml', 'tools: []\nagent: []', 'a.yaml:2: agent is not known'],
  ['a.yaml', 'tools:\n  find: {}', 'a.yaml:1: tools must be a list'],
  ['a.json', '{\r\n"tools": [],\r\n}', 'a.json:3: Invalid JSON'],
  ['a.json', '{\n\t"tools": [],\n\t"format": 2\n}', 'a.json:3: format must be 1'],
])('faulty file %# is refused with its line', (file, text, message) => {
  expect(() => assemble({ [file]: text })).toThrow(message);
});

test.each([
  ['bundle.tools[0].target.url', 'a.yaml', 4, 'tools[0].target.url'],
  ['bundle.tools[0].target.headers.X.Y', 'a.yaml', 7, 'tools[0].target.headers.X.Y'],
  ['bundle.tools[0].target.headers["X.Y"]', 'a.yaml', 7, 'tools[0].target.headers["X.Y"]'],
  ['bundle.tools[0].target.type', 'a.yaml', 3, 'tools[0].target.type'],
  ['bundle.tools[1].outputs.hidden[1]', 'b.json', 4, 'outputs.hidden[1]'],
  ['bundle.tools[1]', 'b.json', 1, ''],
])('%s is traced to %s:%d', (given, file, line, field) => {
  const builder = assemble({
    'a.yaml': 'tools:\n  - name: a\n    target:\n      url: x\n      headers:\n        X: a\n        X.Y: b',
    'b.json': '{"kind": "tool",\n"outputs": {\n"hidden": ["a",\n"b"]}}',
  });
  const fault = builder.locate({ field: given, message: 'clashes with bundle.tools[0]' });
  expect(fault).toEqual({ file, line, field, message: 'clashes with a.yaml:2' });
});
