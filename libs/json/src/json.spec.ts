import { types } from 'node:util';
import fc from 'fast-check';
import { ExactNumber, isJsonObject, jsonEquals, parseJson, parseStoredJson, stringifyJson } from '#json';
import { canonicalJson, compareNumbers, entriesOf, isMultipleOf, mergeObjects, objectOf } from '#json';
import { isLazy, memberAt, parseJsonAsync, parseJsonLazily } from '#json';
import { readText } from './parse';
import { editJson, isJsonNumber, type JsonEditor, REMOVE, runAtOnce, runInSlices } from '#json';
import { normalise } from './normalise';

const runs = { seed: 1, numRuns: 500 };
const again = (text) => stringifyJson(parseJson(text));
const nested = (depth, inner = '') => '['.repeat(depth) + inner + ']'.repeat(depth);
const repeated = (item, count) => Array(count).fill(item).join();

/** Compact JSON text, written without the code under test. */
const { text: jsonText } = fc.letrec((tie) => {
  const key = fc.oneof(
    fc.nat(12).map(String),
    fc.constantFrom('__proto__', 'toJSON', '01', '-1'),
    fc.string(),
  );
  const unit = fc.oneof(
    fc.nat(0xffff).map((code) => String.fromCharCode(code)),
    fc.constantFrom(...'"\\:[1\0'),
  );
  return {
    text: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom('null', 'true', '1e400', '-1.5e-400', '0.10000000000000000001'),
      fc.bigInt().map(String),
      fc.double({ noNaN: true, noDefaultInfinity: true }).map((double) => JSON.stringify(double)),
      fc.string({ unit, minLength: 30, maxLength: 60 }).map((string) => JSON.stringify(string)),
      fc.string({ unit }).map((string) => JSON.stringify(string)),
      fc.array(tie('text'), { maxLength: 4 }).map((items) => `[${items.join()}]`),
      fc
        .uniqueArray(fc.tuple(key, tie('text')), { selector: ([name]) => name, maxLength: 4 })
        .map((members) => `{${members.map(([name, value]) => `${JSON.stringify(name)}:${value}`).join()}}`),
    ),
  };
}) as any;

describe('parseJson and stringifyJson', () => {
  it('give back any compact text unchanged', () => {
    fc.assert(
      fc.property(jsonText, (text) => again(text) === text),
      runs,
    );
  });

  it('accept and refuse what JSON.parse does, on either path', () => {
    const outcome = (read) => {
      try {
        return JSON.parse(JSON.stringify(read()));
      } catch {
        return 'refused';
      }
    };
    const edit = fc.constantFrom('', ...'{}[],:"\\ \n\t\0-+.0eEu');
    const property = fc.property(
      jsonText,
      fc.nat(),
      edit,
      fc.nat(1),
      (valid: string, seed, added, removed) => {
        const at = seed % (valid.length + 1);
        const text = valid.slice(0, at) + added + valid.slice(at + removed);
        const expected = outcome(() => JSON.parse(text));
        expect(outcome(() => parseJson(text))).toEqual(expected);
        expect(outcome(() => runAtOnce(readText(text, 128)))).toEqual(expected);
        expect(outcome(() => JSON.parse(runAtOnce(normalise(text, 128))))).toEqual(expected);
      },
    );
    fc.assert(property, { ...runs, numRuns: 2000 });
  });

  it.each([
    ['\ufeff{\r\n "a": 1\r\n}\r\n', '{"a":1}'],
    ['{"b":1,"\\u0032" :2}', '{"b":1,"2":2}'],
    ['{"a":1,"2":2,"a":3}', '{"a":3,"2":2}'],
    ['[\n 9007199254740993]', '[9007199254740993]'],
    ['["\\u0000","\\\\u0000","\\ud800"]', '["\\u0000","\\\\u0000","\\ud800"]'],
  ])('read %j', (text, written) => expect(again(text)).toBe(written));

  it('use a plain number wherever it gives the value back', () => {
    const plain = parseJson('[9007199254740991,0.30000000000000004,1.50000000000000000,1e300]');
    expect(plain).toEqual([9007199254740991, 0.30000000000000004, 1.5, 1e300]);
    expect(parseJson('9007199254740992')).toBeInstanceOf(ExactNumber);
  });

  it('treat __proto__, and an object dressed as a number, as ordinary', () => {
    const text = '{"__proto__":{"admin":true},"n":{"isLosslessNumber":true,"value":"1","digits":"1"},"1":0}';
    const value: any = parseJson(text);
    expect([value.admin, isJsonObject(value.n), stringifyJson(value)]).toEqual([undefined, true, text]);
  });

  it('name the place of a fault and quote nothing', () => {
    expect(() => parseJson('{\n "key": sk-1}')).toThrow(
      /^Invalid JSON at line 2, column 9: expected a value$/,
    );
    expect(() => parseJson('{"memo":"ring the supp')).toThrow(/ends too early at line 1, column 23/);
    expect(() => parseJson('')).toThrow(expect.objectContaining({ reason: 'syntax' }));
  });

  it.each(['', '1e400'])('limit depth without overflowing the stack', (inner) => {
    expect(again(nested(128, inner))).toBe(nested(128, inner));
    for (const depth of [129, 500_000]) {
      expect(() => parseJson(nested(depth, inner))).toThrow(expect.objectContaining({ reason: 'depth' }));
    }
    expect(parseStoredJson(nested(1000, inner))).toHaveLength(1);
  });

  it('read a reply that is one long string or one long number', () => {
    for (const text of [
      `{"1":"${'\\n'.repeat(500_000)}"}`,
      '1'.repeat(4_000_000),
      `0.${'0'.repeat(1_000_000)}1`,
    ]) {
      expect(again(text) === text).toBe(true);
      expect(stringifyJson(parseJsonLazily(text)) === text).toBe(true);
    }
  });

  it('skip undefined', () => expect(stringifyJson({ a: undefined, b: [undefined] })).toBe('{"b":[null]}'));
});

