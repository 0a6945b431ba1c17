import { calling, object, string, useToolbus } from '../agents/stage';

const stage = useToolbus();
const count = { type: 'integer' };

async function refusedBy(fields: object, args: unknown): Promise<string[] | undefined> {
  const t = await stage();
  await t.tool('order', fields);
  await t.agent({ tools: ['order'] }, [calling('order', args), 'Sorry.'], { repair: false });
  const [{ id, error, refused_parameters }] = (await t.turn()).calls;
  expect(error.code).toBe('invalid_arguments');
  expect((await t.api.get(`/v1/calls/${id}`)).refused_parameters).toEqual(refused_parameters);
  return refused_parameters?.sort();
}

test("a refused call names its parameters in the schema's words, and none that is hidden", async () => {
  const parameters = {
    ...object(
      {
        to: string,
        pin: count,
        items: { type: 'array', items: object({ count }) },
        labels: { additionalProperties: count },
      },
      ['to'],
    ),
    additionalProperties: false,
  };
  const inputs = { pin: { default: 'no number {system.now}', visible: false } };
  const args = {
    items: [{ count: 'a' }, { count: 'b' }],
    labels: { 'ann@example.com': 'x' },
    'Ann Lee': 1,
    Bob: 2,
  };
  expect(await refusedBy({ parameters, inputs }, args)).toEqual([
    '(unknown)',
    'items[].count',
    'labels',
    'to',
  ]);
});

test('at most ten are named', async () => {
  const names = Array.from({ length: 30 }, (_, n) => `p${n}`);
  const parameters = object(Object.fromEntries(names.map((name) => [name, string])), names);
  expect(await refusedBy({ parameters }, {})).toHaveLength(10);
});

test('a built-in names the one that it cannot take', async () => {
  const target = { type: 'builtin', name: 'get_time' };
  expect(await refusedBy({ target }, { time_zone: 'Mars/Olympus' })).toEqual(['time_zone']);
});
