import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryDirectory } from '#testing';
import { DataDirectory } from './data-directory';
import { keySettings } from './keys';

const home = temporaryDirectory();
let count = 0;
const newPath = () => join(home.path, `data-${count++}`);

afterAll(() => home.remove());

test("a lock is held by a live process, not by another process that reuses a dead holder's pid", () => {
  const path = newPath();
  mkdirSync(join(path, 'lock'), { recursive: true });
  symlinkSync(`${process.pid} started long ago`, join(path, 'lock/7'));
  new DataDirectory(path);
  expect(() => new DataDirectory(path)).toThrow(`already running on ${path} (process ${process.pid})`);
});

test('a path that cannot be a directory is refused with the setting to change', () => {
  const path = newPath();
  writeFileSync(path, '');
  expect(() => new DataDirectory(path)).toThrow('Set TOOLBUS_DATA_DIR');
});

test('generated keys are kept, and one that an editor saved reads the same', () => {
  const data = new DataDirectory(newPath());
  const keys = keySettings(data, {});
  writeFileSync(data.path('keys/secret'), `\ufeff${keys.TOOLBUS_SECRET_KEY}\r\n`);
  expect(keySettings(data, { TOOLBUS_ADMIN_KEY: '' })).toEqual(keys);
  expect(keys.TOOLBUS_ADMIN_KEY).not.toBe(keys.TOOLBUS_SECRET_KEY);
});

test('a given secret key takes over from the kept one, and is needed from then on', () => {
  const data = new DataDirectory(newPath());
  const kept = keySettings(data, {}).TOOLBUS_SECRET_KEY;
  const settings = keySettings(data, { TOOLBUS_SECRET_KEY: 'new', TOOLBUS_PREVIOUS_SECRET_KEYS: 'old' });
  expect(settings.TOOLBUS_PREVIOUS_SECRET_KEYS).toBe(`old,${kept}`);
  expect(() => keySettings(data, {})).toThrow('TOOLBUS_SECRET_KEY that is not set now');
});

test('a lost key is not replaced while there is data that needs it', () => {
  const data = new DataDirectory(newPath());
  mkdirSync(data.path('postgres/data'), { recursive: true });
  expect(() => keySettings(data, {})).toThrow('keys/secret is missing');
});
