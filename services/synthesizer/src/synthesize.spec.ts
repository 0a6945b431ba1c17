import fc from 'fast-check';
import { LIMITS } from '#contracts';
import { isLazy, parseJson, parseStoredJson, runAtOnce, stringifyJson } from '#json';
import { synthesize, userTexts } from './synthesize';

function recordOf({ status = 'succeeded', output = null, args = {}, error, ...rest }: any): any {
  const times = { created_at: '2030-01-31T12:00:00.000Z', finished_at: '2030-01-31T12:00:01.000Z' };
  const call = { tool: 'weather', status, output, arguments: args, error, attempts: [], ...times };
  const { variables = {}, system = {}, hidden_variables, hidden_values, ...tool } = rest;
  return { revision: 1, call, scope: { variables, system, hidden_variables, hidden_values }, ...tool };
}
const shape = (fields) => {
  const { call, synthesis } = runAtOnce(synthesize(recordOf(fields)));
  return { text: call.text, ...synthesis };
};
const told = (fields) => shape(fields).model_content;
const template = (text) => ({ type: 'template', template: text });
const hiding = (name, value) => ({
  args: { city: 'Oslo', [name]: value },
  inputs: { [name]: { default: `{vars.${name}}`, visible: false } },
  variables: { [name]: value },
});