describe('normalise', () => {
  const space = fc.constantFrom('', '', ' ', '\n\t');
  const padded = (inner) => fc.tuple(space, inner, space).map((parts) => parts.join(''));
  const string = fc.constantFrom(
    '"a"',
    '"\\u0061"',
    '"1"',
    '"2"',
    '"\\/"',
    '"/"',
    `"${'a'.repeat(40)}\\n\\u0061\\/"`,
    '"\ud800"',
    '"\\ud83d\\ude00"',
  );
  const { text: looseText } = fc.letrec((tie) => ({
    text: padded(
      fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom('-0', '1.0', '1E2', '-7', '1.50e400', '9007199254740993', 'false'),
        string,
        fc.array(tie('text'), { maxLength: 3 }).map((items) => `[${items.join()} ]`),
        fc
          .array(fc.tuple(padded(string), tie('text')), { maxLength: 5 })
          .map((members) => `{${members.map((member) => member.join(':')).join()}}`),
      ),
    ),
  })) as any;

  it('gives what parsing and writing would, whatever the spacing, spelling and repeated keys', () => {
    const property = fc.property(fc.oneof(looseText, jsonText), (text: string) => {
      expect(runAtOnce(normalise(text, 128))).toBe(again(text));
    });
    fc.assert(property, { ...runs, numRuns: 1500 });
  });

  it('pauses as it goes through a long text', () => {
    expect([...normalise(`[${repeated('{}', 100_000)}]`, 128)].length).toBeGreaterThan(10);
  });
});

