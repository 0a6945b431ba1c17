import { storedFormat } from './stored-format';

const first = storedFormat<any>();
const third = storedFormat<any, string>([
  ({ name }) => ({ names: [name] }),
  (older: any, owner) => ({ ...older, owner }),
]);

test('each older version is read through the upgrades that it lacks', () => {
  expect(third.read(first.write({ name: 'a' }), 'me')).toEqual({ names: ['a'], owner: 'me' });
  expect(third.read('{"$format":2,"names":[]}', 'me')).toEqual({ names: [], owner: 'me' });
  expect(third.read(third.write({ names: [], added: 1 }), 'me')).toEqual({ names: [], added: 1 });
});

test('a newer version is left to a newer replica', () => {
  expect(() => first.read(third.write({ names: [] }))).toThrow(
    expect.objectContaining({ code: 'unavailable' }),
  );
});