describe('a success', () => {
  it.each([
    ['Queued', 'Queued'],
    [null, 'null'],
    [parseJson('{"b":7300000000000000123,"1":"\\u0000"}'), '{"b":7300000000000000123,"1":"\\u0000"}'],
  ])('reaches the model with no wrapper', (output, content) => {
    expect(shape({ output })).toEqual({ model_content: content, variables: {} });
  });

  it('lists the files that a model may see, as it may see them, and at most 64', () => {
    const fileOf = (number, name = 'a.png') => ({
      id: `00000000-0000-4000-8000-${String(number).padStart(12, '0')}`,
      media_type: 'image/png',
      size: 9,
      name,
    });
    const output = {
      chart: { file: fileOf(1, 'for ACCOUNT-77.png') },
      raw: { file: fileOf(2) },
      long: { file: fileOf(3, 'x'.repeat(2000)) },
    };
    const { files } = shape({ output, outputs: { hidden: ['raw'] }, ...hiding('account', 'ACCOUNT-77') });
    expect(files).toEqual([fileOf(1, 'for [hidden].png')]);
    const many = Array.from({ length: 640 }, (_, number) => ({ file: fileOf(number) }));
    expect(shape({ output: many }).files).toHaveLength(64);
  });

  it.each(['png', 'image/png', 'file', 'id', 'size'])(
    'keeps its file beside the hidden input "%s"',
    (word) => {
      const file = { id: '00000000-0000-4000-8000-000000000001', media_type: 'image/png', size: 9 };
      const { files, model_content } = shape({ output: { file, echo: word }, ...hiding('kind', word) });
      expect([files, JSON.parse(model_content)]).toEqual([[file], { file, echo: '[hidden]' }]);
    },
  );

  it("masks a hidden value that stands in a file's type", () => {
    const output = { file: { media_type: 'image/png; for=ACCOUNT-77' } };
    expect(told({ output, ...hiding('account', 'ACCOUNT-77') })).toContain('for=[hidden]');
  });

  it('is cut with a marker, never inside a surrogate pair', () => {
    expect(told({ output: 'ab😀cd', outputs: { max_chars: 3 } })).toBe('ab\n[truncated: 4 more characters]');
    expect(told({ output: 'ab😀', outputs: { max_chars: 4 } })).toBe('ab😀');
    expect(told({ output: 'x'.repeat(700_000) })).toMatch(/^x{100000}\n\[truncated: 600000 more/);
  });

  it('sets variables, from hidden paths too, and leaves out those it does not have', () => {
    const outputs = {
      hidden: ['id'],
      variables: { customer: 'id', first: 'tags[0]', gone: 'x', c: 'constructor' },
    };
    expect(shape({ output: { id: 7, tags: [null] }, outputs }).variables).toEqual({
      customer: 7,
      first: null,
    });
  });
});

describe('direct and template texts', () => {
  it('gives the user everything, and the history nothing hidden', () => {
    const outputs = { hidden: ['cost'], max_chars: 11 };
    expect(shape({ output: { n: 1, cost: 'EUR-3141' }, outputs, result: { type: 'direct' } })).toMatchObject({
      text: '{"n":1,"cost":"EUR-3141"}',
      history_text: '{"n":1}',
    });
  });

  it.each([
    [
      '{name} costs {tier} {"ok":1} {missing}',
      { name: 'Bar {tier}', tier: '$$ $&' },
      'Bar {tier} costs $$ $& {"ok":1} {missing}',
    ],
    [
      '{input.city} {output.n} {vars.clinic}',
      { n: parseJson('7300000000000000123') },
      'Oslo 7300000000000000123 Elm',
    ],
    ['{output}!', 'Queued', 'Queued!'],
    ['{output} {input.tokens}', { output: 'Hi', input: { tokens: 3 } }, 'Hi 3'],
    ['{[0].n} {output[1].n}', [{ n: 1 }, { n: 2 }], '1 2'],
    ['{system.now} {secrets.KEY} {constructor}', {}, '2030-01-31T12:00:01Z {secrets.KEY} {constructor}'],
  ])('fills %s', (text, output, filled) => {
    const fields = { output, result: template(text), args: { city: 'Oslo' }, variables: { clinic: 'Elm' } };
    expect(shape(fields)).toMatchObject({ text: filled, history_text: filled });
  });

  it('hides outputs, inputs and the variables that hold either', () => {
    const shaped = shape({
      ...hiding('tier', 3),
      output: { station: { name: 'B', cost: 9 }, rows: ['a', 'b'] },
      outputs: {
        hidden: ['station.cost', 'rows[0]'],
        variables: { cost: 'station.cost', station: 'station' },
      },
      result: template(
        '{station.cost} {vars.cost} {vars.station} {input.tier} {vars.tier} {input} {rows[0]} {rows[1]}',
      ),
    });
    expect(shaped.text).toBe('9 9 {"name":"B","cost":9} 3 3 {"city":"Oslo","tier":3} a b');
    expect(shaped.history_text).toBe(
      '[hidden] [hidden] {"name":"B"} [hidden] [hidden] {"city":"Oslo"} [hidden] b',
    );
  });

  it.each(['failed', 'unknown', 'rejected', 'cancelled', 'dry_run'])(
    'gives none for a call that is %s',
    (status) => {
      const fields = {
        status,
        output: { id: 1 },
        outputs: { variables: { id: 'id' } },
        result: { type: 'direct' },
      };
      expect(shape(fields)).toEqual({ model_content: expect.any(String), variables: {} });
    },
  );

  it('bounds a template that repeats a large value', () => {
    const record = recordOf({ output: 'x'.repeat(1_000_000), result: template('{output}'.repeat(10_000)) });
    const [text] = runAtOnce(userTexts([record]));
    expect(text.length).toBeLessThan(LIMITS.toolReplyBytes + 100);
    expect(text).toMatch(/truncated/);
  });

  it('gives a batch only as many texts as a bus message can carry', () => {
    const record = recordOf({ output: '"'.repeat(40_000), result: template('{output}'.repeat(100)) });
    const texts = runAtOnce(userTexts(Array(LIMITS.pageSize).fill(record)));
    expect(texts.map((text) => text?.length)).toEqual([...Array(4).fill(4_000_000), ...Array(196)]);
  });

  it('hides a system value that is computed on demand and fills a hidden input', () => {
    const inputs = { at: { default: '{system.hour}', visible: false } };
    expect(shape({ inputs, result: template('{system.hour}') })).toMatchObject({
      text: '12',
      history_text: '[hidden]',
    });
  });
});

describe('hidden paths', () => {
  it.each([
    ['hours[].raw', { hours: [{ raw: 1, t: 2 }, null] }, '{"hours":[{"t":2},null]}'],
    ['hours[].raw', { hours: { raw: 1, t: 2 } }, '{"hours":{"t":2}}'],
    ['cost', [{ cost: 1, n: 2 }], '[{"n":2}]'],
    ['@odata.context', { '@odata.context': 1, n: 2 }, '{"n":2}'],
    ['__proto__', parseJson('{"z":0,"__proto__":1,"2":2}'), '{"z":0,"2":2}'],
    ['body.cost', { body: '{"cost":1,"n":2}' }, '{"body":"{\\"n\\":2}"}'],
    ['cost', '{"cost":1,"n":', '[hidden]'],
    ['cost', 'The cost is unknown', 'The cost is unknown'],
    ['a.b', { a: 1, b: 2 }, '{"a":1,"b":2}'],
  ])('takes %s out of %j', (path, output, content) => {
    expect(told({ output, outputs: { hidden: [path] } })).toBe(content);
  });

  it('takes them out of an error body, and of a message that quotes it', () => {
    const error = { code: 'http_error', message: 'Refused: EUR-3141' };
    const output = { reason: 'late', cost: 'EUR-3141' };
    expect(told({ status: 'failed', error, output, outputs: { hidden: ['cost'] } })).toBe(
      'The call failed.\nError (http_error): Refused: [hidden]\nResponse: {"reason":"late"}',
    );
  });
});

describe('echoes of a hidden input', () => {
  it.each([
    ['acct-2718', { url: '/a/acct-2718x', 'acct-2718': 1 }, '{"url":"/a/[hidden]x","[hidden]":1}'],
    ['R&D "1"/é', '?a=R%26D+%221%22%2F%C3%A9 R&D \\"1\\"/\\u00e9', '?a=[hidden] [hidden]'],
    ['eu', 'The eu queue, in%20eu', 'The [hidden] queue, in%20[hidden]'],
    [48213, { owner: 48213, other: 482130 }, '{"owner":"[hidden]","other":482130}'],
    [
      3,
      { account: '3', degrees: 3, url: '?account=3&n=3' },
      '{"account":"[hidden]","degrees":3,"url":"?account=[hidden]&n=3"}',
    ],
    [true, { account: true, ok: true }, '{"account":"[hidden]","ok":true}'],
    [{ id: 'C-6604' }, 'No C-6604', 'No [hidden]'],
  ])('masks %j', (value, output, content) =>
    expect(told({ ...hiding('account', value), output })).toBe(content),
  );

  it('masks before it cuts', () => {
    const fields = {
      ...hiding('account', 'acct-2718'),
      output: 'acct-2718 is open',
      outputs: { max_chars: 8 },
    };
    expect(told(fields)).toMatch(/^\[hidden\]\n/);
  });

  it('never shows one, whatever the status and wherever it is echoed', () => {
    const statuses = fc.constantFrom('succeeded', 'failed', 'unknown', 'rejected', 'cancelled', 'dry_run');
    const encodings = fc.constantFrom(String, encodeURIComponent, stringifyJson);
    const property = fc.property(
      statuses,
      fc.string(),
      fc.string(),
      encodings,
      (status, tail, around, encode) => {
        const value = `QZX-9137${tail}`;
        const echo = around + encode(value) + around;
        const { model_content, history_text } = shape({
          ...hiding('account', value),
          status,
          output: { list: [echo], [echo]: 1 },
          error: { code: 'http_error', message: echo },
          result: template('{output} {input} {vars} {list[0]}'),
        });
        expect(`${model_content} ${history_text}`).not.toContain('QZX-9137');
      },
    );
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe('a variable captured from a hidden path', () => {
  it('is named for later calls, and masked where its own output repeats it', () => {
    const output = { id: 'C-6604', name: 'Kim', link: '/c/C-6604' };
    const outputs = { hidden: ['id'], variables: { customer: 'id', name: 'name' } };
    expect(shape({ output, outputs })).toEqual({
      model_content: '{"name":"Kim","link":"/c/[hidden]"}',
      variables: { customer: 'C-6604', name: 'Kim' },
      hidden_variables: ['customer'],
    });
  });

  it("stays out of a later call's template and result", () => {
    const later = {
      variables: { customer: 'C-6604', pin: 7, name: 'Kim' },
      hidden_variables: ['customer', 'pin'],
    };
    expect(
      shape({ ...later, output: 'Paid C-6604', result: template('{vars.name} {vars.pin}') }),
    ).toMatchObject({
      text: 'Kim 7',
      history_text: 'Kim [hidden]',
      model_content: 'Paid [hidden]',
    });
  });
});

describe('extreme definitions', () => {
  const numbered = (count, of) => Array.from({ length: count }, (_, n) => of(n));

  it('stops copying variables once they are past the limit', () => {
    const variables = Object.fromEntries(numbered(256, (n) => [`v${n}`, 'all']));
    const captured = shape({ output: { all: 'x'.repeat(3_000_000) }, outputs: { variables } }).variables;
    expect(Object.values(captured).map((value) => value === null)).toEqual(numbered(256, (n) => n > 0));
  });

  it('hides what it has no time to search', () => {
    const fields = hiding(
      'allowed',
      numbered(10_000, (n) => `id-${n}`),
    );
    const result = template(numbered(5000, (n) => `{[${n}]},`).join(''));
    const { history_text } = shape({ ...fields, output: numbered(5000, () => 'ok'), result });
    expect(history_text).toMatch(/^ok,.*,\[hidden\],$/);
  });
});

describe('a large output', () => {
  const rows = (row) => `[${Array(20_000).fill(row).join()}]`;

  it('is hidden from, masked and read in many steps, and is never built', () => {
    const output = parseStoredJson(rows('{"2":"acct-2718","cost":9,"1":1e400}'));
    const steps = synthesize(
      recordOf({
        ...hiding('account', 'acct-2718'),
        output,
        outputs: { hidden: ['cost'], variables: { first: '[0].1', costs: '[].cost' } },
        result: template('{[19999].cost} {[19999].2}'),
        system: { nested_in: 'run' },
      }),
    );
    let [step, count] = [steps.next(), 0];
    for (; !step.done; step = steps.next()) count++;
    const { call, synthesis } = step.value;
    expect([call.text, synthesis.history_text]).toEqual(['9 acct-2718', '[hidden] [hidden]']);
    expect(stringifyJson(synthesis.visible_output) === rows('{"2":"[hidden]","1":1e400}')).toBe(true);
    expect(stringifyJson(synthesis.variables) === `{"first":1e400,"costs":${rows('9')}}`).toBe(true);
    expect([isLazy(output), isLazy(synthesis.visible_output), count > 20]).toEqual([true, true, true]);
  });
});

describe('reports', () => {
  it('warns against repeating a call whose reply broke its schema', () => {
    const error = { code: 'invalid_output', message: 'id is required.' };
    expect(told({ status: 'failed', error })).toMatch(/was made.*Do not repeat it/);
  });

  it('warns against repeating a call that may have happened, however low max_chars is', () => {
    const error = { code: 'timeout', message: 'No answer in 30 s.' };
    expect(told({ status: 'unknown', error, outputs: { max_chars: 1 } })).toMatch(
      /may have taken effect\. Do not repeat it.*\nError \(timeout\): No answer in 30 s\.$/,
    );
  });

  it('gives the reason for a rejection', () => {
    const error = { code: 'rejected', message: 'Too large a refund' };
    expect(told({ status: 'rejected', error })).toMatch(/not approved.*\n.*Too large a refund/);
  });

  it('gives a dry run its visible arguments', () => {
    expect(told({ ...hiding('account', 'a'), status: 'dry_run' })).toMatch(
      /dry run.*\nArguments: {"city":"Oslo"}$/,
    );
  });

  it('says that a call with invalid arguments was not made', () => {
    const error = { code: 'invalid_arguments', message: 'city is required.' };
    expect(told({ status: 'failed', error })).toBe(
      'The call was not made.\nError (invalid_arguments): city is required.',
    );
  });
});
