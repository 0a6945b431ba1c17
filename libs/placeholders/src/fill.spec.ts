import fc from 'fast-check';
import { isLazy, parseJson, parseStoredJson, stringifyJson } from '#json';
import { fillStrictJson, fillStrictText, fillText, isOutputPath, MissingVariable } from '#placeholders';
import { placeholdersIn, secretNamesIn, systemScope, valueAt } from '#placeholders';

const scope: any = parseJson(
  '{"vars":{"n":7300000000000000123,"none":null,"größe":"L","list":[{"a":false}]},"secrets":{"KEY":"k/1"}}',
);

describe('filling', () => {
  it.each([
    [
      '{vars.n} {vars.none} {vars.größe} {vars.list[0].a} {vars.list}',
      '7300000000000000123 null L false [{"a":false}]',
    ],
    ['{{vars.größe}} {"ok":1} { vars.n } {}', '{L} {"ok":1} { vars.n } {}'],
    ['{vars.gone} {vars.list.length} {vars.constructor} {vars.n.digits}', undefined],
  ])('fills %s', (template, text) => expect(fillText(template, scope)).toBe(text ?? template));

  it('inserts any value literally, and never scans it again', () => {
    const value = fc.string({ unit: fc.constantFrom('{a}', '{b}', '$&', '$$', '$1', '{', '}', 'x') });
    const property = fc.property(value, value, (a, b) => fillText('{a}|{b}', { a, b }) === `${a}|${b}`);
    fc.assert(property, { seed: 1 });
  });

  it('in a target, refuses an unset variable and leaves other braces', () => {
    expect(fillStrictText('/{secrets.KEY} query {viewer}', scope, encodeURIComponent)).toBe(
      '/k%2F1 query {viewer}',
    );
    expect(() => fillStrictText('{vars.gone}', scope)).toThrow(new MissingVariable('vars.gone'));
    expect(() => fillStrictJson({ a: ['{vars.gone}'] }, scope)).toThrow(MissingVariable);
  });

  it('keeps the type of a sole placeholder, and the order of keys', () => {
    const template = parseJson('{"z":"{vars.n}","1":["#{vars.n}","{vars.none}","{other}"],"{vars.n}":2}');
    expect(stringifyJson(fillStrictJson(template, scope))).toBe(
      '{"z":7300000000000000123,"1":["#7300000000000000123",null,"{other}"],"{vars.n}":2}',
    );
  });

  it('builds only those large parts of a template that have a placeholder', () => {
    const list = (last) => `[${'{},'.repeat(9000)}${last}]`;
    const template: any = parseStoredJson(`[${list('"{ }"')},${list('"{vars.größe}"')}]`);
    expect(placeholdersIn(template)).toEqual(['vars.größe']);
    expect(stringifyJson(fillStrictJson(template, scope)) === `[${list('"{ }"')},${list('"L"')}]`).toBe(true);
    expect(isLazy(template[0])).toBe(true);
  });

  it('lists what a template names', () => {
    const template = {
      url: '/{input.id}?k={secrets.A-1}',
      body: ['{secrets.A-1}', '{secrets.B}', '{"x":1}'],
    };
    expect(placeholdersIn(template)).toEqual(['input.id', 'secrets.A-1', 'secrets.B']);
    expect(secretNamesIn(template)).toEqual(['A-1', 'B']);
  });
});

describe('paths', () => {
  it('tells a path from what is not', () => {
    expect(['a', 'hours[].raw', '[0][1].first name'].filter((path) => !isOutputPath(path))).toEqual([]);
    expect(['', '.a', 'a.', 'a..b', 'a[x]', 'a[', 'a[0]b'].filter(isOutputPath)).toEqual([]);
  });

  it('collects from every item', () => expect(valueAt([{ a: 1 }, {}, { a: 2 }], '[].a')).toEqual([1, 2]));
});

describe('systemScope', () => {
  it('gives the local time in words, as a number and as a calendar', () => {
    const { time, hour, calendar } = systemScope(
      { time_zone: 'America/New_York' },
      new Date('2030-03-10T04:30Z'),
    );
    expect([time, hour]).toEqual(['Saturday, March 9, 2030 at 11:30 PM EST', '23.5']);
    const days = (calendar as string).split('\n');
    expect(days.slice(0, 2)).toEqual(['Saturday, March 9, 2030 EST (Today)', 'Sunday, March 10, 2030 EDT']);
    expect(days).toHaveLength(14);
  });

  const now = new Date('2030-07-01T23:30:00.500Z');

  it("gives the time in the agent's zone, and only what is known", () => {
    expect(systemScope({ time_zone: 'Europe/Oslo', from: '+15550100' }, now)).toEqual({
      now: '2030-07-02T01:30:00+02:00',
      from: '+15550100',
    });
    expect(systemScope({}, now)).toEqual({ now: '2030-07-01T23:30:00Z' });
  });
});