describe('a large array or object', () => {
  const rows = `[${repeated('{"2":1,"1":1e400}', 5000)}]`;
  const members = Array.from({ length: 9000 }, (_, at) => `"${9000 - at}":${at}`).join();

  it('is read and written without being built', async () => {
    const text = `{"id":1,"output":${rows},"text":${JSON.stringify(rows)}}`;
    for (const value of [parseStoredJson(text), parseJsonLazily(text), await parseJsonAsync(text)] as any[]) {
      const output = await Promise.resolve(value.output);
      expect(stringifyJson({ ...value })).toBe(text);
      expect(stringifyJson([memberAt(output, 4999), memberAt(output, 5000)])).toBe(
        '[{"2":1,"1":1e400},null]',
      );
      expect([isLazy(value), isLazy(output), Array.isArray(output)]).toEqual([false, true, true]);
    }
  });

  it('behaves as the built value does', () => {
    const property = fc.property(jsonText, jsonText, (first: string, last: string) => {
      const text = `{"a":${first},${members},"list":[${first},${rows},${repeated('0', 9000)},${last}],"z":${last}}`;
      const [lazy, built]: any[] = [parseStoredJson(text), parseJson(text)];
      const list = memberAt(lazy, 'list')!;
      expect(stringifyJson([memberAt(lazy, 'z'), memberAt(list, 0), memberAt(list, 9002)])).toBe(
        `[${last},${first},${last}]`,
      );
      expect([memberAt(lazy, 'constructor'), memberAt(list, 'length')]).toEqual([undefined, undefined]);
      expect(Object.keys(lazy).join()).toBe(Object.keys(built).join());
      expect([lazy.list.length, isLazy(lazy.list[1])]).toEqual([9003, true]);
      expect(stringifyJson(lazy) === text).toBe(true);
    });
    fc.assert(property, { ...runs, numRuns: 10 });
  });

  it('is written with the changes made to it, at any depth', () => {
    const value: any = parseStoredJson(`{${members},"rows":${rows}}`);
    value.rows[0][2] = 'changed';
    value[0] = 'added';
    delete value[9000];
    const expected = `{${members.replace('"9000":0,', '')},"rows":${rows.replace(':1,', ':"changed",')},"0":"added"}`;
    expect(stringifyJson(value) === expected).toBe(true);
  });

  it('is compared by value, and stays text', () => {
    const [value, same, reordered, other] = [
      rows,
      rows,
      rows.replace('"2":1,"1":1e400', '"1":10e399,"2":1'),
      rows.replace(':1,', ':2,'),
    ].map((text) => parseStoredJson<any>(text));
    expect([same, reordered, other, [1], {}].map((each) => jsonEquals(value, each))).toEqual([
      true,
      true,
      false,
      false,
      false,
    ]);
    expect(isLazy(value)).toBe(true);
  });

  it('can be indented, or written by JSON.stringify', () => {
    const text = `[${repeated('{"a":[]}', 5000)}]`;
    expect(stringifyJson(parseStoredJson(text), 1) === JSON.stringify(JSON.parse(text), null, 1)).toBe(true);
    expect(JSON.stringify(parseStoredJson(text)) === text).toBe(true);
  });

  it('is refused for a fault or for its depth', async () => {
    await expect(parseJsonAsync(`[${rows},]`)).rejects.toThrow(`column ${rows.length + 3}: expected a value`);
    await expect(parseJsonAsync(nested(127, rows))).rejects.toMatchObject({ reason: 'depth' });
    expect(() => parseStoredJson(nested(9, rows), { maxDepth: 10 })).toThrow(/more than 10 levels/);
    expect(() => parseStoredJson(`${rows} 1`)).toThrow(/expected the end/);
    expect(() => parseStoredJson(`[${rows}`)).toThrow(/ends too early/);
  });
});

