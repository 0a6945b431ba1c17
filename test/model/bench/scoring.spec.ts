import { examplesFor } from './examples';
import { missOf } from './score';

const book = {
  name: 'book',
  parameters: {
    type: 'object',
    required: ['city'],
    properties: {
      city: { type: 'string' },
      nights: { type: 'integer' },
      guests: { type: 'array', items: { type: 'object' } },
      extras: { type: 'array', items: { type: 'string' } },
    },
  },
};

describe('scoring a call', () => {
  const choices = {
    city: ['St. Louis, MO'],
    nights: [2],
    guests: ['', [{ name: ['Ann'], age: ['', 30] }]],
    extras: ['', ['Late check-out', 'cot']],
  };
  const question = { functions: [book], expected: [{ tool: 'book', choices }] };
  const right = { city: 'st louis mo', nights: 2 };

  it.each([
    [{}, undefined],
    [{ guests: [{ name: 'ANN' }], extras: ['late checkout', 'cot'] }, undefined],
    [{ extras: [] }, undefined],
    [{ extras: '' }, 'wrong value'],
    [{ city: 'St. Louis' }, 'wrong value'],
    [{ nights: '2' }, 'wrong value'],
    [{ extras: ['cot', 'Late check-out'] }, 'wrong value'],
    [{ guests: [{ age: 30 }] }, 'wrong value'],
    [{ guests: [{ name: 'Ann', pet: 'cat' }] }, 'wrong value'],
    [{ floor: 1 }, 'argument not asked for'],
  ])('with %j gives %s', (change, miss) => {
    expect(missOf(question, { tool: 'book', arguments: { ...right, ...change } })).toBe(miss);
  });

  it('needs a call, the right tool, and an optional argument that the user gave', () => {
    expect(missOf(question, undefined)).toBe('no call');
    expect(missOf(question, { tool: 'cancel', arguments: right })).toBe('wrong tool');
    expect(missOf(question, { tool: 'book', arguments: { city: right.city } })).toBe('argument left out');
  });

  it('takes any one of several expected calls', () => {
    const expected = ['Rome', 'Oslo'].map((city) => ({ tool: 'book', choices: { city: [city] } }));
    expect(missOf({ ...question, expected }, { tool: 'book', arguments: { city: 'Oslo' } })).toBeUndefined();
  });
});

describe('choosing examples', () => {
  const questionOf = (id: string, city: unknown) => ({
    id,
    messages: [{ role: 'user', content: `Question ${id}` }],
    functions: [book],
    expected: [{ tool: 'book', choices: { city: [city] } }],
    calls: [{ tool: 'book', arguments: { city } }],
  });

  it('never takes an answer that is right for the question, or one that does not fit the tool', () => {
    const asked = questionOf('a', 'Oslo');
    const pool = [asked, questionOf('b', 'OSLO'), questionOf('c', 7), questionOf('d', 'Rome')];
    expect(examplesFor(asked, book, pool)).toEqual([{ input: 'Question d', arguments: { city: 'Rome' } }]);
  });
});