describe('editJson', () => {
  /** The action depends on each key and index, so that every mix of edits occurs. */
  const actionAt = (step, seed) =>
    ['keep', 'remove', 'quote', 'enter', 'enter'][(`${step}.`.charCodeAt(0) * seed) % 5];
  const shorten = (text) => text.slice(0, 1);

  function editorFor(seed): JsonEditor {
    const child = (step): JsonEditor | undefined => {
      const action = actionAt(step, seed);
      if (action === 'keep') return undefined;
      const replace = (json) => ({ remove: REMOVE, quote: json })[action];
      return { ...editorFor(seed + 1), replace };
    };
    return { key: shorten, string: shorten, number: shorten, child };
  }

  function edited(value, seed) {
    if (typeof value === 'string') return shorten(value);
    if (isJsonNumber(value)) return String(value).length > 1 ? shorten(String(value)) : value;
    if (typeof value !== 'object' || value === null) return value;
    const members = (Array.isArray(value) ? [...value.entries()] : entriesOf(value))
      .filter(([step]) => actionAt(step, seed) !== 'remove')
      .map(([step, member]): any => {
        const results = { keep: member, quote: stringifyJson(member), enter: edited(member, seed + 1) };
        return [shorten(String(step)), results[actionAt(step, seed)]];
      });
    return Array.isArray(value) ? members.map(([, item]) => item) : objectOf(members);
  }

  it('gives what editing the built value would', () => {
    const property = fc.property(jsonText, fc.nat(9), (text: string, seed) => {
      const value = parseJson(text);
      expect(stringifyJson(runAtOnce(editJson(value, editorFor(seed))))).toBe(
        stringifyJson(edited(value, seed)),
      );
    });
    fc.assert(property, { ...runs, numRuns: 1500 });
  });

  it('gives the value itself if nothing changed', () => {
    const value = { a: ['b', 1] };
    expect(runAtOnce(editJson(value, editorFor(5)))).toBe(value);
  });
});

describe('runInSlices', () => {
  it('lets other work run, and goes on after long work that failed', async () => {
    function* until(isOver, fault?) {
      while (!isOver()) yield;
      if (fault) throw fault;
      return 'done';
    }
    let ticks = 0;
    const timer = setInterval(() => ticks++);
    const results = await Promise.allSettled([
      runInSlices(until(() => ticks > 3, 'fault')),
      runInSlices(until(() => ticks > 5)),
    ]);
    clearInterval(timer);
    expect(results).toMatchObject([{ reason: 'fault' }, { value: 'done' }]);
  });
});

describe('objects', () => {
  it('list keys in the order given, and are plain where JavaScript does so too', () => {
    const key = fc.constantFrom('0', '7', '1000', '01', '4294967294', '4294967295', '1.5', 'a', '__proto__');
    const property = fc.property(fc.array(key), (keys) => {
      const entries = keys.map((name, at) => [name, at] as const);
      const [object, expected] = [objectOf(entries), [...new Map(entries)]];
      expect(entriesOf(object)).toEqual(expected);
      const isNatural = Object.keys(Object.fromEntries(entries)).join() === [...new Set(keys)].join();
      expect(types.isProxy(object)).toBe(!isNatural);
    });
    fc.assert(property, runs);
  });

  it('keep their order through merging and later changes', () => {
    const merged = mergeObjects(
      objectOf([
        ['b', 1],
        ['10', 2],
      ]),
      objectOf([
        ['2', 3],
        ['b', 4],
      ]),
    );
    merged.a = 5;
    delete merged['10'];
    expect(entriesOf(merged)).toEqual([
      ['b', 4],
      ['2', 3],
      ['a', 5],
    ]);
  });

  it.each([
    ['{"a":1,"b":[1e400]}', '{"b":[10e399],"a":1.0}', true],
    ['1000000000000000000000', '1e21', true],
    ['7300000000000000123', '7300000000000000124', false],
    ['{"a":null}', '{}', false],
    ['[1]', '["1"]', false],
  ])('%s equals %s: %s', (a, b, equal) => {
    expect(jsonEquals(parseJson(a), parseJson(b))).toBe(equal);
    expect(canonicalJson(parseJson(a)) === canonicalJson(parseJson(b))).toBe(equal);
  });
});

describe('exact arithmetic', () => {
  it('agrees with BigInt at any scale', () => {
    const integer = fc.oneof(fc.bigInt(), fc.bigInt(0n, 10n ** 700n), fc.bigInt(-40n, 40n));
    const property = fc.property(integer, integer, fc.integer({ min: -30, max: 30 }), (a, b, exponent) => {
      const scaled = (n) => new ExactNumber(`${n}e${exponent}`);
      expect(compareNumbers(scaled(a), scaled(b))).toBe(a < b ? -1 : Number(a > b));
      if (b === 0n) return;
      expect(isMultipleOf(scaled(a), scaled(b))).toBe(a % b === 0n);
      expect(isMultipleOf(scaled(a * b), scaled(b))).toBe(true);
    });
    fc.assert(property, runs);
  });
});
